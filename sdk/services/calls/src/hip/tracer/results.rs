//! The results of calls, which HIP doesn't pass to its tracer.
//!
//! HIP keeps the result of a thread's latest call in a thread-local word. From HIP 7 on, the one
//! function that reads that word also clears it, and nothing can put `hipErrorNotReady` back. So the
//! word is found by watching what three calls do to HIP's thread-local storage, and read in place.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::{mem, ptr, slice};

use rocscope_abi::functions::hip_work::RESULT_UNKNOWN;
use rocscope_abi::functions::{TableId, Target, hip_runtime};

use super::library::HipLibrary;

/// How a function's result can be learnt.
#[derive(Clone, Copy)]
pub enum ResultSource {
    /// The function leaves it in the word of the latest result, though not on every path.
    Stored,
    /// The same, on every path, and the function reads the word first.
    Peeked,
    /// The function takes it out of that word.
    TakenFromLatest,
    /// The function takes it out of the word of the last error.
    TakenFromLastError,
}

impl ResultSource {
    pub fn of(target: Target) -> Self {
        match (target.table, target.id.into()) {
            (TableId::HipRuntime, hip_runtime::hipPeekAtLastError) => Self::Peeked,
            (TableId::HipRuntime, hip_runtime::hipExtGetLastError) => Self::TakenFromLatest,
            (TableId::HipRuntime, hip_runtime::hipGetLastError) => Self::TakenFromLastError,
            _ => Self::Stored,
        }
    }
}

/// The functions that [`ErrorWords::find`] calls.
pub const PROBES: [u32; 2] = [
    hip_runtime::hipDeviceGetAttribute,
    hip_runtime::hipExtGetLastError,
];

/// The ELF ABI's `tls_index`.
#[derive(Clone, Copy)]
#[repr(C)]
struct ThreadLocal {
    module: usize,
    offset: usize,
}

unsafe extern "C" {
    fn __tls_get_addr(variable: &ThreadLocal) -> *mut c_void;
}

impl ThreadLocal {
    #[inline(always)]
    fn of_this_thread(&self) -> &'static Cell<u32> {
        // SAFETY: this is an aligned word in the storage of a library that stays loaded. Only its
        // thread uses it, and a `Cell` can't leave that.
        unsafe { &*__tls_get_addr(self).cast() }
    }
}

/// Where HIP keeps a thread's errors. Before HIP 6.4 the two are one word.
pub struct ErrorWords {
    latest: ThreadLocal,
    last_error: ThreadLocal,
}

impl ErrorWords {
    /// Calls HIP, and leaves the thread's errors as they were. `None` if no word follows the results.
    #[cold]
    pub fn find(hip: &HipLibrary) -> Option<Self> {
        let (module, size) = storage_of(hip.some_address)?;
        let (get_attribute, take_latest) = hip.get_attribute.zip(hip.take_latest_result)?;
        let offsets = (0..size / size_of::<u32>()).map(|index| index * size_of::<u32>());
        let words = offsets.map(|offset| ThreadLocal { module, offset });
        let mut words: Vec<_> = words
            .map(|word| (word, word.of_this_thread().get()))
            .collect();

        // Two different failures: no place for the answer, and no such device.
        for answer in [None, Some(&mut 0)] {
            let result = get_attribute(answer, 0, -1);
            words.retain(|(word, _)| result != 0 && word.of_this_thread().get() == result);
        }
        take_latest();
        let first = |cleared: bool| {
            let mut chosen = words
                .iter()
                .filter(|(word, _)| (word.of_this_thread().get() == 0) == cleared);
            chosen.next().or(words.first()).map(|&(word, _)| word)
        };
        let found = first(true).zip(first(false));
        for (word, before) in &words {
            word.of_this_thread().set(*before);
        }
        found.map(|(latest, last_error)| Self { latest, last_error })
    }

    pub fn of_this_thread(&self) -> ThreadErrors {
        ThreadErrors {
            latest: self.latest.of_this_thread(),
            last_error: self.last_error.of_this_thread(),
        }
    }
}

/// One thread's [`ErrorWords`], which are slow to find.
#[derive(Clone, Copy)]
pub struct ThreadErrors {
    latest: &'static Cell<u32>,
    last_error: &'static Cell<u32>,
}

impl ThreadErrors {
    /// For a call that HIP is about to begin on this thread.
    #[inline(always)]
    pub fn watch(self, source: ResultSource) -> ResultWatch {
        let word = match source {
            ResultSource::TakenFromLastError => self.last_error,
            _ => self.latest,
        };
        let before = word.get();
        // Else a path that stores nothing would seem to return what the call before it did.
        if let ResultSource::Stored = source {
            word.set(RESULT_UNKNOWN);
        }
        ResultWatch {
            word,
            before,
            source,
        }
    }
}

pub struct ResultWatch {
    word: &'static Cell<u32>,
    before: u32,
    source: ResultSource,
}

impl ResultWatch {
    /// The result of the call, which has ended. The word then holds what it would without a tracer.
    #[inline(always)]
    pub fn finish(self) -> u32 {
        match (self.source, self.word.get()) {
            (ResultSource::Stored, RESULT_UNKNOWN) => self.word.replace(self.before),
            (ResultSource::TakenFromLatest | ResultSource::TakenFromLastError, 0) => self.before,
            (_, stored) => stored,
        }
    }
}

/// The module id and the size of the thread-local storage of the library that holds `address`.
fn storage_of(address: usize) -> Option<(usize, usize)> {
    const OPEN_AGAIN: c_int = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
    let mut module = 0usize;
    // SAFETY: the loader fills `library` and `module`. A library is mapped from its first byte, which
    // puts its ELF header and program headers at its base.
    let segments = unsafe {
        let mut library: libc::Dl_info = mem::zeroed();
        (libc::dladdr(ptr::without_provenance(address), &raw mut library) != 0).then_some(())?;
        let handle = ptr::NonNull::new(libc::dlopen(library.dli_fname, OPEN_AGAIN))?;
        libc::dlinfo(
            handle.as_ptr(),
            libc::RTLD_DI_TLS_MODID,
            (&raw mut module).cast(),
        );
        let header = &*library.dli_fbase.cast::<libc::Elf64_Ehdr>();
        let first = library.dli_fbase.byte_add(header.e_phoff as usize);
        slice::from_raw_parts(first.cast::<libc::Elf64_Phdr>(), header.e_phnum.into())
    };
    let storage = segments
        .iter()
        .find(|segment| segment.p_type == libc::PT_TLS)?;
    (module != 0).then_some((module, storage.p_memsz as usize))
}
