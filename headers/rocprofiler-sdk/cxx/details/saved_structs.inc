// The structs that are only saved, with their keys in order. save.hpp defines the macros.

// Runs of keys that several structs share.
#define ROCP_SPAN() ROCP_FIELD(start_timestamp) ROCP_FIELD(end_timestamp)
#define ROCP_CALL() \
    ROCP_FIELD(size) ROCP_FIELD(kind) ROCP_FIELD(operation) ROCP_FIELD(correlation_id) \
    ROCP_SPAN() ROCP_FIELD(thread_id)
#define ROCP_WORK() \
    ROCP_FIELD(size) ROCP_FIELD(kind) ROCP_FIELD(operation) ROCP_FIELD(thread_id) \
    ROCP_FIELD(correlation_id) ROCP_SPAN()
#define ROCP_KFD_EVENT() \
    ROCP_FIELD(size) ROCP_FIELD(operation) ROCP_FIELD(timestamp) ROCP_FIELD(pid)
#define ROCP_KFD_SPAN() ROCP_FIELD(size) ROCP_FIELD(operation) ROCP_SPAN() ROCP_FIELD(pid)
#define ROCP_MIGRATION() \
    ROCP_FIELD(start_address) ROCP_FIELD(end_address) ROCP_FIELD(src_agent) \
    ROCP_FIELD(dst_agent) ROCP_FIELD(prefetch_agent) ROCP_FIELD(preferred_agent) \
    ROCP_FIELD(error_code)
#define ROCP_COUNTER() \
    ROCP_FIELD(id) ROCP_FIELD(is_constant) ROCP_FIELD(is_derived) ROCP_TEXT(name) \
    ROCP_TEXT(description) ROCP_TEXT(block) ROCP_TEXT(expression)
#define ROCP_SAMPLE() \
    ROCP_FIELD(hw_id) ROCP_FIELD(pc) ROCP_FIELD(exec_mask) ROCP_FIELD(timestamp) \
    ROCP_FIELD(dispatch_id) ROCP_NAMED("corr_id", correlation_id) \
    ROCP_NAMED("wrkgrp_id", workgroup_id) ROCP_NAMED("wave_in_grp", wave_in_group)
#define ROCP_PIPES(state) \
    ROCP_FIELD(state##_valu) ROCP_FIELD(state##_matrix) ROCP_FIELD(state##_lds) \
    ROCP_FIELD(state##_lds_direct) ROCP_FIELD(state##_scalar) ROCP_FIELD(state##_vmem_tex) \
    ROCP_FIELD(state##_flat) ROCP_FIELD(state##_exp) ROCP_FIELD(state##_misc) \
    ROCP_FIELD(state##_brmsg)

// Identifiers.
ROCP_STRUCT(hsa_agent_t, ROCP_FIELD(handle))
ROCP_STRUCT(rocprofiler_context_id_t, ROCP_FIELD(handle))
ROCP_STRUCT(rocprofiler_counter_id_t, ROCP_FIELD(handle))
ROCP_STRUCT(rocprofiler_graph_exec_id_t, ROCP_FIELD(handle))
ROCP_STRUCT(rocprofiler_graph_node_id_t, ROCP_FIELD(handle))
ROCP_STRUCT(rocprofiler_queue_id_t, ROCP_FIELD(handle))
ROCP_STRUCT(rocprofiler_stream_id_t, ROCP_FIELD(handle))
ROCP_STRUCT(rocprofiler_correlation_id_t,
    ROCP_FIELD(internal) ROCP_NAMED("external", external.value) ROCP_FIELD(ancestor))
ROCP_STRUCT(rocprofiler_async_correlation_id_t,
    ROCP_FIELD(internal) ROCP_NAMED("external", external.value))

// Calls. A callback's arguments are left out, since they may point to what is gone.
ROCP_STRUCT(rocprofiler_marker_api_retval_t, ROCP_FIELD(int64_t_retval))
ROCP_STRUCT(rocprofiler_rccl_api_retval_t, ROCP_FIELD(ncclResult_t_retval))
ROCP_STRUCT(rocprofiler_rocdecode_api_retval_t, ROCP_FIELD(uint64_t_retval))
ROCP_STRUCT(rocprofiler_rocjpeg_api_retval_t, ROCP_FIELD(rocJpegStatus_retval))
ROCP_STRUCT(rocprofiler_callback_tracing_record_t,
    ROCP_FIELD(context_id) ROCP_FIELD(thread_id) ROCP_FIELD(kind) ROCP_FIELD(operation)
    ROCP_FIELD(correlation_id) ROCP_FIELD(phase))
ROCP_STRUCT(rocprofiler_callback_tracing_marker_api_data_t, ROCP_FIELD(size) ROCP_FIELD(retval))
ROCP_STRUCT(rocprofiler_callback_tracing_rccl_api_data_t, ROCP_FIELD(size) ROCP_FIELD(retval))
ROCP_STRUCT(rocprofiler_callback_tracing_rocdecode_api_data_t, ROCP_FIELD(size) ROCP_FIELD(retval))
ROCP_STRUCT(rocprofiler_callback_tracing_rocjpeg_api_data_t, ROCP_FIELD(size) ROCP_FIELD(retval))
ROCP_STRUCT(rocprofiler_buffer_tracing_hip_api_record_t, ROCP_CALL())
ROCP_STRUCT(rocprofiler_buffer_tracing_hsa_api_record_t, ROCP_CALL())
ROCP_STRUCT(rocprofiler_buffer_tracing_marker_api_record_t, ROCP_CALL())
ROCP_STRUCT(rocprofiler_buffer_tracing_rccl_api_record_t, ROCP_CALL())
ROCP_STRUCT(rocprofiler_buffer_tracing_rocdecode_api_record_t, ROCP_CALL())
ROCP_STRUCT(rocprofiler_buffer_tracing_rocjpeg_api_record_t, ROCP_CALL())
ROCP_STRUCT(sdk::serialization::buffer_tracing_args,
    ROCP_FIELD(type) ROCP_FIELD(name) ROCP_FIELD(value))
ROCP_STRUCT(rocprofiler_buffer_tracing_rocdecode_api_ext_record_t,
    ROCP_CALL() ROCP_ARGUMENTS() ROCP_FIELD(retval))
ROCP_STRUCT(rocprofiler_buffer_tracing_correlation_id_retirement_record_t,
    ROCP_FIELD(size) ROCP_FIELD(kind) ROCP_FIELD(timestamp) ROCP_FIELD(internal_correlation_id))
ROCP_STRUCT(rocprofiler_callback_tracing_runtime_initialization_data_t,
    ROCP_FIELD(size) ROCP_FIELD(version) ROCP_FIELD(instance))
ROCP_STRUCT(rocprofiler_buffer_tracing_runtime_initialization_record_t,
    ROCP_FIELD(size) ROCP_FIELD(kind) ROCP_FIELD(operation) ROCP_FIELD(correlation_id)
    ROCP_FIELD(timestamp) ROCP_FIELD(thread_id) ROCP_FIELD(version) ROCP_FIELD(instance))
#if ROCPROFILER_SDK_HAS_HIP
ROCP_STRUCT(rocprofiler_hip_api_retval_t, ROCP_FIELD(uint64_t_retval))
ROCP_STRUCT(rocprofiler_callback_tracing_hip_api_data_t, ROCP_FIELD(size) ROCP_FIELD(retval))
ROCP_STRUCT(rocprofiler_buffer_tracing_hip_api_ext_record_t,
    ROCP_CALL() ROCP_ARGUMENTS() ROCP_FIELD(retval))
#endif
#if ROCPROFILER_SDK_HAS_HSA
ROCP_STRUCT(rocprofiler_hsa_api_retval_t, ROCP_FIELD(uint64_t_retval))
ROCP_STRUCT(rocprofiler_callback_tracing_hsa_api_data_t, ROCP_FIELD(size) ROCP_FIELD(retval))
#endif

// OpenMP.
ROCP_STRUCT(rocprofiler_callback_tracing_ompt_data_t, ROCP_FIELD(size))
ROCP_STRUCT(rocprofiler_buffer_tracing_ompt_target_t,
    ROCP_FIELD(kind) ROCP_NAMED("device", device_num) ROCP_FIELD(task_id) ROCP_FIELD(target_id))
ROCP_STRUCT(rocprofiler_buffer_tracing_ompt_target_data_op_t,
    ROCP_FIELD(host_op_id) ROCP_FIELD(optype) ROCP_FIELD(src_device_num) ROCP_FIELD(dst_device_num)
    ROCP_FIELD(bytes))
ROCP_STRUCT(rocprofiler_buffer_tracing_ompt_target_kernel_t,
    ROCP_FIELD(host_op_id) ROCP_FIELD(device_num) ROCP_FIELD(requested_num_teams))
ROCP_STRUCT(rocprofiler_buffer_tracing_ompt_record_t,
    ROCP_CALL() ROCP_WHEN(operation, ROCPROFILER_OMPT_ID_target_emi, ROCP_FIELD(target))
    ROCP_WHEN(operation, ROCPROFILER_OMPT_ID_target_data_op_emi, ROCP_FIELD(target_data_op))
    ROCP_WHEN(operation, ROCPROFILER_OMPT_ID_target_submit_emi, ROCP_FIELD(target_kernel)))

// GPU work and memory.
ROCP_STRUCT(rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t,
    ROCP_FIELD(size) ROCP_FIELD(host_function_id) ROCP_FIELD(kernel_id) ROCP_FIELD(code_object_id)
    ROCP_FIELD(host_function) ROCP_FIELD(modules) ROCP_TEXT(device_function)
    ROCP_FIELD(thread_limit) ROCP_FIELD(thread_ids) ROCP_FIELD(block_ids) ROCP_FIELD(block_dims)
    ROCP_FIELD(grid_dims) ROCP_FIELD(workgroup_size))
ROCP_STRUCT(rocprofiler_kernel_dispatch_info_t,
    ROCP_FIELD(size) ROCP_FIELD(agent_id) ROCP_FIELD(queue_id) ROCP_FIELD(kernel_id)
    ROCP_FIELD(dispatch_id) ROCP_FIELD(private_segment_size) ROCP_FIELD(group_segment_size)
    ROCP_FIELD(workgroup_size) ROCP_FIELD(grid_size))
ROCP_STRUCT(rocprofiler_callback_tracing_kernel_dispatch_data_t,
    ROCP_FIELD(size) ROCP_SPAN() ROCP_FIELD(dispatch_info))
ROCP_STRUCT(rocprofiler_buffer_tracing_kernel_dispatch_record_t,
    ROCP_WORK() ROCP_FIELD(dispatch_info))
ROCP_STRUCT(rocprofiler_callback_tracing_memory_copy_data_t,
    ROCP_FIELD(size) ROCP_SPAN() ROCP_FIELD(dst_agent_id) ROCP_FIELD(src_agent_id)
    ROCP_FIELD(bytes))
ROCP_STRUCT(rocprofiler_buffer_tracing_memory_copy_record_t,
    ROCP_WORK() ROCP_FIELD(dst_agent_id) ROCP_FIELD(src_agent_id) ROCP_FIELD(bytes))
ROCP_STRUCT(rocprofiler_callback_tracing_memory_allocation_data_t,
    ROCP_FIELD(size) ROCP_SPAN() ROCP_FIELD(agent_id) ROCP_HEX(address) ROCP_FIELD(allocation_size))
ROCP_STRUCT(rocprofiler_buffer_tracing_memory_allocation_record_t,
    ROCP_WORK() ROCP_FIELD(agent_id) ROCP_HEX(address) ROCP_FIELD(allocation_size))
ROCP_STRUCT(rocprofiler_callback_tracing_scratch_memory_data_t,
    ROCP_FIELD(size) ROCP_FIELD(agent_id) ROCP_FIELD(queue_id) ROCP_FIELD(flags)
    ROCP_FIELD(args_kind))
ROCP_STRUCT(rocprofiler_buffer_tracing_scratch_memory_record_t,
    ROCP_FIELD(size) ROCP_FIELD(kind) ROCP_FIELD(operation) ROCP_FIELD(agent_id)
    ROCP_FIELD(queue_id) ROCP_FIELD(thread_id) ROCP_SPAN() ROCP_FIELD(correlation_id)
    ROCP_FIELD(flags) ROCP_FIELD(allocation_size))
#if ROCPROFILER_SDK_HAS_HSA
ROCP_STRUCT(hsa_queue_t, ROCP_NAMED("queue_id", id))
ROCP_STRUCT(hsa_amd_event_scratch_alloc_start_t, ROCP_QUEUE() ROCP_FIELD(dispatch_id))
ROCP_STRUCT(hsa_amd_event_scratch_alloc_end_t,
    ROCP_QUEUE() ROCP_FIELD(dispatch_id) ROCP_FIELD(size) ROCP_FIELD(num_slots) ROCP_FIELD(flags))
ROCP_STRUCT(hsa_amd_event_scratch_free_start_t, ROCP_QUEUE())
ROCP_STRUCT(hsa_amd_event_scratch_free_end_t, ROCP_QUEUE() ROCP_FIELD(flags))
ROCP_STRUCT(hsa_amd_event_scratch_async_reclaim_start_t, ROCP_QUEUE())
ROCP_STRUCT(hsa_amd_event_scratch_async_reclaim_end_t, ROCP_QUEUE() ROCP_FIELD(flags))
#endif

// The driver's events.
ROCP_STRUCT(rocprofiler_buffer_tracing_kfd_event_dropped_events_record_t,
    ROCP_KFD_EVENT() ROCP_FIELD(count))
ROCP_STRUCT(rocprofiler_buffer_tracing_kfd_event_page_fault_record_t,
    ROCP_KFD_EVENT() ROCP_FIELD(agent_id) ROCP_FIELD(address))
ROCP_STRUCT(rocprofiler_buffer_tracing_kfd_event_page_migrate_record_t,
    ROCP_KFD_EVENT() ROCP_MIGRATION())
ROCP_STRUCT(rocprofiler_buffer_tracing_kfd_event_queue_record_t,
    ROCP_KFD_EVENT() ROCP_FIELD(agent_id))
ROCP_STRUCT(rocprofiler_buffer_tracing_kfd_event_unmap_from_gpu_record_t,
    ROCP_KFD_EVENT() ROCP_FIELD(agent_id) ROCP_FIELD(start_address) ROCP_FIELD(end_address))
ROCP_STRUCT(rocprofiler_buffer_tracing_kfd_page_fault_record_t,
    ROCP_KFD_SPAN() ROCP_FIELD(agent_id) ROCP_FIELD(address))
ROCP_STRUCT(rocprofiler_buffer_tracing_kfd_page_migrate_record_t, ROCP_KFD_SPAN() ROCP_MIGRATION())
ROCP_STRUCT(rocprofiler_buffer_tracing_kfd_queue_record_t, ROCP_KFD_SPAN() ROCP_FIELD(agent_id))

// Counters.
ROCP_STRUCT(rocprofiler_counter_dimension_info_t, ROCP_TEXT(dimension_name) ROCP_FIELD(index))
ROCP_STRUCT(rocprofiler_counter_record_dimension_info_t,
    ROCP_FIELD(id) ROCP_FIELD(instance_size) ROCP_TEXT(name))
ROCP_STRUCT(rocprofiler_counter_record_dimension_instance_info_t,
    ROCP_FIELD(instance_id) ROCP_FIELD(counter_id) ROCP_LIST(dimensions, dimensions_count))
ROCP_STRUCT(rocprofiler_counter_info_v0_t, ROCP_COUNTER())
ROCP_STRUCT(rocprofiler_counter_info_v1_t,
    ROCP_COUNTER() ROCP_LIST(dimensions, dimensions_count)
    ROCP_NAMED_LIST("instances", dimensions_instances, dimensions_instances_count))
ROCP_STRUCT(rocprofiler_counter_record_t,
    ROCP_FIELD(id) ROCP_FIELD(counter_value) ROCP_FIELD(dispatch_id))
ROCP_STRUCT(rocprofiler_dispatch_counting_service_data_t,
    ROCP_FIELD(size) ROCP_FIELD(correlation_id) ROCP_SPAN() ROCP_FIELD(dispatch_info))
ROCP_STRUCT(rocprofiler_dispatch_counting_service_record_t,
    ROCP_FIELD(size) ROCP_FIELD(num_records) ROCP_FIELD(correlation_id) ROCP_SPAN()
    ROCP_FIELD(dispatch_info))

// PC sampling. The space after "workgroup_id" is in the files that readers know.
ROCP_STRUCT(rocprofiler_pc_t, ROCP_FIELD(code_object_id) ROCP_FIELD(code_object_offset))
ROCP_STRUCT(rocprofiler_pc_sampling_configuration_t,
    ROCP_FIELD(method) ROCP_FIELD(unit) ROCP_FIELD(min_interval) ROCP_FIELD(max_interval)
    ROCP_FIELD(flags))
ROCP_STRUCT(rocprofiler_pc_sampling_hw_id_v0_t,
    ROCP_FIELD(chiplet) ROCP_FIELD(wave_id) ROCP_FIELD(simd_id) ROCP_FIELD(pipe_id)
    ROCP_FIELD(cu_or_wgp_id) ROCP_FIELD(shader_array_id) ROCP_FIELD(shader_engine_id)
    ROCP_NAMED("workgroup_id ", workgroup_id) ROCP_FIELD(vm_id) ROCP_FIELD(queue_id)
    ROCP_FIELD(microengine_id))
ROCP_STRUCT(rocprofiler_pc_sampling_record_host_trap_v0_t, ROCP_SAMPLE())
ROCP_STRUCT(rocprofiler_pc_sampling_record_stochastic_header_t,
    ROCP_NAMED("has_mem_cnt", has_memory_counter))
ROCP_STRUCT(rocprofiler_pc_sampling_snapshot_v0_t,
    ROCP_LABEL("stall_reason", reason_not_issued, instruction_not_issued_reason)
    ROCP_FIELD(dual_issue_valu) ROCP_PIPES(arb_state_issue) ROCP_PIPES(arb_state_stall))
ROCP_STRUCT(rocprofiler_pc_sampling_record_stochastic_v0_t,
    ROCP_FIELD(flags) ROCP_SAMPLE() ROCP_FIELD(wave_issued)
    ROCP_LABEL("inst_type", inst_type, instruction_type) ROCP_NAMED("wave_cnt", wave_count)
    ROCP_FIELD(snapshot))

#undef ROCP_SPAN
#undef ROCP_CALL
#undef ROCP_WORK
#undef ROCP_KFD_EVENT
#undef ROCP_KFD_SPAN
#undef ROCP_MIGRATION
#undef ROCP_COUNTER
#undef ROCP_SAMPLE
#undef ROCP_PIPES
