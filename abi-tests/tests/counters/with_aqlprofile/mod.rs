//! aqlprofile comes with ROCm 7 only.

mod command;
mod sdk;
