// The structs that can be loaded as well as saved, with their keys in order.
// save.hpp and load.hpp each define the macros, and then include this.

ROCP_STRUCT(rocprofiler_address_t, ROCP_FIELD(handle))
ROCP_STRUCT(rocprofiler_agent_id_t, ROCP_FIELD(handle))
ROCP_STRUCT(rocprofiler_dim3_t, ROCP_FIELD(x) ROCP_FIELD(y) ROCP_FIELD(z))

// Agents.
ROCP_STRUCT(HsaCacheType,
    ROCP_REGISTER_FIELD(Data) ROCP_REGISTER_FIELD(Instruction) ROCP_REGISTER_FIELD(CPU)
    ROCP_REGISTER_FIELD(HSACU))
ROCP_STRUCT(HSA_ENGINE_ID,
    ROCP_REGISTER_FIELD(uCode) ROCP_REGISTER_FIELD(Major) ROCP_REGISTER_FIELD(Minor)
    ROCP_REGISTER_FIELD(Stepping))
ROCP_STRUCT(HSA_ENGINE_VERSION, ROCP_FIELD(uCodeSDMA) ROCP_FIELD(uCodeRes))
ROCP_STRUCT(HSA_MEMORYPROPERTY, ROCP_REGISTER_FIELD(HotPluggable) ROCP_REGISTER_FIELD(NonVolatile))
ROCP_STRUCT(HSA_LINKPROPERTY,
    ROCP_REGISTER_FIELD(Override) ROCP_REGISTER_FIELD(NonCoherent)
    ROCP_REGISTER_FIELD(NoAtomics32bit) ROCP_REGISTER_FIELD(NoAtomics64bit)
    ROCP_REGISTER_FIELD(NoPeerToPeerDMA))
ROCP_STRUCT(HSA_CAPABILITY,
    ROCP_REGISTER_FIELD(HotPluggable) ROCP_REGISTER_FIELD(HSAMMUPresent)
    ROCP_REGISTER_FIELD(SharedWithGraphics) ROCP_REGISTER_FIELD(QueueSizePowerOfTwo)
    ROCP_REGISTER_FIELD(QueueSize32bit) ROCP_REGISTER_FIELD(QueueIdleEvent)
    ROCP_REGISTER_FIELD(VALimit) ROCP_REGISTER_FIELD(WatchPointsSupported)
    ROCP_REGISTER_FIELD(WatchPointsTotalBits) ROCP_REGISTER_FIELD(DoorbellType)
    ROCP_REGISTER_FIELD(AQLQueueDoubleMap) ROCP_REGISTER_FIELD(DebugTrapSupported)
    ROCP_REGISTER_FIELD(WaveLaunchTrapOverrideSupported)
    ROCP_REGISTER_FIELD(WaveLaunchModeSupported)
    ROCP_REGISTER_FIELD(PreciseMemoryOperationsSupported)
    ROCP_REGISTER_FIELD(DEPRECATED_SRAM_EDCSupport) ROCP_REGISTER_FIELD(Mem_EDCSupport)
    ROCP_REGISTER_FIELD(RASEventNotify) ROCP_REGISTER_FIELD(ASICRevision)
    ROCP_REGISTER_FIELD(SRAM_EDCSupport) ROCP_REGISTER_FIELD(SVMAPISupported)
    ROCP_REGISTER_FIELD(CoherentHostAccess) ROCP_REGISTER_FIELD(DebugSupportedFirmware))
ROCP_STRUCT(rocprofiler_agent_runtime_visiblity_t,
    ROCP_FIELD(hsa) ROCP_FIELD(hip) ROCP_FIELD(rccl) ROCP_FIELD(rocdecode))
ROCP_STRUCT(rocprofiler_uuid_t, ROCP_ARRAY(bytes))
ROCP_STRUCT(rocprofiler_agent_mem_bank_t,
    ROCP_FIELD(heap_type) ROCP_FIELD(flags) ROCP_FIELD(width) ROCP_FIELD(mem_clk_max)
    ROCP_FIELD(size_in_bytes))
ROCP_STRUCT(rocprofiler_agent_cache_t,
    ROCP_FIELD(processor_id_low) ROCP_FIELD(size) ROCP_FIELD(level) ROCP_FIELD(cache_line_size)
    ROCP_FIELD(cache_lines_per_tag) ROCP_FIELD(association) ROCP_FIELD(latency) ROCP_FIELD(type))
ROCP_STRUCT(rocprofiler_agent_io_link_t,
    ROCP_FIELD(type) ROCP_FIELD(version_major) ROCP_FIELD(version_minor) ROCP_FIELD(node_from)
    ROCP_FIELD(node_to) ROCP_FIELD(weight) ROCP_FIELD(min_latency) ROCP_FIELD(max_latency)
    ROCP_FIELD(min_bandwidth) ROCP_FIELD(max_bandwidth) ROCP_FIELD(recommended_transfer_size)
    ROCP_FIELD(flags))
ROCP_STRUCT(rocprofiler_agent_v0_t,
    ROCP_FIELD(size) ROCP_FIELD(id) ROCP_FIELD(type) ROCP_FIELD(cpu_cores_count)
    ROCP_FIELD(simd_count) ROCP_FIELD(mem_banks_count) ROCP_FIELD(caches_count)
    ROCP_FIELD(io_links_count) ROCP_FIELD(cpu_core_id_base) ROCP_FIELD(simd_id_base)
    ROCP_FIELD(max_waves_per_simd) ROCP_FIELD(lds_size_in_kb) ROCP_FIELD(gds_size_in_kb)
    ROCP_FIELD(num_gws) ROCP_FIELD(wave_front_size) ROCP_FIELD(num_xcc) ROCP_FIELD(cu_count)
    ROCP_FIELD(array_count) ROCP_FIELD(num_shader_banks) ROCP_FIELD(simd_arrays_per_engine)
    ROCP_FIELD(cu_per_simd_array) ROCP_FIELD(simd_per_cu) ROCP_FIELD(max_slots_scratch_cu)
    ROCP_FIELD(gfx_target_version) ROCP_FIELD(vendor_id) ROCP_FIELD(device_id)
    ROCP_FIELD(location_id) ROCP_FIELD(domain) ROCP_FIELD(drm_render_minor)
    ROCP_FIELD(num_sdma_engines) ROCP_FIELD(num_sdma_xgmi_engines)
    ROCP_FIELD(num_sdma_queues_per_engine) ROCP_FIELD(num_cp_queues)
    ROCP_FIELD(max_engine_clk_ccompute) ROCP_FIELD(max_engine_clk_fcompute)
    ROCP_FIELD(sdma_fw_version) ROCP_FIELD(fw_version) ROCP_FIELD(capability)
    ROCP_FIELD(cu_per_engine) ROCP_FIELD(max_waves_per_cu) ROCP_FIELD(family_id)
    ROCP_FIELD(workgroup_max_size) ROCP_FIELD(grid_max_size) ROCP_FIELD(local_mem_size)
    ROCP_FIELD(hive_id) ROCP_FIELD(gpu_id) ROCP_FIELD(workgroup_max_dim) ROCP_FIELD(grid_max_dim)
    ROCP_TEXT(name) ROCP_TEXT(vendor_name) ROCP_TEXT(product_name) ROCP_TEXT(model_name)
    ROCP_FIELD(node_id) ROCP_FIELD(logical_node_id) ROCP_FIELD(logical_node_type_id)
    ROCP_FIELD(runtime_visibility) ROCP_FIELD(uuid) ROCP_LIST(mem_banks, mem_banks_count)
    ROCP_LIST(caches, caches_count) ROCP_LIST(io_links, io_links_count))

// Code objects.
ROCP_STRUCT(rocprofiler_callback_tracing_code_object_load_data_t,
    ROCP_FIELD(size) ROCP_FIELD(code_object_id) ROCP_FIELD(agent_id) ROCP_TEXT(uri)
    ROCP_FIELD(load_base) ROCP_FIELD(load_size) ROCP_FIELD(load_delta) ROCP_FIELD(storage_type)
    ROCP_WHEN(storage_type, ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE, ROCP_FIELD(storage_file))
    ROCP_WHEN(storage_type, ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY, ROCP_FIELD(memory_base))
    ROCP_WHEN(storage_type, ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY, ROCP_FIELD(memory_size)))
ROCP_STRUCT(rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t,
    ROCP_FIELD(size) ROCP_FIELD(kernel_id) ROCP_FIELD(code_object_id) ROCP_TEXT(kernel_name)
    ROCP_FIELD(kernel_object) ROCP_FIELD(kernarg_segment_size) ROCP_FIELD(kernarg_segment_alignment)
    ROCP_FIELD(group_segment_size) ROCP_FIELD(private_segment_size) ROCP_FIELD(sgpr_count)
    ROCP_FIELD(arch_vgpr_count) ROCP_FIELD(accum_vgpr_count)
    ROCP_FIELD(kernel_code_entry_byte_offset) ROCP_FIELD(kernel_address))
