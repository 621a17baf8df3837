//! Tracing of kernel driver events and scratch memory.
