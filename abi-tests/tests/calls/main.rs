//! Tracing of API calls, as a tool sees it.

mod correlation;
mod graph_lifetime;
mod hip;
mod hip_late;
mod hsa;
mod libraries;
mod lists;
mod rccl;
mod recorder;
mod table;
mod trace;
mod work;
