//! What several outputs need, and what knows nothing of traces.

pub mod files;
pub mod lanes;
pub mod output;
pub mod row_sorter;
pub mod series;
pub mod text;
pub mod varint;
