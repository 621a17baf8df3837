//! The `rocscope` command and its recorder.

mod capture;
mod commands;
mod flight_recorder;
mod gpu;
mod inputs;
mod interface;
mod live;
mod processes;
mod ranks;
mod sets;
mod signals;
mod silence;
mod support;
mod survival;
