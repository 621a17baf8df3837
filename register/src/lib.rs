//! librocprofiler-register: hands the runtimes' function tables to the SDK.
