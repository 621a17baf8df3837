//! A record as it lies in a pool's queue.

use rocscope_abi::roctracer::activity_record_t;

/// A record in a lane. The kernel's name follows it.
#[derive(Clone, Copy)]
pub struct Entry {
    pub record: activity_record_t,
    pub external_id: u64,
    pub has_external_id: bool,
    /// With the terminator, or 0.
    pub name_bytes: u32,
}

/// The entries in a run of a lane, each with its kernel's name.
///
/// # Safety
/// `run` comes from a pool's queue, and outlives the result.
pub unsafe fn entries<'a>(run: *mut [u8]) -> impl Iterator<Item = (Entry, &'a [u8])> {
    let (start, mut offset) = (run.cast::<u8>(), 0);
    std::iter::from_fn(move || {
        // SAFETY: a run holds whole entries, aligned, each followed by its name.
        (offset < run.len()).then(|| unsafe {
            let entry = start.add(offset).cast::<Entry>().read();
            offset += size_of::<Entry>();
            let name = std::slice::from_raw_parts(start.add(offset), entry.name_bytes as usize);
            offset += name
                .len()
                .next_multiple_of(rocscope_sync::queue::RECORD_ALIGN);
            (entry, name)
        })
    })
}
