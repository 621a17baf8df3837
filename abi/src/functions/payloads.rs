//! The SDK's unions of arguments and of return values, as plain words.
//!
//! C sees one member for each function. Rust finds an argument through [`Function::arguments`],
//! which spares every crate some 800 structs.
//!
//! [`Function::arguments`]: super::Function::arguments

macro_rules! unions {
    ($($name:ident: $words:literal;)*) => {$(
        #[derive(Clone, Copy, Default)]
        #[repr(C)]
        pub struct $name(pub [u64; $words]);
    )*};
}

unions! {
    rocprofiler_hip_api_args_t: 11;
    rocprofiler_hip_api_retval_t: 3;
    rocprofiler_hsa_api_args_t: 24;
    rocprofiler_hsa_api_retval_t: 1;
    rocprofiler_rccl_api_args_t: 19;
    rocprofiler_rccl_api_retval_t: 1;
    rocprofiler_rocdecode_api_args_t: 5;
    rocprofiler_rocdecode_api_retval_t: 1;
    rocprofiler_rocjpeg_api_args_t: 6;
    rocprofiler_rocjpeg_api_retval_t: 1;
}
