//! GPU instructions as text, by AMD's code object manager, which is loaded when it is first needed.

#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::unreachable,
        clippy::todo,
        clippy::unimplemented,
        clippy::indexing_slicing,
        clippy::string_slice
    )
)]

mod library;

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

pub use library::{FILE_STEM, prefer};
use library::{Functions, Handle, SUCCESS};

const EXECUTABLE: u32 = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DecodedInstruction {
    /// As `llvm-objdump` prints it.
    pub text: String,
    pub size: u64,
}

/// For one code object.
pub struct Disassembler {
    call: &'static Functions,
    image: Vec<u8>,
    data: Handle,
    info: Handle,
}

/// What the library's callbacks get while it decodes one instruction.
struct Decoding<'a> {
    address: u64,
    /// From that address to the end of its segment.
    bytes: &'a [u8],
    text: String,
}

impl Disassembler {
    /// `image` is an ELF file. The error is a sentence for the user.
    pub fn new(image: Vec<u8>) -> Result<Self, String> {
        let call = library::functions()?;
        let mut new = Self {
            call,
            image,
            data: 0,
            info: 0,
        };
        let mut name = [0; 256];
        let mut room = name.len();
        // SAFETY: each pointer has the room that is stated, and the name ends in a zero byte.
        let is_ready = unsafe {
            (call.create_data)(EXECUTABLE, &mut new.data) == SUCCESS
                && (call.set_data)(new.data, new.image.len(), new.image.as_ptr()) == SUCCESS
                && (call.isa_name)(new.data, &mut room, ptr::null_mut()) == SUCCESS
                && room < name.len()
                && (call.isa_name)(new.data, &mut room, name.as_mut_ptr()) == SUCCESS
                && (call.create_info)(name.as_ptr(), read, keep_text, ignore, &mut new.info)
                    == SUCCESS
        };
        is_ready.then_some(new).ok_or_else(|| {
            "this machine's comgr doesn't know the code object's GPU or version".into()
        })
    }

    /// The instruction at an address of the ELF file.
    pub fn instruction(&mut self, address: u64) -> Option<DecodedInstruction> {
        let (mut offset, mut length, mut is_zeros, mut size) = (0, 0, false, 0);
        // SAFETY: the handle is live, and the results have their types.
        let status = unsafe {
            (self.call.map_address)(self.data, address, &mut offset, &mut length, &mut is_zeros)
        };
        (status == SUCCESS && !is_zeros).then_some(())?;
        let mut decoding = Decoding {
            address,
            bytes: self.image.get(offset as usize..)?.get(..length as usize)?,
            text: String::new(),
        };
        // SAFETY: the handle is live, and its callbacks take a `Decoding`.
        let status = unsafe {
            (self.call.disassemble)(self.info, address, (&raw mut decoding).cast(), &mut size)
        };
        let text = decoding.text;
        (status == SUCCESS).then_some(DecodedInstruction { text, size })
    }
}

impl Drop for Disassembler {
    fn drop(&mut self) {
        // SAFETY: the handles are ours, and the library refuses 0.
        unsafe {
            (self.call.destroy_info)(self.info);
            (self.call.release_data)(self.data);
        }
    }
}

unsafe extern "C" fn read(from: u64, to: *mut u8, room: u64, decoding: *mut c_void) -> u64 {
    // SAFETY: `instruction` passed it.
    let decoding = unsafe { &*decoding.cast::<Decoding>() };
    let rest = (decoding.bytes).get(from.wrapping_sub(decoding.address) as usize..);
    let rest = rest.unwrap_or_default();
    let count = rest.len().min(room as usize);
    // SAFETY: the library has that much room.
    unsafe { ptr::copy_nonoverlapping(rest.as_ptr(), to, count) };
    count as u64
}

unsafe extern "C" fn keep_text(text: *const c_char, decoding: *mut c_void) {
    // SAFETY: the library gives a C string, and what `instruction` passed.
    let (text, decoding) = unsafe { (CStr::from_ptr(text), &mut *decoding.cast::<Decoding>()) };
    decoding.text = text.to_string_lossy().trim().into();
}

extern "C" fn ignore(_branch_target: u64, _: *mut c_void) {}
