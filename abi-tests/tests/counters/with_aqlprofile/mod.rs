//! aqlprofile comes with ROCm 7 only.

mod command;
mod every_row;
mod older_table;
mod sdk;

// This area is repeated on ROCm 7, and that one is not.
#[path = "../../hardware/with_aqlprofile.rs"]
mod hardware;
