//! Clients that run against an installed prefix.
