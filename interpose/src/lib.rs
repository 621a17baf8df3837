//! `librocscope-interpose`: preloaded, it stands in front of the functions whose calls a runtime
//! that was built without register doesn't report, and of those by which a program could get out of
//! our sight. Each call goes on to the real function.

use core::ffi::CStr;

use rocscope_abi::functions::FunctionList;
use rocscope_lean::objects::Object;

/// Exports each function of a list as a jump to its wrapper, which passes on any arguments.
macro_rules! export {
    ($list:ident, $interceptor:ty: $($name:ident)*) => {$(
        const _: () = {
            static WRAPPER: Entry = $list::wrappers::<$interceptor>()[$list::$name as usize];

            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C-unwind" fn $name() {
                #[cfg(target_arch = "x86_64")]
                core::arch::naked_asm!("jmp qword ptr [rip + {}]", sym WRAPPER);
                #[cfg(target_arch = "aarch64")]
                core::arch::naked_asm!("adrp x16, {0}", "ldr x16, [x16, :lo12:{0}]", "br x16", sym WRAPPER);
            }
        };
    )*};
}

mod exec;
mod look_up;
mod per_thread;
mod rccl;

/// Picks, in a walk of the libraries, the one whose `symbol` the program would have called without us.
/// Unlike `RTLD_NEXT`, this also finds one that was opened with `RTLD_LOCAL`, as Python's modules are.
fn is_next_defining(symbol: &CStr) -> impl FnMut(&Object) -> bool {
    let mut is_later = false;
    move |object| {
        let is_it = is_later && object.defines(symbol.to_bytes());
        is_later |= object.is_this_library();
        is_it
    }
}

/// The names alone, so that the rest of a list is not linked in.
const fn names<const COUNT: usize>(list: &FunctionList) -> [&'static CStr; COUNT] {
    let (mut names, mut id) = ([c""; COUNT], 0);
    while id < COUNT {
        names[id] = list.functions[id].name();
        id += 1;
    }
    names
}
