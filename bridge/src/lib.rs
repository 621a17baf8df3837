//! librocscope-bridge: the runtimes' older hooks, shared by the SDK and roctracer.
