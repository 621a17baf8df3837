//! `librocprofiler-sdk`.
