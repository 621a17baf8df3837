//! librocprofiler-sdk: the exported functions.
