//! The parts of the HSA runtime that we call or read.
