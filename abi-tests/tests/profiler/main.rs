//! The `rocscope` command and its recorder.

mod capture;
mod commands;
mod endings;
mod flight_recorder;
mod gpu;
mod inputs;
mod interface;
mod kinds;
mod live;
mod processes;
mod ranks;
mod sets;
mod signals;
mod silence;
mod support;
mod survival;
