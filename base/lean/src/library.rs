//! Opens libraries, for good.

use core::ffi::{CStr, c_int, c_void};
use core::marker::PhantomData;
use core::ptr::{self, NonNull};
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr};

use crate::loader::{self, Obstacle};
use crate::objects::{self, Object};
use crate::text::{self, Path};

/// A library that is initialised and is never closed.
#[derive(Clone, Copy)]
pub struct Library(NonNull<c_void>);

impl Library {
    /// After a failure, [`last_error`] has the reason.
    pub fn open(path: &Path, flags: c_int) -> Option<Self> {
        loader::holding_off_forks(|| Self::open_allowing_forks(path, flags))
    }

    /// For a library that is loaded already, or is one of ours: its constructors would wait for a fork
    /// that is waiting for them.
    pub fn open_allowing_forks(path: &Path, flags: c_int) -> Option<Self> {
        let open = |flags| {
            // SAFETY: `path` is a C string.
            NonNull::new(unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | flags) }).map(Self)
        };
        if loader::obstacle() == Some(Obstacle::HalfChanged) {
            return None;
        }
        if loader::list_lock_is_known_free() || flags & libc::RTLD_NOLOAD != 0 {
            return open(flags);
        }
        // Only a library that has yet to be mapped needs the list's lock.
        open(flags | libc::RTLD_NOLOAD).or_else(|| loader::test_list_lock().then(|| open(flags))?)
    }

    /// The first loaded library that passes `test`. The loader's lock is taken only if there is one.
    pub fn loaded(mut test: impl FnMut(&Object) -> bool) -> Option<Self> {
        let path = objects::find(|object| test(object).then(|| Path::of(&[object.path()])))?;
        Self::open_allowing_forks(&path, libc::RTLD_NOLOAD)
    }

    pub fn defining(symbol: &CStr) -> Option<Self> {
        Self::loaded(|object| object.defines(symbol.to_bytes()))
    }

    pub fn address(self, symbol: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: an open handle and a C string.
        NonNull::new(unsafe { libc::dlsym(self.0.as_ptr(), symbol.as_ptr()) })
    }
}

/// Why the loader last failed. Also clears that, so that the program does not take it for its own.
pub fn last_error() -> text::Text<512> {
    // SAFETY: the message lasts until this thread's next call to the loader.
    let error = unsafe { text::from_c(libc::dlerror()) };
    text::Text::of(&[match loader::obstacle() {
        Some(Obstacle::HalfChanged) => {
            b"this process was forked during another thread's dlopen or dlclose"
        }
        Some(Obstacle::ListLocked) => {
            b"this process was forked while another thread had locked the list of libraries"
        }
        None => error.unwrap_or_default(),
    }])
}

/// The path of `file` in this library's directory.
pub fn beside_this(file: &[u8]) -> Path {
    let absolute = objects::find(|object| {
        let directory = text::split_path(object.path()).0;
        (object.is_this_library() && directory.starts_with(b"/"))
            .then(|| Path::of(&[directory, file]))
    });
    // A relative path may have outlived its working directory, which only the loader remembers.
    absolute.unwrap_or_else(|| Path::of(&[b"$ORIGIN/", file]))
}

/// A function pointer of type `F` that any thread may set or read.
#[repr(transparent)]
pub struct AtomicFn<F> {
    address: AtomicPtr<c_void>,
    signature: PhantomData<F>,
}

impl<F: Copy> AtomicFn<F> {
    pub const fn none() -> Self {
        const { assert!(size_of::<Option<F>>() == size_of::<*mut c_void>()) };
        Self {
            address: AtomicPtr::new(ptr::null_mut()),
            signature: PhantomData,
        }
    }

    #[inline]
    pub fn get(&self) -> Option<F> {
        // SAFETY: the address is null or was stored as an `F`.
        unsafe { core::mem::transmute_copy(&self.address.load(Acquire)) }
    }

    pub fn set(&self, function: Option<F>) {
        // SAFETY: `none` has checked the size.
        self.address
            .store(unsafe { core::mem::transmute_copy(&function) }, Release);
    }

    /// The function, taken the first time from whichever library `find` gives.
    ///
    /// # Safety
    /// `symbol` has the type `F`.
    pub unsafe fn get_or_find(
        &self,
        symbol: &CStr,
        find: impl FnOnce() -> Option<Library>,
    ) -> Option<F> {
        self.get().or_else(|| {
            self.address
                .store(find()?.address(symbol)?.as_ptr(), Release);
            self.get()
        })
    }
}

/// The copy of this library that was loaded first, if that is another one. `stem` starts its name.
pub fn earlier_copy(stem: &[u8]) -> Option<Library> {
    static IS_FIRST: AtomicBool = AtomicBool::new(false);
    if IS_FIRST.load(Acquire) {
        return None;
    }
    let mut passed_this = false;
    let copy = Library::loaded(|object| {
        passed_this |= object.is_this_library();
        !passed_this && object.name().starts_with(stem)
    });
    IS_FIRST.store(copy.is_none(), Release);
    copy
}

/// Defines exported functions that defer to an earlier copy of their library, so that a process with
/// two copies has one state. The library defines `fn leader() -> Option<Library>`.
#[macro_export]
macro_rules! exports_deferring_to_leader {
    ($($(#[$attribute:meta])* fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$attribute])*
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name($($argument: $type),*) $(-> $result)? {
            use $crate::library::AtomicFn;
            static LEADERS: AtomicFn<unsafe extern "C-unwind" fn($($type),*) $(-> $result)?> = AtomicFn::none();
            // SAFETY: the name has one NUL, and the same signature in every copy.
            unsafe {
                let name = concat!(stringify!($name), "\0").as_bytes();
                let name = core::ffi::CStr::from_bytes_with_nul_unchecked(name);
                if let Some(function) = LEADERS.get_or_find(name, leader) {
                    return function($($argument),*);
                }
            }
            $body
        }
    )*};
}
