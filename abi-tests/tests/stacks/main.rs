//! `--call-stacks` and `--pytorch`: programs whose launch sites are known.

mod native;
mod outputs;
mod python;
mod pytorch;
mod support;
