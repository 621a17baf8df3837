//! The libraries that may register, and the check of secure mode.

use core::ffi::CStr;

use rocscope_lean::objects;

pub struct Known {
    pub name: &'static CStr,
    /// What its SONAME may be, up to `.so`.
    stems: &'static [&'static [u8]],
}

/// The order is part of the ABI: identifiers are made from it.
pub static KNOWN: [Known; 10] = [
    known(c"hsa", &[b"libhsa-runtime64"]),
    known(c"hip", &[b"libamdhip64"]),
    known(c"roctx", &[b"libroctx64", b"librocprofiler-sdk-roctx"]),
    known(c"hip_compiler", &[b"libamdhip64"]),
    known(c"rccl", &[b"librccl"]),
    known(c"rocdecode", &[b"librocdecode"]),
    known(c"rocjpeg", &[b"librocjpeg"]),
    known(c"rocattach", &[b"librocprofiler-sdk-attach"]),
    known(c"hipFile", &[b"libhipfile"]),
    known(c"rocshmem", &[b"librocshmem"]),
];

const fn known(name: &'static CStr, stems: &'static [&'static [u8]]) -> Known {
    Known { name, stems }
}

impl Known {
    /// Whether `address` lies in a library of this kind, whatever its version.
    pub fn holds(&self, address: usize) -> bool {
        objects::any(|object| {
            object.contains(address)
                && self
                    .stems
                    .iter()
                    .any(|stem| is_version_of(stem, object.name()))
        })
    }
}

fn is_version_of(stem: &[u8], name: &[u8]) -> bool {
    let version = name
        .strip_prefix(stem)
        .and_then(|rest| rest.strip_prefix(b".so"));
    version.is_some_and(|version| {
        version
            .iter()
            .all(|byte| matches!(byte, b'.' | b'0'..=b'9'))
    })
}
