//! aqlprofile comes with ROCm 7 only.

mod sdk;
