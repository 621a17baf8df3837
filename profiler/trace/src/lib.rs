//! The activity model and the outputs made from it.
