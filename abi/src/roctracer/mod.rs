//! `libroctracer64`.
