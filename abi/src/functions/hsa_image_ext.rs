//! HSA's `ImageExtTable`.

functions! {
    table HsaImageExt, arguments rocprofiler_hsa_api_args_t, unnumbered 1;

    0 hsa_ext_image_get_capability(agent: hsa_agent_t, geometry: hsa_ext_image_geometry_t, image_format: *const hsa_ext_image_format_t, capability_mask: *mut uint32_t) -> hsa_status_t, tracer 199;
    1 hsa_ext_image_data_get_info(agent: hsa_agent_t, image_descriptor: *const hsa_ext_image_descriptor_t, access_permission: hsa_access_permission_t, image_data_info: *mut hsa_ext_image_data_info_t) -> hsa_status_t, tracer 200;
    2 hsa_ext_image_create(agent: hsa_agent_t, image_descriptor: *const hsa_ext_image_descriptor_t, image_data: *const void, access_permission: hsa_access_permission_t, image: *mut hsa_ext_image_t) -> hsa_status_t, tracer 201;
    3 hsa_ext_image_import(agent: hsa_agent_t, src_memory: *const void, src_row_pitch: size_t, src_slice_pitch: size_t, dst_image: hsa_ext_image_t, image_region: *const hsa_ext_image_region_t) -> hsa_status_t, tracer 202;
    4 hsa_ext_image_export(agent: hsa_agent_t, src_image: hsa_ext_image_t, dst_memory: *mut void, dst_row_pitch: size_t, dst_slice_pitch: size_t, image_region: *const hsa_ext_image_region_t) -> hsa_status_t, tracer 203;
    5 hsa_ext_image_copy(agent: hsa_agent_t, src_image: hsa_ext_image_t, src_offset: *const hsa_dim3_t, dst_image: hsa_ext_image_t, dst_offset: *const hsa_dim3_t, range: *const hsa_dim3_t) -> hsa_status_t, tracer 204;
    6 hsa_ext_image_clear(agent: hsa_agent_t, image: hsa_ext_image_t, data: *const void, image_region: *const hsa_ext_image_region_t) -> hsa_status_t, tracer 205;
    7 hsa_ext_image_destroy(agent: hsa_agent_t, image: hsa_ext_image_t) -> hsa_status_t, tracer 206;
    8 hsa_ext_sampler_create(agent: hsa_agent_t, sampler_descriptor: *const hsa_ext_sampler_descriptor_t, sampler: *mut hsa_ext_sampler_t) -> hsa_status_t, tracer 207;
    9 hsa_ext_sampler_destroy(agent: hsa_agent_t, sampler: hsa_ext_sampler_t) -> hsa_status_t, tracer 208;
    10 hsa_ext_image_get_capability_with_layout(agent: hsa_agent_t, geometry: hsa_ext_image_geometry_t, image_format: *const hsa_ext_image_format_t, image_data_layout: hsa_ext_image_data_layout_t, capability_mask: *mut uint32_t) -> hsa_status_t, tracer 209;
    11 hsa_ext_image_data_get_info_with_layout(agent: hsa_agent_t, image_descriptor: *const hsa_ext_image_descriptor_t, access_permission: hsa_access_permission_t, image_data_layout: hsa_ext_image_data_layout_t, image_data_row_pitch: size_t, image_data_slice_pitch: size_t, image_data_info: *mut hsa_ext_image_data_info_t) -> hsa_status_t, tracer 210;
    12 hsa_ext_image_create_with_layout(agent: hsa_agent_t, image_descriptor: *const hsa_ext_image_descriptor_t, image_data: *const void, access_permission: hsa_access_permission_t, image_data_layout: hsa_ext_image_data_layout_t, image_data_row_pitch: size_t, image_data_slice_pitch: size_t, image: *mut hsa_ext_image_t) -> hsa_status_t, tracer 211;
    13 hsa_ext_sampler_create_v2(agent: hsa_agent_t, sampler_descriptor: *const hsa_ext_sampler_descriptor_v2_t, sampler: *mut hsa_ext_sampler_t) -> hsa_status_t, tracer 212, since 1;
}
