//! Finding the library and its functions.

use std::ffi::{CString, c_char, c_void};
use std::mem::transmute;
use std::sync::OnceLock;

use rocscope_lean::library::{self, Library};
use rocscope_lean::text::Path;
use rocscope_sync::env;

/// How the name of its file begins.
pub const FILE_STEM: &str = "libamd_comgr";
const VERSIONS: [&[u8]; 2] = [b".so.3", b".so.2"];

pub const SUCCESS: u32 = 0;

pub type Handle = u64;
type Data = *mut c_void;
type Read = unsafe extern "C" fn(u64, *mut u8, u64, Data) -> u64;
type OnText = unsafe extern "C" fn(*const c_char, Data);
type OnTarget = extern "C" fn(u64, Data);

macro_rules! functions {
    ($($name:ident: $symbol:literal ($($argument:ty),*);)*) => {
        pub struct Functions {
            $(pub $name: unsafe extern "C" fn($($argument),*) -> u32,)*
        }

        impl Functions {
            fn find(library: Library) -> Option<Self> {
                // SAFETY: each symbol has the type that `amd_comgr.h` gives it.
                Some(unsafe { Self {
                    $($name: transmute::<Data, unsafe extern "C" fn($($argument),*) -> u32>(
                        library.address($symbol)?.as_ptr()
                    ),)*
                } })
            }
        }
    };
}

functions! {
    create_data: c"amd_comgr_create_data" (u32, *mut Handle);
    set_data: c"amd_comgr_set_data" (Handle, usize, *const u8);
    release_data: c"amd_comgr_release_data" (Handle);
    isa_name: c"amd_comgr_get_data_isa_name" (Handle, *mut usize, *mut c_char);
    map_address: c"amd_comgr_map_elf_virtual_address_to_code_object_offset" (Handle, u64, *mut u64, *mut u64, *mut bool);
    create_info: c"amd_comgr_create_disassembly_info" (*const c_char, Read, OnText, OnTarget, *mut Handle);
    destroy_info: c"amd_comgr_destroy_disassembly_info" (Handle);
    disassemble: c"amd_comgr_disassemble_instruction" (Handle, u64, Data, *mut u64);
}

static FOUND: OnceLock<Functions> = OnceLock::new();

fn open(path: &[&[u8]]) -> Option<Functions> {
    Functions::find(Library::open(&Path::of(path), libc::RTLD_LOCAL)?)
}

/// Uses the library at `path`, unless it can't be loaded or another is in use already.
pub fn prefer(path: &[u8]) {
    if let Some(found) = FOUND.get().is_none().then(|| open(&[path])).flatten() {
        FOUND.get_or_init(|| found);
    }
}

pub fn functions() -> Result<&'static Functions, String> {
    if let Some(found) = FOUND.get() {
        return Ok(found);
    }
    let (stem, rocm) = (FILE_STEM.as_bytes(), env::var(c"ROCM_PATH"));
    let rocm = rocm.map_or(b"/opt/rocm".into(), CString::into_bytes);
    let installed = || {
        let folders: [[&[u8]; 2]; 2] = [[b"", b""], [&rocm, b"/lib/"]];
        let in_folder = |[root, lib]: [&[u8]; 2]| {
            VERSIONS
                .iter()
                .find_map(|version| open(&[root, lib, stem, version]))
        };
        folders.into_iter().find_map(in_folder)
    };
    // Outside the cell, since a library's constructor may hold the loader's lock and come here.
    let loaded = Library::loaded(|object| object.name().starts_with(stem));
    let found = loaded.and_then(Functions::find).or_else(installed);
    let found = found.ok_or_else(|| {
        library::last_error();
        format!("ROCm's {FILE_STEM} is not found; install it, or add its folder to LD_LIBRARY_PATH")
    })?;
    Ok(FOUND.get_or_init(|| found))
}
