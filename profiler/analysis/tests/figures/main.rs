//! The exact figures of small traces that are written out here.

mod diff;
mod habits;
mod idle;
mod ranks;
mod script;
mod totals;
