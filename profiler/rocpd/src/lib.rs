//! librocprofiler-sdk-rocpd: the schema of rocpd databases.
