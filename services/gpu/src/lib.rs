//! Agents, code objects, kernel dispatches, copies and allocations.
