//! The marker implementation shared by both roctx libraries.
