//! Numbers the kernels, and describes each before its first dispatch.

use std::collections::BTreeMap;

use rocscope_format::KernelSymbol;
use rocscope_recorder_core::output::Output;

use super::record::RawRecord;
use crate::layout::*;

const RECENT: usize = 1021;

/// Its name, registers and static shared memory: compilers such as Triton give many kernels one name.
type Key = (Box<[u8]>, u16, u32);

pub struct Kernels {
    /// A kernel's id is its index plus 1.
    all: Vec<Key>,
    indices: BTreeMap<Key, usize>,
    /// Indices by the address of the name, which CUPTI shares among a kernel's records.
    recent: Vec<usize>,
}

impl Default for Kernels {
    fn default() -> Self {
        Self {
            all: Vec::new(),
            indices: BTreeMap::new(),
            recent: vec![0; RECENT],
        }
    }
}

impl Kernels {
    #[inline]
    pub fn id(&mut self, record: RawRecord, output: &Output) -> u64 {
        let (name, shared) = (record.name(), record.u32(KERNEL_STATIC_SHARED));
        let registers = u16::from_ne_bytes(record.bytes(KERNEL_REGISTERS));
        let place = name.as_ptr().addr() % RECENT;
        let is_it = |it: &Key| (&*it.0, it.1, it.2) == (name, registers, shared);
        let recent = self.recent.get(place).copied();
        let index = match recent.filter(|&index| self.all.get(index).is_some_and(is_it)) {
            Some(index) => index,
            None => self.find_or_describe((name.into(), registers, shared), output),
        };
        if let Some(recent) = self.recent.get_mut(place) {
            *recent = index;
        }
        index as u64 + 1
    }

    #[cold]
    fn find_or_describe(&mut self, key: Key, output: &Output) -> usize {
        *self.indices.entry(key).or_insert_with_key(|key| {
            self.all.push(key.clone());
            output.describe(&KernelSymbol {
                id: self.all.len() as u64,
                name: &key.0,
                arch_vgpr_count: key.1.into(),
                group_segment_size: key.2,
                ..KernelSymbol::default()
            });
            self.all.len() - 1
        })
    }
}
