//! HIP's `HipCompilerDispatchTable`: what the compiler's generated code calls.

functions! {
    table HipCompiler, arguments rocprofiler_hip_api_args_t;

    0 __hipPopCallConfiguration(gridDim: *mut dim3, blockDim: *mut dim3, sharedMem: *mut size_t, stream: *mut hipStream_t) -> hipError_t, tracer 1;
    1 __hipPushCallConfiguration(gridDim: rocprofiler_dim3_t, blockDim: rocprofiler_dim3_t, sharedMem: size_t, stream: hipStream_t) -> hipError_t, tracer 2;
    2 __hipRegisterFatBinary(data: *const void) -> *mut *mut void;
    3 __hipRegisterFunction(modules: *mut *mut void, hostFunction: *const void, deviceFunction: *mut c_char, deviceName: *const c_char, threadLimit: uint, tid: *mut uint3, bid: *mut uint3, blockDim: *mut dim3, gridDim: *mut dim3, wSize: *mut int) -> void;
    4 __hipRegisterManagedVar(hipModule: *mut void, pointer: *mut *mut void, init_value: *mut void, name: *const c_char, size: size_t, align: uint) -> void;
    5 __hipRegisterSurface(modules: *mut *mut void, var: *mut void, hostVar: *mut c_char, deviceVar: *mut c_char, type: int, ext: int) -> void;
    6 __hipRegisterTexture(modules: *mut *mut void, var: *mut void, hostVar: *mut c_char, deviceVar: *mut c_char, type: int, norm: int, ext: int) -> void;
    7 __hipRegisterVar(modules: *mut *mut void, var: *mut void, hostVar: *mut c_char, deviceVar: *mut c_char, ext: int, size: size_t, constant: int, global: int) -> void;
    8 __hipUnregisterFatBinary(modules: *mut *mut void) -> void;
}
