//! Tools, contexts, correlation and delivery.
