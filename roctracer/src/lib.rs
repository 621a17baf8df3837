//! libroctracer64: the older tracing interface.
