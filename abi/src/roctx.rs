//! The roctx marker tables.
