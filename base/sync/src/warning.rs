//! One line on standard error, for a fault that the user must hear of.

use rocscope_lean::warning;
use std::fmt::Arguments;
use std::io::{Cursor, Write};

/// Prints `rocscope: ` and the message, with no lock and no allocation.
#[macro_export]
macro_rules! warn {
    ($($message:tt)+) => { $crate::warning::print(format_args!($($message)+)) };
}

/// Like [`warn!`], but only the first time that this line of source is reached.
#[macro_export]
macro_rules! warn_once {
    ($($message:tt)+) => {{
        static SAID: ::std::sync::atomic::AtomicBool = ::std::sync::atomic::AtomicBool::new(false);
        if !SAID.swap(true, ::std::sync::atomic::Ordering::Relaxed) {
            $crate::warn!($($message)+);
        }
    }};
}

#[cold]
pub fn print(message: Arguments) {
    let mut text = Cursor::new([0; warning::LINE_BYTES]);
    // A message that doesn't fit is cut.
    let _ = text.write_fmt(message);
    warning::warn(&[text
        .get_ref()
        .get(..text.position() as usize)
        .unwrap_or_default()]);
}
