//! The flame graph's data: a process's GPU time by launching stack and name.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use rocscope_model::{Activity, Detail, Process, Sorter};

use super::texts::Texts;
use crate::support::text::{Commas, put};

/// Further pairs of a stack and a name are counted together.
const MAX_PAIRS: usize = 1 << 16;

pub struct Flame<'a> {
    process: &'a Process<'a>,
    /// Work may have only the id of the call that has the stack, and comes before or after that call.
    /// A row is that id, 0 for a call or else the work's name plus 1, the stack's key, and the duration.
    rows: Sorter<4>,
}

impl<'a> Flame<'a> {
    pub fn new(process: &'a Process<'a>, scratch_folder: PathBuf) -> Self {
        let rows = Sorter::new(scratch_folder);
        Self { process, rows }
    }

    #[inline]
    pub fn add(&mut self, out: &mut Vec<u8>, texts: &mut Texts, it: &Activity) -> io::Result<()> {
        if self.process.tables.stacks.is_empty() {
            Ok(())
        } else if it.work().is_some() && it.is_finished() {
            let name = texts.name(out, it.name);
            self.rows
                .push([it.origin(), name + 1, it.stack, it.duration()])
        } else if matches!(it.detail, Detail::Call(_)) && it.stack != 0 && it.correlation != 0 {
            self.rows.push([it.correlation, 0, it.stack, 0])
        } else {
            Ok(())
        }
    }

    pub fn put(self, out: &mut Vec<u8>, texts: &mut Texts) -> io::Result<()> {
        let (mut totals, mut call) = (BTreeMap::<_, [u64; 2]>::new(), (0, 0));
        self.rows.drain(|[id, name, key, duration]| {
            let Some(name) = name.checked_sub(1) else {
                call = (id, key);
                return Ok(());
            };
            let key = if key == 0 && call.0 == id {
                call.1
            } else {
                key
            };
            let mut pair = [texts.stack(out, self.process, key), name];
            if totals.len() >= MAX_PAIRS && !totals.contains_key(&pair) {
                pair = [0, texts.name(out, "(other stacks)")];
            }
            let [count, total] = totals.entry(pair).or_default();
            (*count, *total) = (*count + 1, total.saturating_add(duration));
            Ok(())
        })?;
        for (pair, sums) in totals {
            put!(out, ",\n[\"flame\",", Commas(pair), ",", Commas(sums), "]");
        }
        Ok(())
    }
}
