//! What `librocscope-bridge` offers to the SDK and to roctracer.
