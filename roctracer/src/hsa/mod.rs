//! HSA's calls, events and copies, which are traced by wrapping ROCr's tables.

mod calls;
mod copies;
mod event_thread;
mod events;
mod tables;

use rocscope_abi::bridge::HookOrder;
use rocscope_hsa::copy;

use crate::domain::ActivityDomain;
use crate::subscriptions;
pub use event_thread::{await_event_thread, forget_event_thread};
pub use tables::{functions, set_table, started_unseen};

pub fn update() {
    calls::update();
    if let Some(tables) =
        tables::current().filter(|_| subscriptions::is_wanted(ActivityDomain::HsaOps))
    {
        copy::observe::<copies::Copy>(&tables, HookOrder::RoctracerWork);
    }
}
