//! `librocprofiler-sdk-rocpd`.
