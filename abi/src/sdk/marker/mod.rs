//! roctx calls as tools see them.

mod api_args;
mod api_id;
mod table_id;

pub use api_args::*;
pub use api_id::*;
pub use table_id::*;
