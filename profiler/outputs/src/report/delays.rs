//! The histogram of launch delays.

use std::collections::BTreeMap;

use rocscope_model::Activity;

use crate::support::text::{array, put};

/// For the delays that share their five leading bits: the longest, and how many.
#[derive(Default)]
pub struct Delays(BTreeMap<u64, [u64; 2]>);

impl Delays {
    #[inline]
    pub fn add(&mut self, activity: &Activity) {
        if let Some(delay) = activity.launch_delay() {
            let coarseness = delay.max(1).ilog2().saturating_sub(4);
            let [longest, count] = self.0.entry(delay >> coarseness << coarseness).or_default();
            (*longest, *count) = (delay.max(*longest), *count + 1);
        }
    }

    pub fn put(&self, out: &mut Vec<u8>) {
        let bins = array(self.0.values().copied().map(array));
        put!(out, ",\n[\"delays\",", bins, "]");
    }
}
