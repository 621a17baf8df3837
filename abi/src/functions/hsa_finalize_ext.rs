//! HSA's `FinalizerExtTable`.

functions! {
    table HsaFinalizeExt, arguments rocprofiler_hsa_api_args_t;

    0 hsa_ext_program_create(machine_model: hsa_machine_model_t, profile: hsa_profile_t, default_float_rounding_mode: hsa_default_float_rounding_mode_t, options: *const c_char, program: *mut hsa_ext_program_t) -> hsa_status_t;
    1 hsa_ext_program_destroy(program: hsa_ext_program_t) -> hsa_status_t;
    2 hsa_ext_program_add_module(program: hsa_ext_program_t, module: hsa_ext_module_t) -> hsa_status_t;
    3 hsa_ext_program_iterate_modules(program: hsa_ext_program_t, callback: hsa_ext_program_iterate_modules_cb_t, data: *mut void) -> hsa_status_t;
    4 hsa_ext_program_get_info(program: hsa_ext_program_t, attribute: hsa_ext_program_info_t, value: *mut void) -> hsa_status_t;
    5 hsa_ext_program_finalize(program: hsa_ext_program_t, isa: hsa_isa_t, call_convention: int32_t, control_directives: hsa_ext_control_directives_t, options: *const c_char, code_object_type: hsa_code_object_type_t, code_object: *mut hsa_code_object_t) -> hsa_status_t;
}
