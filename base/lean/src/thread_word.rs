//! Thread-local words for the hot paths.
//!
//! Stable Rust reaches a library's thread-locals through `__tls_get_addr`, which costs as much as the
//! rest of a marker, and far more after a `dlopen` in some versions of glibc. A TLS descriptor is nearly
//! free and, unlike the initial-exec model, never makes `dlopen` fail.

/// Defines a module that gives each thread a `Cell<$type>`, through `of_this_thread` and, where that
/// needs no call, `if_near`. A `Cell` can't leave its thread, so the references never dangle.
///
/// The value starts as zeroes, which must be valid for the type. `$name` is unique within the crate.
#[cfg(target_arch = "x86_64")]
#[macro_export]
macro_rules! thread_word {
    ($visibility:vis mod $name:ident: $type:ty) => {
        #[allow(non_snake_case, unused_imports)]
        $visibility mod $name {
            use super::*;

            macro_rules! with_symbol {
                ($before:literal, $after:literal) => {
                    concat!($before, env!("CARGO_CRATE_NAME"), "_word_", stringify!($name), $after)
                };
            }
            type Word = ::core::cell::Cell<$type>;
            const _: () = assert!(size_of::<Word>() <= 8);

            ::core::arch::global_asm!(
                with_symbol!(".pushsection .tbss.", ", \"awT\", @nobits"),
                with_symbol!(".globl ", ""),
                with_symbol!(".hidden ", ""),
                with_symbol!(".type ", ", @object"),
                ".balign 8",
                with_symbol!("", ": .zero 8"),
                ".popsection",
            );

            /// The word's offset from the thread pointer, once it is known to be the same in all threads.
            static OFFSET: ::core::sync::atomic::AtomicIsize = ::core::sync::atomic::AtomicIsize::new(0);

            #[inline(always)]
            pub fn if_near() -> Option<&'static Word> {
                let offset = OFFSET.load(::core::sync::atomic::Ordering::Relaxed);
                // SAFETY: `far` stored it.
                (offset != 0).then(|| unsafe { $crate::thread_word::at(offset) })
            }

            #[inline(always)]
            pub fn of_this_thread() -> &'static Word {
                if_near().unwrap_or_else(far)
            }

            #[cold]
            #[inline(never)]
            fn far() -> &'static Word {
                let (descriptor, offset): (isize, isize);
                // SAFETY: the psABI's sequence for a descriptor. It should preserve every other register,
                // but glibc's slow path loses vector registers before 2.40.
                unsafe {
                    ::core::arch::asm!(
                        with_symbol!("lea rax, [rip + ", "@TLSDESC]"),
                        "mov r12, rax",
                        with_symbol!("call qword ptr [rax + ", "@TLSCALL]"),
                        out("rax") offset,
                        out("r12") descriptor,
                        clobber_abi("C"),
                    );
                }
                // SAFETY: a descriptor is two words. In static TLS, which lies below the thread pointer,
                // the second is the offset itself. Otherwise it is an address, and so positive. In an
                // executable, the linker puts the offset in the place of the descriptor's address.
                if descriptor < 0 || unsafe { *(descriptor as *const isize).add(1) } < 0 {
                    OFFSET.store(offset, ::core::sync::atomic::Ordering::Relaxed);
                }
                // SAFETY: the word lies there.
                unsafe { $crate::thread_word::at(offset) }
            }
        }
    };
}

/// # Safety
/// A `T` lies at `offset` from the thread pointer.
#[cfg(target_arch = "x86_64")]
#[doc(hidden)]
#[inline(always)]
pub unsafe fn at<T>(offset: isize) -> &'static T {
    let thread: *const u8;
    // SAFETY: `fs:0` holds the thread pointer.
    unsafe {
        core::arch::asm!(
            "mov {}, qword ptr fs:[0]",
            out(reg) thread,
            options(nostack, readonly, preserves_flags),
        );
        let word = thread.wrapping_offset(offset).cast::<T>();
        core::hint::assert_unchecked(!word.is_null());
        &*word
    }
}

/// Other processors use descriptors unasked.
#[cfg(not(target_arch = "x86_64"))]
#[macro_export]
macro_rules! thread_word {
    ($visibility:vis mod $name:ident: $type:ty) => {
        #[allow(non_snake_case, unused_imports)]
        $visibility mod $name {
            use super::*;

            type Word = ::core::cell::Cell<$type>;

            #[inline(always)]
            pub fn if_near() -> Option<&'static Word> {
                Some(of_this_thread())
            }

            #[inline(always)]
            pub fn of_this_thread() -> &'static Word {
                // SAFETY: zeroes are valid for the type.
                thread_local!(static WORD: Word = const { unsafe { ::core::mem::zeroed() } });
                // SAFETY: the value has no destructor, and lasts as long as the thread.
                unsafe { &*WORD.with(::core::ptr::from_ref) }
            }
        }
    };
}
