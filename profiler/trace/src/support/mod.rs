//! What several outputs need, and what knows nothing of traces.

pub mod files;
pub mod lanes;
pub mod library;
pub mod memo;
pub mod names;
pub mod output;
pub mod scan;
pub mod sorter;
pub mod text;
