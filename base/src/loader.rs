//! What the dynamic loader knows. Every function here may take the loader's lock, so call none
//! while holding a lock of ours.

use std::ffi::{CStr, CString, c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

pub type Symbol = NonNull<c_void>;

/// An open shared object; closed again on drop.
pub struct Library(NonNull<c_void>);

// SAFETY: the loader's handles may be used from any thread.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

/// Takes the loader's error, which the program's next `dlerror` would otherwise find.
fn take_error() -> Option<CString> {
    // SAFETY: `dlerror` gives NULL, or a C string that lasts until the next call.
    unsafe { NonNull::new(libc::dlerror()).map(|text| CStr::from_ptr(text.as_ptr()).to_owned()) }
}

fn found(address: *mut c_void) -> Option<NonNull<c_void>> {
    NonNull::new(address).or_else(|| take_error().and(None))
}

impl Library {
    /// Loads a library for good, running its constructors. The error is the loader's message.
    pub fn load(name: &CStr) -> Result<Self, CString> {
        // SAFETY: the name is a C string.
        let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NODELETE) };
        NonNull::new(handle)
            .map(Self)
            .ok_or_else(|| take_error().unwrap_or_default())
    }

    /// A library that is in the process already, by path or SONAME.
    pub fn find(name: &CStr) -> Option<Self> {
        // SAFETY: the name is a C string.
        found(unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }).map(Self)
    }

    /// Looks in this library, then in those that it links.
    pub fn symbol(&self, name: &CStr) -> Option<Symbol> {
        // SAFETY: the handle is open and the name is a C string.
        found(unsafe { libc::dlsym(self.0.as_ptr(), name.as_ptr()) })
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and is closed once.
        unsafe { libc::dlclose(self.0.as_ptr()) };
    }
}

/// Looks in the program and the libraries whose symbols are global.
pub fn global_symbol(name: &CStr) -> Option<Symbol> {
    // SAFETY: the name is a C string.
    found(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) })
}

/// The path of the program or library that holds `address`.
pub fn path_of(address: usize) -> Option<CString> {
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` doesn't read through the address, and leaves NULL or a C string as the name.
    unsafe {
        libc::dladdr(address as *const c_void, info.as_mut_ptr());
        let name = info.assume_init().dli_fname;
        (!name.is_null()).then(|| CStr::from_ptr(name).to_owned())
    }
}

/// Keeps the library that holds `address` mapped, whoever closes it.
pub fn pin(address: usize) {
    std::mem::forget(path_of(address).and_then(|path| Library::find(&path)));
}

/// Shows `visit` each loaded object, the program first, until it returns `false`.
pub fn for_each_object<F: FnMut(&libc::dl_phdr_info) -> bool>(mut visit: F) {
    unsafe extern "C" fn step<F: FnMut(&libc::dl_phdr_info) -> bool>(
        object: *mut libc::dl_phdr_info,
        _size: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid object, and the closure that it was given.
        (!unsafe { (*visit.cast::<F>())(&*object) }).into()
    }
    // SAFETY: the closure outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(step::<F>), (&raw mut visit).cast()) };
}

/// The paths of the loaded libraries, in the order of loading.
pub fn library_paths() -> Vec<CString> {
    let mut paths = Vec::new();
    for_each_object(|object| {
        // SAFETY: the loader's names are C strings. The program's is empty.
        let name = unsafe { CStr::from_ptr(object.dlpi_name) };
        paths.extend((!name.is_empty()).then(|| name.to_owned()));
        true
    });
    paths
}

/// A number that grows whenever a library is loaded.
pub fn load_count() -> u64 {
    let mut count = 0;
    for_each_object(|object| {
        count = object.dlpi_adds;
        false
    });
    count
}
