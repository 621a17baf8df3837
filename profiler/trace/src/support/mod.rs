//! What several outputs need, and what knows nothing of traces.

pub mod file;
pub mod lanes;
pub mod library;
pub mod names;
pub mod sorter;
pub mod text;
