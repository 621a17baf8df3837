//! The OTF2 library, version 3, loaded when it is first needed.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{NonNull, null_mut};
use std::sync::LazyLock;

use libloading::Library;
use rocscope_model::{clip, text};

/// Debian's name for it, and its authors'.
const SONAMES: [&str; 2] = ["libopen-trace-format2.so.10", "libotf2.so.10"];

pub const UNDEFINED: u32 = u32::MAX;
const FILE_MODE_WRITE: u8 = 0;
const SUBSTRATE_POSIX: u8 = 1;
const COMPRESSION_NONE: u8 = 1;
const FLUSH: u8 = 1;
pub const TYPE_NUMBER: u8 = 4;
pub const TYPE_STRING: u8 = 11;
/// The smallest that it allows. It clears one for each location.
const CHUNK_BYTES: u64 = 256 << 10;
/// A definition must fit in a chunk.
const MAX_STRING: usize = 64 << 10;

type Handle = *mut c_void;

#[repr(C)]
struct FlushCallbacks {
    before: extern "C" fn(Handle, u8, u64, Handle, bool) -> u8,
    after: Option<extern "C" fn()>,
}

extern "C" fn always_flush(_: Handle, _: u8, _: u64, _: Handle, _: bool) -> u8 {
    FLUSH
}

static FLUSH_CALLBACKS: FlushCallbacks = FlushCallbacks {
    before: always_flush,
    after: None,
};

thread_local! {
    /// The library reports a failed write only to its error callback, and returns success.
    static FIRST_ERROR: Cell<c_int> = const { Cell::new(0) };
}

type ErrorCallback = extern "C" fn(Handle, Handle, u64, Handle, c_int, Handle, Handle) -> c_int;

extern "C" fn note_error(
    _: Handle,
    _: Handle,
    _: u64,
    _: Handle,
    status: c_int,
    _: Handle,
    _: Handle,
) -> c_int {
    // Warnings are negative.
    if FIRST_ERROR.get() == 0 && status > 0 {
        FIRST_ERROR.set(status);
    }
    status
}

macro_rules! functions {
    ($($field:ident = $name:literal ($($argument:ty),*) -> $result:ty;)*) => {
        struct Functions {
            $($field: unsafe extern "C" fn($($argument),*) -> $result,)*
            _library: Library,
        }

        impl Functions {
            fn load() -> Option<Self> {
                // SAFETY: the signatures are those of OTF2 3, which the SONAMEs select, and the library is
                // kept with its functions.
                unsafe {
                    let library = SONAMES.iter().find_map(|name| Library::new(name).ok())?;
                    Some(Self {
                        $($field: *library.get($name.to_bytes_with_nul()).ok()?,)*
                        _library: library,
                    })
                }
            }
        }
    };
}

functions! {
    describe_error = c"OTF2_Error_GetDescription"(c_int) -> *const c_char;
    on_error = c"OTF2_Error_RegisterCallback"(ErrorCallback, Handle) -> Handle;
    open = c"OTF2_Archive_Open"(*const c_char, *const c_char, u8, u64, u64, u8, u8) -> Handle;
    close = c"OTF2_Archive_Close"(Handle) -> c_int;
    set_flush_callbacks = c"OTF2_Archive_SetFlushCallbacks"(Handle, *const FlushCallbacks, Handle) -> c_int;
    set_serial = c"OTF2_Archive_SetSerialCollectiveCallbacks"(Handle) -> c_int;
    open_event_files = c"OTF2_Archive_OpenEvtFiles"(Handle) -> c_int;
    open_definition_files = c"OTF2_Archive_OpenDefFiles"(Handle) -> c_int;
    event_writer = c"OTF2_Archive_GetEvtWriter"(Handle, u64) -> Handle;
    close_event_writer = c"OTF2_Archive_CloseEvtWriter"(Handle, Handle) -> c_int;
    local_writer = c"OTF2_Archive_GetDefWriter"(Handle, u64) -> Handle;
    close_local_writer = c"OTF2_Archive_CloseDefWriter"(Handle, Handle) -> c_int;
    global_writer = c"OTF2_Archive_GetGlobalDefWriter"(Handle) -> Handle;
    new_attributes = c"OTF2_AttributeList_New"() -> Handle;
    delete_attributes = c"OTF2_AttributeList_Delete"(Handle) -> c_int;
    add_string = c"OTF2_AttributeList_AddStringRef"(Handle, u32, u32) -> c_int;
    add_number = c"OTF2_AttributeList_AddUint64"(Handle, u32, u64) -> c_int;
    attribute = c"OTF2_GlobalDefWriter_WriteAttribute"(Handle, u32, u32, u32, u8) -> c_int;
    enter = c"OTF2_EvtWriter_Enter"(Handle, Handle, u64, u32) -> c_int;
    leave = c"OTF2_EvtWriter_Leave"(Handle, Handle, u64, u32) -> c_int;
    clock = c"OTF2_GlobalDefWriter_WriteClockProperties"(Handle, u64, u64, u64, u64) -> c_int;
    string = c"OTF2_GlobalDefWriter_WriteString"(Handle, u32, *const c_char) -> c_int;
    region = c"OTF2_GlobalDefWriter_WriteRegion"(Handle, u32, u32, u32, u32, u8, u8, u32, u32, u32, u32) -> c_int;
    node = c"OTF2_GlobalDefWriter_WriteSystemTreeNode"(Handle, u32, u32, u32, u32) -> c_int;
    group = c"OTF2_GlobalDefWriter_WriteLocationGroup"(Handle, u32, u32, u8, u32, u32) -> c_int;
    location = c"OTF2_GlobalDefWriter_WriteLocation"(Handle, u64, u32, u8, u64, u32) -> c_int;
}

fn functions() -> io::Result<&'static Functions> {
    static FUNCTIONS: LazyLock<Option<Functions>> = LazyLock::new(Functions::load);
    let remedy =
        "OTF2 output needs the OTF2 library, version 3 (libopen-trace-format2-10 on Debian)";
    FUNCTIONS
        .as_ref()
        .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, remedy))
}

pub fn check() -> io::Result<()> {
    functions().map(drop)
}

/// An archive being written. It numbers each kind of definition from 0, as readers expect.
pub struct Archive {
    api: &'static Functions,
    handle: Handle,
    definitions: Handle,
    /// The attributes of the next event. Writing that empties the list.
    next_attributes: Handle,
    attributes: u32,
    strings: u32,
    regions: u32,
    nodes: u32,
    groups: u32,
    locations: u64,
}

/// The events of one location, in order of time.
pub struct Events {
    writer: NonNull<c_void>,
    count: u64,
}

fn next<T: Copy + From<u8> + std::ops::AddAssign>(counter: &mut T) -> T {
    let id = *counter;
    *counter += 1.into();
    id
}

fn refused(handle: Handle) -> io::Result<NonNull<c_void>> {
    NonNull::new(handle).ok_or_else(|| io::Error::other("the OTF2 library could not create a file"))
}

/// Calls a function of the library that returns a status.
macro_rules! call {
    ($archive:expr, $function:ident($($argument:expr),*)) => {{
        let function = $archive.api.$function;
        // SAFETY: the handles are the open archive's own, and the strings are C strings.
        let status = unsafe { function($($argument),*) };
        $archive.check(status)
    }};
}

impl Archive {
    /// Opens the archive whose anchor file is `anchor`.
    pub fn create(anchor: &Path) -> io::Result<Self> {
        let api = functions()?;
        let folder = Path::new(".").join(anchor.parent().unwrap_or(anchor));
        let folder = CString::new(folder.as_os_str().as_bytes())?;
        let name = CString::new(anchor.file_stem().unwrap_or_default().as_bytes())?;
        FIRST_ERROR.set(0);
        // SAFETY: the callback has the library's signature, and both strings are C strings.
        let handle = unsafe {
            (api.on_error)(note_error, null_mut());

            (api.open)(
                folder.as_ptr(),
                name.as_ptr(),
                FILE_MODE_WRITE,
                CHUNK_BYTES,
                CHUNK_BYTES,
                SUBSTRATE_POSIX,
                COMPRESSION_NONE,
            )
        };
        let handle = refused(handle)?.as_ptr();
        let mut archive = Self {
            api,
            handle,
            definitions: null_mut(),
            // SAFETY: the function takes nothing.
            next_attributes: refused(unsafe { (api.new_attributes)() })?.as_ptr(),
            attributes: 0,
            strings: 0,
            regions: 0,
            nodes: 0,
            groups: 0,
            locations: 0,
        };
        call!(
            archive,
            set_flush_callbacks(handle, &FLUSH_CALLBACKS, null_mut())
        )?;
        call!(archive, set_serial(handle))?;
        call!(archive, open_event_files(handle))?;
        call!(archive, open_definition_files(handle))?;
        // SAFETY: the archive is open.
        archive.definitions = refused(unsafe { (archive.api.global_writer)(handle) })?.as_ptr();
        Ok(archive)
    }

    fn check(&self, status: c_int) -> io::Result<()> {
        let status = Some(FIRST_ERROR.get())
            .filter(|&first| first != 0)
            .unwrap_or(status);
        if status == 0 {
            return Ok(());
        }
        // SAFETY: every status, known or not, has a static description.
        let reason = unsafe { CStr::from_ptr((self.api.describe_error)(status)) };
        Err(io::Error::other(reason.to_string_lossy()))
    }

    pub fn define_clock(&mut self, start: u64, end: u64) -> io::Result<()> {
        call!(
            self,
            clock(
                self.definitions,
                1_000_000_000,
                start,
                end.saturating_sub(start),
                u64::MAX
            )
        )
    }

    pub fn define_string(&mut self, string: &str) -> io::Result<u32> {
        let (id, text) = (
            next(&mut self.strings),
            CString::new(text(clip(string, MAX_STRING).as_bytes()).as_bytes())?,
        );
        call!(self, string(self.definitions, id, text.as_ptr())).map(|()| id)
    }

    pub fn define_attribute(&mut self, name: &str, description: &str, kind: u8) -> io::Result<u32> {
        let (id, name, description) = (
            next(&mut self.attributes),
            self.define_string(name)?,
            self.define_string(description)?,
        );
        call!(
            self,
            attribute(self.definitions, id, name, description, kind)
        )
        .map(|()| id)
    }

    /// Gives the next entry an attribute.
    pub fn set_string(&self, attribute: u32, string: u32) -> io::Result<()> {
        call!(self, add_string(self.next_attributes, attribute, string))
    }

    pub fn set_number(&self, attribute: u32, number: u64) -> io::Result<()> {
        call!(self, add_number(self.next_attributes, attribute, number))
    }

    pub fn define_region(
        &mut self,
        name: &str,
        description: u32,
        role: u8,
        paradigm: u8,
    ) -> io::Result<u32> {
        let (id, name) = (next(&mut self.regions), self.define_string(name)?);
        call!(
            self,
            region(
                self.definitions,
                id,
                name,
                name,
                description,
                role,
                paradigm,
                0,
                UNDEFINED,
                0,
                0
            )
        )
        .map(|()| id)
    }

    pub fn define_node(&mut self, name: &str, class: &str, parent: u32) -> io::Result<u32> {
        let (id, name, class) = (
            next(&mut self.nodes),
            self.define_string(name)?,
            self.define_string(class)?,
        );
        call!(self, node(self.definitions, id, name, class, parent)).map(|()| id)
    }

    pub fn define_group(
        &mut self,
        name: &str,
        kind: u8,
        node: u32,
        creator: u32,
    ) -> io::Result<u32> {
        let (id, name) = (next(&mut self.groups), self.define_string(name)?);
        call!(self, group(self.definitions, id, name, kind, node, creator)).map(|()| id)
    }

    /// Begins the next location, which [`Self::end_location`] must end before another begins.
    pub fn begin_location(&mut self) -> io::Result<Events> {
        // SAFETY: the archive is open.
        let writer = refused(unsafe { (self.api.event_writer)(self.handle, self.locations) })?;
        Ok(Events { writer, count: 0 })
    }

    pub fn enter(&self, events: &mut Events, time: u64, region: u32) -> io::Result<()> {
        events.count += 1;
        call!(
            self,
            enter(events.writer.as_ptr(), self.next_attributes, time, region)
        )
    }

    pub fn leave(&self, events: &mut Events, time: u64, region: u32) -> io::Result<()> {
        events.count += 1;
        call!(
            self,
            leave(events.writer.as_ptr(), null_mut(), time, region)
        )
    }

    pub fn end_location(
        &mut self,
        events: Events,
        name: &str,
        kind: u8,
        group: u32,
    ) -> io::Result<()> {
        let (id, name) = (next(&mut self.locations), self.define_string(name)?);
        call!(
            self,
            close_event_writer(self.handle, events.writer.as_ptr())
        )?;
        // Readers want a file of local definitions, even an empty one.
        // SAFETY: the archive is open.
        let local = refused(unsafe { (self.api.local_writer)(self.handle, id) })?;
        call!(self, close_local_writer(self.handle, local.as_ptr()))?;
        call!(
            self,
            location(self.definitions, id, name, kind, events.count, group)
        )
    }

    /// Writes the definitions and the anchor file. Without this there is no archive.
    pub fn close(self) -> io::Result<()> {
        call!(self, close(self.handle))
    }
}

impl Drop for Archive {
    fn drop(&mut self) {
        // SAFETY: the list is this archive's own, and nothing uses it later.
        unsafe { (self.api.delete_attributes)(self.next_attributes) };
    }
}
