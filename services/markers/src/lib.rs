//! Tracing of roctx marks and ranges.
