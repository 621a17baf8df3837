//! The `rocscope` command and its recorder.

mod capture;
mod commands;
mod flight_recorder;
mod gpu;
mod interface;
mod live;
mod processes;
mod ranks;
mod support;
mod survival;
