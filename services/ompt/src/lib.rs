//! Tracing of OpenMP through OMPT.
