//! Finding the tools that the environment names or that are loaded already.

use super::list::entries;
use crate::foreign::{Configure, ConfigureAttach};
use rocscope_lean::library::{self, Library};
use rocscope_lean::objects;
use rocscope_lean::text::Path;
use rocscope_sync::{Lock, Notifier, env, warn};
use std::cell::Cell;
use std::ffi::{CStr, CString};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

const ENTRY_POINT: &CStr = c"rocprofiler_configure";
/// The thread that is starting tools may need the loader's lock, which a waiting one may hold.
const START_TIMEOUT: Duration = Duration::from_secs(5);

/// Entries of `ROCP_TOOL_LIBRARIES` that have been tried, so that a bad one is named once.
static TRIED: Lock<Vec<CString>> = Lock::new(Vec::new());
static SEARCHES_UNDER_WAY: AtomicU32 = AtomicU32::new(0);
static SEARCH_ENDED: Notifier = Notifier::new();

thread_local! {
    static OWN_SEARCHES: Cell<u32> = const { Cell::new(0) };
}

/// Starts every tool that has become available, and waits for those that other threads are starting.
/// A runtime's first call comes here, so that tools see it.
pub fn discover() {
    if !super::is_exiting() {
        discover_with(None);
        if OWN_SEARCHES.get() == 0 {
            SEARCH_ENDED.wait_for(START_TIMEOUT, || SEARCHES_UNDER_WAY.load(SeqCst) == 0);
        }
    }
}

pub(super) fn discover_with(forced: Option<Configure>) {
    struct Search;
    impl Drop for Search {
        fn drop(&mut self) {
            OWN_SEARCHES.set(OWN_SEARCHES.get() - 1);
            SEARCHES_UNDER_WAY.fetch_sub(1, SeqCst);
            SEARCH_ENDED.notify_all();
        }
    }

    let is_nested = OWN_SEARCHES.replace(OWN_SEARCHES.get() + 1) > 0;
    SEARCHES_UNDER_WAY.fetch_add(1, SeqCst);
    let _search = Search;
    let mut found = Vec::from_iter(forced);
    // Inside a search, a library may be loaded whose constructors have yet to finish.
    if !is_nested {
        found.extend(named_in_environment());
        found.extend(loaded_already());
        found.extend(recorder_for_attaching());
    }
    super::start(found);
}

pub(super) fn forked() {
    SEARCHES_UNDER_WAY.store(OWN_SEARCHES.get(), SeqCst);
}

fn named_in_environment() -> Vec<Configure> {
    let list = env::var(c"ROCP_TOOL_LIBRARIES").unwrap_or_default();
    let is_untried = |name: &CString| {
        let mut tried = TRIED.lock();
        let untried = !tried.contains(name);
        tried.extend(untried.then(|| name.clone()));
        untried
    };
    let load = |name: CString| {
        let report = |problem: &String| {
            let name = name.to_string_lossy();
            warn!("ROCP_TOOL_LIBRARIES: {name} is left out: {problem}");
        };
        open(&name).inspect_err(report).ok()
    };
    entries(list.as_bytes())
        .filter(is_untried)
        .filter_map(load)
        .collect()
}

/// The tool in a library, or why there is none.
pub(super) fn open(path: &CStr) -> Result<Configure, String> {
    let library = Library::open(&Path::of(&[path.to_bytes()]), 0)
        .ok_or_else(|| String::from_utf8_lossy(library::last_error().bytes()).into_owned())?;
    entry_point(library).ok_or_else(|| "it has no rocprofiler_configure".into())
}

fn loaded_already() -> Vec<Configure> {
    let mut paths = Vec::new();
    objects::any(|object| {
        paths.extend(
            object
                .defines(ENTRY_POINT.to_bytes())
                .then(|| object.path().to_vec()),
        );
        false
    });
    paths
        .iter()
        .filter_map(|path| entry_point(Library::loaded(|object| object.path() == path)?))
        .collect()
}

/// The profiler's recorder waits in a process that wants to be attachable. It may not be installed.
fn recorder_for_attaching() -> Option<Configure> {
    env::flag(c"ROCP_TOOL_ATTACH").filter(|&wanted| wanted)?;
    let recorder = Library::open(
        &library::beside_this(b"rocscope/librocscope-recorder.so"),
        0,
    );
    library::last_error();
    entry_point(recorder?)
}

#[expect(unsafe_code, reason = "a symbol becomes a function")]
fn entry_point(library: Library) -> Option<Configure> {
    let address = library.address(ENTRY_POINT);
    library::last_error();
    // SAFETY: the ABI reserves the name for tools, and the library stays open.
    address.map(|address| unsafe { Configure::from_symbol(address) })
}

/// The function beside `configure`. One that was forced under another name has none.
#[expect(unsafe_code, reason = "a symbol becomes a function")]
pub(super) fn attach_point(library: Library, configure: Configure) -> Option<ConfigureAttach> {
    entry_point(library).filter(|exported| exported.address() == configure.address())?;
    let address = library.address(c"rocprofiler_configure_attach");
    library::last_error();
    // SAFETY: as for `entry_point`.
    address.map(|address| unsafe { ConfigureAttach::from_symbol(address) })
}
