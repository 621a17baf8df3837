//! `--call-stacks`: programs whose launch sites are known.

mod native;
mod python;
mod support;
