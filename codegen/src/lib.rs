//! Writes the installed headers from the ABI crate.
