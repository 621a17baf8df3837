//! HIP's `_spt` functions. HIP tells its tracer their plain names, though their default stream is
//! the thread's own and not the null stream, so the SDK asks here which of the two is running.

use core::cell::Cell;
use core::ffi::c_void;
use core::mem::transmute;

use rocscope_abi::functions::{
    Entry, Interceptor, PendingCall, Target, hip_runtime, rocprofiler_hip_api_retval_t,
};
use rocscope_abi::interpose::PerThreadCall;
use rocscope_lean::library::{AtomicFn, Library};

export! {
    hip_runtime, PerThread:
    hipEventRecord_spt hipGraphLaunch_spt hipLaunchCooperativeKernel_spt
    hipLaunchHostFunc_spt hipLaunchKernel_spt hipMemcpy2DAsync_spt hipMemcpy2DFromArrayAsync_spt
    hipMemcpy2DFromArray_spt hipMemcpy2DToArrayAsync_spt hipMemcpy2DToArray_spt hipMemcpy2D_spt
    hipMemcpy3DAsync_spt hipMemcpy3D_spt hipMemcpyAsync_spt hipMemcpyFromArray_spt
    hipMemcpyFromSymbolAsync_spt hipMemcpyFromSymbol_spt hipMemcpyToSymbolAsync_spt
    hipMemcpyToSymbol_spt hipMemcpy_spt hipMemset2DAsync_spt hipMemset2D_spt hipMemset3DAsync_spt
    hipMemset3D_spt hipMemsetAsync_spt hipMemset_spt hipStreamAddCallback_spt
    hipStreamBeginCapture_spt hipStreamEndCapture_spt hipStreamGetCaptureInfo_spt
    hipStreamGetCaptureInfo_v2_spt hipStreamGetFlags_spt hipStreamGetPriority_spt
    hipStreamIsCapturing_spt hipStreamQuery_spt hipStreamSynchronize_spt hipStreamWaitEvent_spt
}

rocscope_lean::thread_word!(mod running: u32);

#[unsafe(no_mangle)]
extern "C" fn rocscope_interpose_per_thread_call() -> &'static Cell<u32> {
    running::of_this_thread()
}

const _: PerThreadCall = rocscope_interpose_per_thread_call;

struct PerThread;

// SAFETY: the call goes to the function of its name, or to one that ignores its arguments.
unsafe impl Interceptor for PerThread {
    fn bypass(_: Target) -> Option<Entry> {
        None
    }

    fn intercept(target: Target, call: &mut dyn PendingCall) {
        let (next, running) = (
            real(target).unwrap_or_else(missing),
            running::of_this_thread(),
        );
        let mut result = rocprofiler_hip_api_retval_t::default();
        running.set(target.id.into());
        // SAFETY: as above, and the union has room for any of HIP's results.
        unsafe { call.forward(next, (&raw mut result).cast()) };
        running.set(0);
    }
}

fn real(target: Target) -> Option<Entry> {
    const COUNT: usize = hip_runtime::TABLE.functions.len();
    static REAL: [AtomicFn<Entry>; COUNT] = [const { AtomicFn::none() }; _];
    static NAMES: [&core::ffi::CStr; COUNT] = crate::names(&hip_runtime::TABLE);
    let id = usize::from(target.id);
    let name = NAMES.get(id)?;
    // SAFETY: an `Entry` stands for any signature.
    unsafe {
        REAL.get(id)?
            .get_or_find(name, || Library::loaded(crate::is_next_defining(name)))
    }
}

/// For a program that has found a function only because we export it.
fn missing() -> Entry {
    extern "C-unwind" fn refuse() -> u32 {
        const HIP_ERROR_NOT_SUPPORTED: u32 = 801;
        HIP_ERROR_NOT_SUPPORTED
    }
    // SAFETY: only the signature is erased.
    unsafe { transmute::<*const c_void, Entry>(refuse as _) }
}
