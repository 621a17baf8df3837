//! The code objects that are loaded now, kept so that a recording which begins later can name their
//! kernels.

use std::collections::BTreeMap;

use rocscope_format::{CodeObject, CodeObjectImage, Encode, KernelSymbol, Record, Tagged};
use rocscope_session::Plan;
use rocscope_sync::{Lock, memory};

use crate::store::Metadata;
use crate::sys::{Errno, OwnMemory, Pages};

const IMAGE_PIECE: usize = 1 << 20;

/// Objects sort before kernels, which is the order in which a reader needs them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Object(u64),
    Kernel(u64),
    /// With its kernel, of which it has one on each GPU.
    HostFunction(u64, u64),
}

static LOADED: Lock<BTreeMap<Key, Vec<u8>>> = Lock::new(BTreeMap::new());

pub fn insert(key: Key, record: &Record) -> Result<(), Errno> {
    if memory::is_short() {
        return Err(Errno::NO_MEMORY);
    }
    let record = record.to_vec();
    LOADED.lock().insert(key, record);
    Ok(())
}

pub fn remove(key: Key) {
    LOADED.lock().remove(&key);
}

fn decode(record: &[u8]) -> Option<Record<'_>> {
    Tagged::of(record)?.decode()
}

/// Mangled, or empty if it is not known.
pub fn kernel_name(kernel: u64) -> Vec<u8> {
    match (LOADED.lock().get(&Key::Kernel(kernel))).and_then(|record| decode(record)) {
        Some(Record::KernelSymbol(symbol)) => symbol.name.into(),
        _ => Vec::new(),
    }
}

/// Whether the parts of `pattern` between `::` are all in the kernel's mangled name, in order.
pub fn kernel_matches(kernel: u64, pattern: &[u8]) -> bool {
    let loaded = LOADED.lock();
    let symbol = loaded
        .get(&Key::Kernel(kernel))
        .and_then(|record| decode(record));
    let Some(Record::KernelSymbol(KernelSymbol { mut name, .. })) = symbol else {
        return false;
    };
    pattern
        .split(|&byte| byte == b':')
        .filter(|part| !part.is_empty())
        .all(|part| {
            let found = name.windows(part.len()).position(|window| window == part);
            found
                .and_then(|at| name.split_off(..at + part.len()))
                .is_some()
        })
}

pub fn write_all(out: &mut Metadata, plan: &Plan) -> Result<(), Errno> {
    LOADED
        .lock()
        .values()
        .filter_map(|record| decode(record))
        .try_for_each(|record| write(out, &record, plan))
}

pub fn write(out: &mut Metadata, record: &Record, plan: &Plan) -> Result<(), Errno> {
    out.write(record)?;
    match record {
        Record::CodeObject(object) if plan.keeps_code() => write_image(out, object),
        _ => Ok(()),
    }
}

/// The program may have freed the image since loading it, so the kernel reads it for us.
fn write_image(out: &mut Metadata, object: &CodeObject) -> Result<(), Errno> {
    let (memory, mut buffer) = (OwnMemory::open()?, Pages::new(IMAGE_PIECE)?);
    for offset in (0..object.memory_size).step_by(IMAGE_PIECE) {
        let bytes = buffer
            .split_at_mut(IMAGE_PIECE.min((object.memory_size - offset) as usize))
            .0;
        if memory.read(bytes, object.memory_base + offset).is_err()
            || offset == 0 && !bytes.starts_with(b"\x7fELF")
        {
            break;
        }
        out.write(&CodeObjectImage {
            code_object: object.id,
            offset,
            bytes,
        })?;
    }
    Ok(())
}
