//! `librocprofiler-register`.
