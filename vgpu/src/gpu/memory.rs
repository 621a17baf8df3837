//! The GPUs' address space. Every access that a packet asks for is checked against it.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use crate::Errno;

/// An address that the GPU may not touch.
#[derive(Debug)]
pub struct Fault(pub u64);

pub struct Allocation {
    pub address: u64,
    pub bytes: u64,
    /// Where the host has it. It differs from `address` for pinned and imported memory.
    pub host: u64,
}

/// Rows of bytes, in layers.
pub struct Surface {
    pub start: u64,
    pub row_pitch: u64,
    pub layer_pitch: u64,
}

impl Surface {
    /// Where each row starts.
    pub fn rows(self, rows: u64, layers: u64) -> impl Iterator<Item = u64> {
        (0..layers).flat_map(move |z| {
            (0..rows).map(move |y| self.start + y * self.row_pitch + z * self.layer_pitch)
        })
    }
}

/// Allocations by their address.
#[derive(Default)]
pub struct Allocations(BTreeMap<u64, Allocation>);

impl Allocations {
    /// # Safety
    /// From its first use until it is removed, the host's range is mapped and the GPU's to access.
    pub unsafe fn insert(&mut self, allocation: Allocation) -> Result<(), Errno> {
        let address = allocation.address;
        if address == 0 || allocation.bytes == 0 || self.0.contains_key(&address) {
            return Err(libc::EINVAL);
        }
        self.0.insert(address, allocation);
        Ok(())
    }

    pub fn remove(&mut self, address: u64) {
        self.0.remove(&address);
    }

    fn at(&self, address: u64) -> Option<&Allocation> {
        let (_, below) = self.0.range(..=address).next_back()?;
        (address - below.address < below.bytes).then_some(below)
    }
}

#[derive(Default)]
pub struct Memory {
    pub buffers: Allocations,
    /// Of shared buffers. They come first, as ROCr 6.3 reserves their addresses with a buffer.
    pub views: Allocations,
}

impl Memory {
    pub(super) fn allocation_at(&self, address: u64) -> Result<&Allocation, Fault> {
        (self.views.at(address).or_else(|| self.buffers.at(address))).ok_or(Fault(address))
    }

    /// The host's address of a range that lies within one allocation.
    fn locate(&self, address: u64, bytes: u64) -> Result<*mut u8, Fault> {
        let allocation = self.allocation_at(address)?;
        let offset = address - allocation.address;
        if bytes > allocation.bytes - offset {
            return Err(Fault(allocation.address + allocation.bytes));
        }
        Ok((allocation.host + offset) as *mut u8)
    }

    /// How many of `bytes` lie in the allocation at `address`. The rest may be in the next one, as
    /// virtual memory management puts buffers side by side.
    fn contiguous(&self, address: u64, bytes: u64) -> Result<u64, Fault> {
        let allocation = self.allocation_at(address)?;
        Ok(bytes.min(allocation.bytes - (address - allocation.address)))
    }

    fn locate_word<T>(&self, address: u64) -> Result<*mut T, Fault> {
        let word = self.locate(address, size_of::<T>() as u64)?.cast::<T>();
        if word.is_aligned() {
            Ok(word)
        } else {
            Err(Fault(address))
        }
    }

    /// A view of `count` words that needs no lock.
    ///
    /// # Safety
    /// It isn't used after its allocation is removed.
    pub unsafe fn words(&self, address: u64, count: u64) -> Result<&'static [AtomicU64], Fault> {
        self.locate(address, count.saturating_mul(8))?;
        let start = self.locate_word(address)?;
        // SAFETY: the words are aligned and mapped, and the caller's promise.
        Ok(unsafe { std::slice::from_raw_parts(start, count as usize) })
    }

    pub(super) fn atomic32(&self, address: u64) -> Result<&AtomicU32, Fault> {
        // SAFETY: the word is aligned, and mapped for as long as `self` is borrowed.
        Ok(unsafe { AtomicU32::from_ptr(self.locate_word(address)?) })
    }

    pub(super) fn atomic64(&self, address: u64) -> Result<&AtomicU64, Fault> {
        // SAFETY: the word is aligned, and mapped for as long as `self` is borrowed.
        Ok(unsafe { AtomicU64::from_ptr(self.locate_word(address)?) })
    }

    pub(super) fn load32(&self, address: u64) -> Result<u32, Fault> {
        Ok(self.atomic32(address)?.load(Ordering::Acquire))
    }

    pub(super) fn load64(&self, address: u64) -> Result<u64, Fault> {
        Ok(self.atomic64(address)?.load(Ordering::Acquire))
    }

    pub(super) fn store32(&self, address: u64, value: u32) -> Result<(), Fault> {
        self.atomic32(address)
            .map(|word| word.store(value, Ordering::Release))
    }

    pub(super) fn store64(&self, address: u64, value: u64) -> Result<(), Fault> {
        self.atomic64(address)
            .map(|word| word.store(value, Ordering::Release))
    }

    pub(super) fn read_bytes(&self, address: u64, into: &mut [u8]) -> Result<(), Fault> {
        let source = self.locate(address, into.len() as u64)?;
        // SAFETY: the range is mapped, and `into` is ours.
        unsafe { ptr::copy_nonoverlapping(source, into.as_mut_ptr(), into.len()) };
        Ok(())
    }

    pub(super) fn read_words<const N: usize>(&self, address: u64) -> Result<[u64; N], Fault> {
        let source = self.locate(address, size_of::<[u64; N]>() as u64)?;
        // SAFETY: the range is mapped.
        Ok(unsafe { source.cast::<[u64; N]>().read_unaligned() })
    }

    pub(super) fn write_bytes(&self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        let destination = self.locate(address, bytes.len() as u64)?;
        // SAFETY: the range is mapped, and `bytes` are ours.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), destination, bytes.len()) };
        Ok(())
    }

    pub(super) fn write_words<const N: usize>(
        &self,
        address: u64,
        words: [u64; N],
    ) -> Result<(), Fault> {
        let destination = self.locate(address, size_of_val(&words) as u64)?;
        // SAFETY: the range is mapped.
        unsafe { destination.cast::<[u64; N]>().write_unaligned(words) };
        Ok(())
    }

    pub(super) fn copy(&self, source: u64, destination: u64, bytes: u64) -> Result<(), Fault> {
        let mut done = 0;
        while done < bytes {
            let (source, destination) = (source + done, destination + done);
            let step = self.contiguous(source, self.contiguous(destination, bytes - done)?)?;
            let (from, to) = (self.locate(source, step)?, self.locate(destination, step)?);
            // SAFETY: both ranges are mapped.
            unsafe { ptr::copy(from, to, step as usize) };
            done += step;
        }
        Ok(())
    }

    pub(super) fn copy_rectangle(
        &self,
        from: Surface,
        to: Surface,
        [bytes, rows, layers]: [u64; 3],
    ) -> Result<(), Fault> {
        let mut pairs = from.rows(rows, layers).zip(to.rows(rows, layers));
        pairs.try_for_each(|(source, destination)| self.copy(source, destination, bytes))
    }

    pub(super) fn fill(&self, destination: u64, bytes: u64, pattern: &[u8]) -> Result<(), Fault> {
        let mut pattern = pattern.to_vec();
        let mut done = 0;
        while done < bytes && !pattern.is_empty() {
            let step = self.contiguous(destination + done, bytes - done)?;
            self.fill_contiguous(destination + done, step, &pattern)?;
            let phase = step as usize % pattern.len();
            pattern.rotate_left(phase);
            done += step;
        }
        Ok(())
    }

    fn fill_contiguous(&self, destination: u64, bytes: u64, pattern: &[u8]) -> Result<(), Fault> {
        let (to, bytes) = (self.locate(destination, bytes)?, bytes as usize);
        let mut done = pattern.len().min(bytes);
        // SAFETY: the range is mapped. Each step doubles what is filled, up to the range's end.
        unsafe {
            ptr::copy_nonoverlapping(pattern.as_ptr(), to, done);
            while done < bytes {
                let step = done.min(bytes - done);
                ptr::copy_nonoverlapping(to, to.add(done), step);
                done += step;
            }
        }
        Ok(())
    }
}
