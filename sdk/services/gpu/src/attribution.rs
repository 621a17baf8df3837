//! Lets another service say which call some work belongs to, when a runtime submits it from a
//! thread other than the caller's.

use rocscope_sdk_core::Origin;
use std::sync::OnceLock;

#[derive(Clone, Copy)]
pub enum Submitted {
    Kernel {
        /// The dispatch packet's last reserved word, where HIP may put an id.
        label: u64,
        /// The handle of the GPU's agent id.
        agent: u64,
    },
    Copy {
        source: u64,
        destination: u64,
        bytes: u64,
    },
}

/// Calls `announce` once, on this thread, with the work's origin if that is another thread's call.
/// Tools hear of the work inside it.
pub type Attribute = fn(Submitted, announce: &mut dyn FnMut(Option<Origin>));

pub static ATTRIBUTE: OnceLock<Attribute> = OnceLock::new();

/// Whether some work may have an origin other than its thread's.
#[inline(always)]
pub(crate) fn is_needed() -> bool {
    ATTRIBUTE.get().is_some()
}

/// Runs `announce` with the work's true origin.
#[inline(always)]
pub(crate) fn with_origin<T>(
    work: Submitted,
    origin: Origin,
    mut announce: impl FnMut(Origin) -> T,
) -> T {
    #[cold]
    fn ask<T>(
        attribute: Attribute,
        work: Submitted,
        origin: Origin,
        mut announce: impl FnMut(Origin) -> T,
    ) -> T {
        let mut result = None;
        attribute(work, &mut |found| {
            result = Some(announce(found.unwrap_or_else(|| origin.clone())))
        });
        result.unwrap_or_else(|| announce(origin))
    }

    match ATTRIBUTE.get() {
        Some(&attribute) => ask(attribute, work, origin, announce),
        None => announce(origin),
    }
}
