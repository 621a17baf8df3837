//! Agents, code objects, dispatches, copies and allocations, against the virtual GPU's own log.

mod command;
mod hip;
mod hsa;
mod trace;
mod transparency;
