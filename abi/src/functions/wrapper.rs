//! Replacements for the functions of a dispatch table.
//!
//! Each function gets a few instructions of its own, which either jump to the runtime or add the
//! function's id and go to a body shared by all functions of that signature. The body hides the
//! signature behind [`PendingCall`], so an interceptor is written, and compiled, once.

use core::mem::{MaybeUninit, transmute};

use super::TableId;

/// A slot of a dispatch table, with its signature erased.
pub type Entry = unsafe extern "C-unwind" fn();

/// One function of one table.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(C, align(4))]
pub struct Target {
    pub id: u16,
    pub table: TableId,
}

/// What the wrappers call.
///
/// # Safety
/// An entry that `bypass` returns or `intercept` forwards to has the signature of the target, and
/// `intercept` forwards the call before it returns.
pub unsafe trait Interceptor {
    /// The function to go straight to, if this call is of no interest. Inlined into each wrapper.
    fn bypass(target: Target) -> Option<Entry>;

    fn intercept(target: Target, call: &mut dyn PendingCall);
}

/// A call that the program has made and the runtime hasn't seen yet.
pub trait PendingCall {
    /// Stores the arguments at the offsets of `Function::arguments`, and leaves padding as it is.
    ///
    /// # Safety
    /// `to` is aligned to 8 bytes and has room for the arguments.
    unsafe fn write_arguments(&self, to: *mut u8);

    /// Makes the call. Its result goes to the program, and a copy to `result`.
    ///
    /// # Safety
    /// `next` has the signature of the call. `result` is aligned to 8 bytes and has room for it.
    unsafe fn forward(&mut self, next: Entry, result: *mut u8);
}

/// Implemented for `fn(A, B, ...) -> R`.
pub(super) trait Wrap<I, const TABLE: u8, const ID: u16> {
    const WRAPPER: Entry;
}

struct Held<Arguments, R> {
    arguments: Arguments,
    result: MaybeUninit<R>,
}

/// Appends a member to the C struct at `base`, whose members so far end at `end`.
///
/// # Safety
/// The struct is aligned and has room for the member.
#[inline]
unsafe fn append<T>(base: *mut u8, end: &mut usize, member: T) {
    let offset = end.next_multiple_of(align_of::<T>());
    *end = offset + size_of::<T>();
    // SAFETY: the caller's promise.
    unsafe { base.add(offset).cast::<T>().write(member) }
}

/// Implements `Wrap` and `PendingCall` for the given number of arguments and every smaller one.
macro_rules! signatures {
    () => { signatures!(@one); };
    ($first:ident $($rest:ident)*) => {
        signatures!(@one $first $($rest)*);
        signatures!($($rest)*);
    };
    (@one $($A:ident)*) => { const _: () = {
        type Typed<R, $($A),*> = unsafe extern "C-unwind" fn($($A),*) -> R;

        extern "C-unwind" fn wrapper<I: Interceptor, const TABLE: u8, const ID: u16, R: Copy, $($A: Copy),*>(
            $($A: $A),*
        ) -> R {
            let target = const { Target { table: TableId::ALL[TABLE as usize], id: ID } };
            match I::bypass(target) {
                // SAFETY: an interceptor returns entries of the target's signature.
                Some(next) => unsafe { transmute::<Entry, Typed<R, $($A),*>>(next)($($A),*) },
                None => intercepted::<I, R, $($A),*>($($A,)* target),
            }
        }

        // The C convention, with the target last, leaves the arguments where they already are.
        #[inline(never)]
        extern "C-unwind" fn intercepted<I: Interceptor, R: Copy, $($A: Copy),*>(
            $($A: $A,)* target: Target
        ) -> R {
            let mut call = Held { arguments: ($($A,)*), result: MaybeUninit::<R>::uninit() };
            I::intercept(target, &mut call);
            // SAFETY: an interceptor forwards the call, which sets the result.
            unsafe { call.result.assume_init() }
        }

        impl<R: Copy, $($A: Copy),*> PendingCall for Held<($($A,)*), R> {
            unsafe fn write_arguments(&self, _to: *mut u8) {
                let (($($A,)*), mut _end) = (self.arguments, 0);
                // SAFETY: the caller's promise.
                $(unsafe { append(_to, &mut _end, $A) };)*
            }

            unsafe fn forward(&mut self, next: Entry, result: *mut u8) {
                let ($($A,)*) = self.arguments;
                // SAFETY: the caller's promise.
                unsafe {
                    let value = transmute::<Entry, Typed<R, $($A),*>>(next)($($A),*);
                    result.cast::<R>().write(value);
                    self.result = MaybeUninit::new(value);
                }
            }
        }

        impl<I: Interceptor, const TABLE: u8, const ID: u16, R: Copy, $($A: Copy),*> Wrap<I, TABLE, ID>
            for fn($($A),*) -> R
        {
            // SAFETY: only the signature is erased; the runtime calls the slot with the real one.
            const WRAPPER: Entry = unsafe {
                transmute::<Typed<R, $($A),*>, Entry>(wrapper::<I, TABLE, ID, R, $($A),*>)
            };
        }
    }; };
}

signatures!(A0 A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11 A12 A13 A14 A15);
