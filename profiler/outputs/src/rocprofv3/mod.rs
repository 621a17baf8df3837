//! The model in rocprofv3's terms, for the formats that are rocprofv3's.

pub mod describe;
pub mod numbering;
