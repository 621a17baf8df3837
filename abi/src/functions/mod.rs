//! One list of functions for each traced runtime.
