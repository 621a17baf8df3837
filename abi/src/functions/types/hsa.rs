//! HSA's types.

use super::*;

c_type! { typedef hsa_amd_ipc_signal_t = hsa_amd_ipc_memory_t }
c_type! { typedef hsa_file_t = int }
c_type! { typedef hsa_queue_type32_t = uint }
c_type! { typedef hsa_signal_value_t = long }
c_type! { volatile_signal_value, u64, "volatile hsa_signal_value_t", "Vl", Shape::Signed }

c_type! { handle agent_visitor = "hsa_status_t (*)(hsa_agent_t, void*)" "PF12hsa_status_t11hsa_agent_sPvE" }
c_type! { handle allocator = "void* (*)(size_t)" "PFPvmE" }
c_type! { handle cache_visitor = "hsa_status_t (*)(hsa_cache_t, void*)" "PF12hsa_status_t11hsa_cache_sPvE" }
c_type! { handle code_object_code_symbol_visitor = "hsa_status_t (*)(hsa_code_object_t, hsa_code_symbol_t, void*)" "PF12hsa_status_t17hsa_code_object_s17hsa_code_symbol_sPvE" }
c_type! { handle executable_agent_executable_symbol_visitor = "hsa_status_t (*)(hsa_executable_t, hsa_agent_t, hsa_executable_symbol_t, void*)" "PF12hsa_status_t16hsa_executable_s11hsa_agent_s23hsa_executable_symbol_sPvE" }
c_type! { handle executable_executable_symbol_visitor = "hsa_status_t (*)(hsa_executable_t, hsa_executable_symbol_t, void*)" "PF12hsa_status_t16hsa_executable_s23hsa_executable_symbol_sPvE" }
c_type! { handle hsa_amd_deallocation_callback_t "PFvPvS_E" }
c_type! { handle hsa_amd_queue_intercept_handler "PFvPKvmmPvPFvS0_mEE" }
c_type! { handle hsa_amd_runtime_queue_notifier "PFvPK11hsa_queue_s11hsa_agent_sPvE" }
c_type! { handle hsa_amd_signal_handler "PFblPvE" }
c_type! { handle hsa_amd_system_event_callback_t "PF12hsa_status_tPK15hsa_amd_event_sPvE" }
c_type! { handle hsa_ext_module_t "P16BrigModuleHeader" }
c_type! { handle hsa_ext_program_iterate_modules_cb_t "PF12hsa_status_t17hsa_ext_program_sP16BrigModuleHeaderPvE" }
c_type! { handle isa_visitor = "hsa_status_t (*)(hsa_isa_t, void*)" "PF12hsa_status_t9hsa_isa_sPvE" }
c_type! { handle memory_pool_visitor = "hsa_status_t (*)(hsa_amd_memory_pool_t, void*)" "PF12hsa_status_t21hsa_amd_memory_pool_sPvE" }
c_type! { handle queue_error_handler = "void (*)(hsa_status_t, hsa_queue_t*, void*)" "PFv12hsa_status_tP11hsa_queue_sPvE" }
c_type! { handle region_visitor = "hsa_status_t (*)(hsa_region_t, void*)" "PF12hsa_status_t12hsa_region_sPvE" }
c_type! { handle serialization_allocator = "hsa_status_t (*)(size_t, hsa_callback_data_t, void**)" "PF12hsa_status_tm19hsa_callback_data_sPPvE" }
c_type! { handle void_function = "void (*)(void*)" "PFvPvE" }
c_type! { handle wavefront_visitor = "hsa_status_t (*)(hsa_wavefront_t, void*)" "PF12hsa_status_t15hsa_wavefront_sPvE" }

c_type! { opaque hsa_amd_external_semaphore_handle_descriptor_t "46hsa_amd_external_semaphore_handle_descriptor_t" }
c_type! { opaque hsa_amd_memory_copy_op_t "24hsa_amd_memory_copy_op_s" }
c_type! { opaque hsa_amd_queue_create_desc_t "27hsa_amd_queue_create_desc_s" }

c_type! { enum hsa_access_permission_t "23hsa_access_permission_t" { 0 "NONE", 1 "READ_ONLY", 2 "WRITE_ONLY", 3 "READ_WRITE" } }
c_type! { enum hsa_agent_info_t "16hsa_agent_info_t" }
c_type! { enum hsa_amd_agent_memory_pool_info_t "32hsa_amd_agent_memory_pool_info_t" }
c_type! { enum hsa_amd_coherency_type_t "24hsa_amd_coherency_type_s" }
c_type! { enum hsa_amd_copy_direction_t "24hsa_amd_copy_direction_t" }
c_type! { enum hsa_amd_memory_pool_info_t "26hsa_amd_memory_pool_info_t" }
c_type! { enum hsa_amd_memory_type_t "21hsa_amd_memory_type_t" }
c_type! { enum hsa_amd_queue_priority_t "24hsa_amd_queue_priority_s" }
c_type! { enum hsa_amd_sdma_engine_id_t "22hsa_amd_sdma_engine_id" }
c_type! { enum hsa_cache_info_t "16hsa_cache_info_t" }
c_type! { enum hsa_code_object_info_t "22hsa_code_object_info_t" }
c_type! { enum hsa_code_object_type_t "22hsa_code_object_type_t" }
c_type! { enum hsa_code_symbol_info_t "22hsa_code_symbol_info_t" }
c_type! { enum hsa_default_float_rounding_mode_t "33hsa_default_float_rounding_mode_t" }
c_type! { enum hsa_executable_info_t "21hsa_executable_info_t" }
c_type! { enum hsa_executable_state_t "22hsa_executable_state_t" }
c_type! { enum hsa_executable_symbol_info_t "28hsa_executable_symbol_info_t" }
c_type! { enum hsa_ext_image_data_layout_t "27hsa_ext_image_data_layout_t" }
c_type! { enum hsa_ext_image_geometry_t "24hsa_ext_image_geometry_t" }
c_type! { enum hsa_ext_program_info_t "22hsa_ext_program_info_t" }
c_type! { enum hsa_flush_mode_t "16hsa_flush_mode_t" }
c_type! { enum hsa_fp_type_t "13hsa_fp_type_t" }
c_type! { enum hsa_isa_info_t "14hsa_isa_info_t" }
c_type! { enum hsa_machine_model_t "19hsa_machine_model_t" }
c_type! { enum hsa_profile_t "13hsa_profile_t" }
c_type! { enum hsa_queue_info_attribute_t "26hsa_queue_info_attribute_t" }
c_type! { enum hsa_queue_type_t "16hsa_queue_type_t" }
c_type! { enum hsa_region_info_t "17hsa_region_info_t" }
c_type! { enum hsa_round_method_t "18hsa_round_method_t" }
c_type! { enum hsa_signal_condition_t "22hsa_signal_condition_t" }
c_type! { enum hsa_status_t "12hsa_status_t" }
c_type! { enum hsa_system_info_t "17hsa_system_info_t" }
c_type! { enum hsa_wait_state_t "16hsa_wait_state_t" }
c_type! { enum hsa_wavefront_info_t "20hsa_wavefront_info_t" }

c_type! { struct hsa_agent_t "11hsa_agent_s" [u64; 1] bare { handle: ulong as 0 } }
c_type! { struct hsa_amd_ais_file_handle_t "25hsa_amd_ais_file_handle_s" [u64; 1] { handle: *const void as 0 } }
c_type! { struct hsa_amd_external_semaphore_t "28hsa_amd_external_semaphore_s" [u64; 1] { handle: ulong as 0 } }
c_type! { struct hsa_amd_image_descriptor_t "26hsa_amd_image_descriptor_s" [u32; 3] { data: [uint; 1] as 8, deviceID: uint as 4, version: uint as 0 } }
c_type! { struct hsa_amd_ipc_memory_t "20hsa_amd_ipc_memory_s" [u32; 8] { handle: [uint; 8] as 0 } }
c_type! { struct hsa_amd_memory_access_desc_t "28hsa_amd_memory_access_desc_s" [u64; 2] bare { permissions: hsa_access_permission_t as 0, agent_handle: hsa_agent_t as 8 } }
c_type! { struct hsa_amd_memory_pool_t "21hsa_amd_memory_pool_s" [u64; 1] bare { handle: ulong as 0 } }
c_type! { struct hsa_amd_pointer_info_t "22hsa_amd_pointer_info_s" [u64; 7] { global_flags: uint as 48, agentOwner: elided as 40, sizeInBytes: ulong as 24, type: int as 4, size: uint as 0 } }
c_type! { struct hsa_amd_profiling_async_copy_time_t "35hsa_amd_profiling_async_copy_time_s" [u64; 2] { end: ulong as 8, start: ulong as 0 } }
c_type! { struct hsa_amd_profiling_dispatch_time_t "33hsa_amd_profiling_dispatch_time_s" [u64; 2] { end: ulong as 8, start: ulong as 0 } }
c_type! { struct hsa_amd_svm_attribute_pair_t "28hsa_amd_svm_attribute_pair_s" [u64; 2] { value: ulong as 8, attribute: ulong as 0 } }
c_type! { struct hsa_amd_vmem_alloc_handle_t "27hsa_amd_vmem_alloc_handle_s" [u64; 1] bare { handle: ulong as 0 } }
c_type! { struct hsa_cache_t "11hsa_cache_s" [u64; 1] { handle: ulong as 0 } }
c_type! { struct hsa_callback_data_t "19hsa_callback_data_s" [u64; 1] { handle: ulong as 0 } }
c_type! { struct hsa_code_object_reader_t "24hsa_code_object_reader_s" [u64; 1] { handle: ulong as 0 } }
c_type! { struct hsa_code_object_t "17hsa_code_object_s" [u64; 1] { handle: ulong as 0 } }
c_type! { struct hsa_code_symbol_t "17hsa_code_symbol_s" [u64; 1] { handle: ulong as 0 } }
c_type! { struct hsa_dim3_t "10hsa_dim3_s" [u32; 3] { z: uint as 8, y: uint as 4, x: uint as 0 } }
c_type! { struct hsa_executable_symbol_t "23hsa_executable_symbol_s" [u64; 1] { handle: ulong as 0 } }
c_type! { struct hsa_executable_t "16hsa_executable_s" [u64; 1] { handle: ulong as 0 } }
c_type! { struct hsa_ext_control_directives_t "28hsa_ext_control_directives_s" [u64; 18] bare { control_directives_mask: ulong as 0, break_exceptions_mask: ushort as 8, detect_exceptions_mask: ushort as 10, max_dynamic_group_size: uint as 12, max_flat_grid_size: ulong as 16, max_flat_workgroup_size: uint as 24, required_workgroup_size: hsa_dim3_t as 56, required_dim: uchar as 68 } }
c_type! { struct hsa_ext_image_data_info_t "25hsa_ext_image_data_info_s" [u64; 2] { alignment: ulong as 8, size: ulong as 0 } }
c_type! { struct hsa_ext_image_descriptor_t "26hsa_ext_image_descriptor_s" [u64; 6] { format: elided as 40, array_size: ulong as 32, depth: ulong as 24, height: ulong as 16, width: ulong as 8, geometry: int as 0 } }
c_type! { struct hsa_ext_image_format_t "22hsa_ext_image_format_s" [u32; 2] { channel_order: uint as 4, channel_type: uint as 0 } }
c_type! { struct hsa_ext_image_region_t "22hsa_ext_image_region_s" [u32; 6] { range: elided as 12, offset: elided as 0 } }
c_type! { struct hsa_ext_image_t "15hsa_ext_image_s" [u64; 1] { handle: ulong as 0 } }
c_type! { struct hsa_ext_program_t "17hsa_ext_program_s" [u64; 1] bare { handle: ulong as 0 } }
c_type! { struct hsa_ext_sampler_descriptor_t "28hsa_ext_sampler_descriptor_s" [u32; 3] { address_mode: uint as 8, filter_mode: uint as 4, coordinate_mode: uint as 0 } }
c_type! { struct hsa_ext_sampler_descriptor_v2_t "31hsa_ext_sampler_descriptor_v2_s" [u32; 5] { coordinate_mode: uint as 0, filter_mode: uint as 4, address_modes: [uint; 3] as 8 } }
c_type! { struct hsa_ext_sampler_t "17hsa_ext_sampler_s" [u64; 1] { handle: ulong as 0 } }
c_type! { struct hsa_fabric_handle_t "19hsa_fabric_handle_s" [u8; 16] { handle: [uchar; 16] as 0 } }
c_type! { struct hsa_isa_t "9hsa_isa_s" [u64; 1] { handle: ulong as 0 } }
c_type! { struct hsa_loaded_code_object_t "24hsa_loaded_code_object_s" [u64; 1] { handle: ulong as 0 } }
c_type! { struct hsa_pitched_ptr_t "17hsa_pitched_ptr_s" [u64; 3] { slice: ulong as 16, pitch: ulong as 8 } }
c_type! { struct hsa_queue_t "11hsa_queue_s" [u64; 5] { id: ulong as 32, reserved1: uint as 28, size: uint as 24, doorbell_signal: elided as 16, features: uint as 4, type: uint as 0 } }
c_type! { struct hsa_region_t "12hsa_region_s" [u64; 1] { handle: ulong as 0 } }
c_type! { struct hsa_signal_group_t "18hsa_signal_group_s" [u64; 1] { handle: ulong as 0 } }
c_type! { struct hsa_signal_t "12hsa_signal_s" [u64; 1] { handle: ulong as 0 } }
c_type! { struct hsa_wavefront_t "15hsa_wavefront_s" [u64; 1] { handle: ulong as 0 } }
