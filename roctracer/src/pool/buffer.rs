//! The tool's side of a pool: its memory and its callback.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;

use rocscope_abi::roctracer::*;
use rocscope_lean::objects;

use super::entry::Entry;

const RECORD: usize = size_of::<activity_record_t>();

/// Two halves that alternate, as AMD's do, so a tool can still read what it was given last.
#[derive(Clone, Copy)]
pub struct Buffer {
    properties: roctracer_properties_t,
    memory: *mut u8,
    half: usize,
    /// Of the half to fill next.
    offset: usize,
    argument_is_on_a_stack: bool,
}

// SAFETY: tools expect their callback, with its argument, on a thread of the library's.
unsafe impl Send for Buffer {}

impl Buffer {
    pub fn allocate(properties: &roctracer_properties_t) -> Option<Self> {
        // A record and that of its external id always go together.
        let half = properties.buffer_size.max(2 * RECORD);
        let (bytes, mut memory) = (half.checked_mul(2)?, ptr::null_mut());
        // SAFETY: the allocator is the tool's own.
        unsafe {
            match properties.alloc_fun {
                Some(allocate) => allocate(&mut memory, bytes, properties.alloc_arg),
                None => memory = libc::malloc(bytes).cast(),
            }
        }
        (!memory.is_null()).then(|| Self {
            properties: *properties,
            memory,
            half: half - half % align_of::<activity_record_t>(),
            offset: 0,
            argument_is_on_a_stack: is_on_this_stack(properties.buffer_callback_arg),
        })
    }

    pub fn free(mut self) {
        // SAFETY: the memory goes back to where it came from.
        unsafe {
            match self.properties.alloc_fun {
                Some(allocate) => allocate(&mut self.memory, 0, self.properties.alloc_arg),
                None => libc::free(self.memory.cast()),
            }
        }
    }

    pub fn size(&self) -> usize {
        self.half
    }

    /// False if the callback was unloaded or belongs to an interpreter, or its argument was a local.
    pub fn outlives_main(&self) -> bool {
        let is_loaded = |callback| objects::any(|object| object.contains(callback as usize));
        !self.argument_is_on_a_stack && self.properties.buffer_callback_fun.is_none_or(is_loaded)
    }

    /// Records fill a half from its start, and kernel names from its end.
    pub fn deliver<'a>(&mut self, entries: impl Iterator<Item = (Entry, &'a [u8])>) {
        let (mut records_end, mut names_start) = (0, self.half);
        for (entry, name) in entries {
            let Entry {
                mut record,
                external_id,
                has_external_id,
                ..
            } = entry;
            let bytes = RECORD * (1 + usize::from(has_external_id));
            // A name too long for the buffer stays in its lane, where it lasts through the callback.
            let copied = if bytes + name.len() <= self.half {
                name
            } else {
                &[]
            };
            if records_end + bytes + copied.len() > names_start {
                self.hand_over(records_end);
                (records_end, names_start) = (0, self.half);
            }
            // SAFETY: there is room between the records and the names.
            unsafe {
                let start = self.memory.add(self.offset);
                names_start -= copied.len();
                start
                    .add(names_start)
                    .copy_from(copied.as_ptr(), copied.len());
                if !name.is_empty() {
                    let place = if copied.is_empty() {
                        name.as_ptr()
                    } else {
                        start.add(names_start)
                    };
                    record.detail.kernel_name = place.cast();
                }
                let external =
                    has_external_id.then(|| external_record(record.correlation_id, external_id));
                for record in external.into_iter().chain([record]) {
                    start
                        .add(records_end)
                        .cast::<activity_record_t>()
                        .write_unaligned(record);
                    records_end += RECORD;
                }
            }
        }
        self.hand_over(records_end);
    }

    fn hand_over(&mut self, bytes: usize) {
        if bytes > 0
            && let Some(callback) = self.properties.buffer_callback_fun
        {
            // SAFETY: the tool's own callback, with whole records.
            unsafe {
                let start = self.memory.add(self.offset);
                callback(start, start.add(bytes), self.properties.buffer_callback_arg);
            }
            self.offset = self.half - self.offset;
        }
    }
}

fn external_record(correlation_id: u64, external_id: u64) -> activity_record_t {
    let mut record = activity_record_t {
        domain: ACTIVITY_DOMAIN_EXT_API,
        op: ACTIVITY_EXT_OP_EXTERN_ID,
        correlation_id,
        ..Default::default()
    };
    record.source.external_id = external_id;
    record
}

fn is_on_this_stack(address: *mut c_void) -> bool {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), ptr::null_mut(), 0);
    // SAFETY: the attributes are read only if they were filled.
    unsafe {
        if !address.is_null()
            && libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0
        {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    // With no limit on its size, the main thread's stack is said to reach down to the heap.
    let in_use = &raw const size as usize..start as usize + size;
    in_use.contains(&(address as usize))
}
