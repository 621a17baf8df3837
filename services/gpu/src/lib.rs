//! Agents, code objects, kernel dispatches, copies and allocations.

mod agents;

pub use agents::{Agent, agent_by_gpu_id, agent_by_node, agents};
