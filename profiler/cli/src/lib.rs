//! The rocscope and rocprofv3 command.
