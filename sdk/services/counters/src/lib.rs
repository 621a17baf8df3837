//! Hardware counters, for each dispatch or for a whole GPU. `docs/counters.md` explains how.

#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::unreachable,
        clippy::todo,
        clippy::unimplemented,
        clippy::indexing_slicing,
        clippy::string_slice
    )
)]

pub mod catalogs;
pub mod config;
pub mod device;
pub mod dispatch;

mod driver;
mod probe;
pub mod sharing;

pub use probe::HsaGpu;

use rocscope_abi::hsa::*;
use rocscope_sdk_core::{Domain, Operation, RegisteredTable, Runtime, Service};
use std::ffi::{CStr, c_void};

pub static SERVICE: Counters = Counters;

pub struct Counters;

impl Service for Counters {
    fn domains(&self) -> &'static [Domain] {
        &[]
    }

    fn operation_name(&self, _: Domain, _: Operation) -> Option<&'static CStr> {
        None
    }

    fn table_arrived(&self, table: &'static RegisteredTable) {
        if table.runtime == Runtime::Hsa {
            device::hsa_started();
        }
    }
}

/// Adds the counters' packets to a dispatch. Only one way of counting is on at a time.
unsafe extern "C-unwind" fn add_packets(
    dispatch: *const rocscope_queue_work_t,
    added: *mut rocscope_added_packets_t,
    _: *mut c_void,
) {
    // SAFETY: the queue passes both.
    let (work, added) = unsafe { (&*dispatch, &mut *added) };
    let mut add = |before, packets: &[[u64; 8]]| {
        (added.before, added.after) = (before, packets.len() as u32 - before);
        for (place, &words) in added.packets.iter_mut().zip(packets) {
            place.words = words;
        }
    };
    rocscope_sync::contain(|| {
        if let Some(packets) = dispatch::take_packets(work.dispatch_id) {
            add(1, &packets);
        } else if let Some(packet) = device::enable_queue(work) {
            add(1, &[packet]);
        }
    });
}
