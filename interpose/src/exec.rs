//! Tells the command of each program that is started so that it loads no recorder. By looking at the
//! job's processes, the command would miss one that ends soon.
//!
//! This runs after `vfork` and in signal handlers, so it only makes system calls.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::mem::MaybeUninit;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;
use core::{iter, ptr};

use rocscope_abi::interpose::{
    SESSION_VARIABLE, TOOLS_VARIABLE, UNTRACED_CLEARED, UNTRACED_PRIVILEGED,
};
use rocscope_lean::library::AtomicFn;
use rocscope_lean::text::{self, Path};
use rocscope_lean::{env, sys};

type Strings = *const *const c_char;

unsafe extern "C" {
    static environ: Strings;
}

/// The session's folder. A program may clear its own environment before it starts another.
static SESSION: AtomicPtr<c_char> = AtomicPtr::new(ptr::null_mut());

/// One line for each function: its arguments, and then its program, environment and whether it searches `PATH`.
macro_rules! starters {
    ($($name:ident($($argument:ident: $type:ty),*) => $start:expr;)*) => {
        mod real {
            use super::*;
            $(
                pub fn $name() -> Option<unsafe extern "C-unwind" fn($($type),*) -> c_int> {
                    static REAL: AtomicFn<unsafe extern "C-unwind" fn($($type),*) -> c_int> = AtomicFn::none();
                    if REAL.get().is_none() {
                        let name = concat!(stringify!($name), "\0").as_ptr().cast();
                        // SAFETY: that is a C string, and the function's type.
                        REAL.set(unsafe { core::mem::transmute_copy(&libc::dlsym(libc::RTLD_NEXT, name)) });
                    }
                    REAL.get()
                }
            )*
        }

        fn find_all() {
            $(real::$name();)*
        }

        $(
            #[unsafe(no_mangle)]
            unsafe extern "C-unwind" fn $name($($argument: $type),*) -> c_int {
                // SAFETY: the arguments are the program's.
                unsafe {
                    let (program, environment, searches) = $start;
                    sys::keeping_errno(|| note(program, environment, searches));
                    real::$name().map_or(-1, |real| real($($argument),*))
                }
            }
        )*
    };
}

starters! {
    execv(program: *const c_char, words: Strings) => (program, environ, false);
    execvp(program: *const c_char, words: Strings) => (program, environ, true);
    execve(program: *const c_char, words: Strings, variables: Strings) => (program, variables, false);
    execvpe(program: *const c_char, words: Strings, variables: Strings) => (program, variables, true);
    posix_spawn(pid: *mut c_int, program: *const c_char, actions: *const c_void, attributes: *const c_void,
        words: Strings, variables: Strings) => (program, variables, false);
    posix_spawnp(pid: *mut c_int, program: *const c_char, actions: *const c_void, attributes: *const c_void,
        words: Strings, variables: Strings) => (program, variables, true);
}

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn prepare() {
        find_all();
        if let Some(folder) = env::raw(SESSION_VARIABLE) {
            // SAFETY: it is a C string.
            SESSION.store(unsafe { libc::strdup(folder.as_ptr()) }, Relaxed);
        }
    }
}

/// Leaves a link to the program in the session's folder, once for each file and cause.
///
/// # Safety
/// `program` and `environment` are as `execve` takes them.
#[inline(never)]
unsafe fn note(program: *const c_char, environment: Strings, searches: bool) -> Option<()> {
    // SAFETY: the caller's promise, and the session's name is never freed.
    let (session, program, is_told) = unsafe {
        let is_told = has(environment, SESSION_VARIABLE) && has(environment, TOOLS_VARIABLE);
        (
            text::from_c(SESSION.load(Relaxed))?,
            text::from_c(program)?,
            is_told,
        )
    };
    let folders = match searches && !program.contains(&b'/') {
        true => env::variable(c"PATH").unwrap_or(b"/bin:/usr/bin"),
        false => b"",
    };
    let mut path = Path::of(&[]);
    let file = (folders.split(|&byte| byte == b':'))
        .find_map(|folder| executable(&mut path, folder, program))?;
    let is_privileged = file.st_mode & (libc::S_ISUID | libc::S_ISGID) != 0;
    let cause = match is_told {
        true => is_privileged.then_some(UNTRACED_PRIVILEGED)?,
        false => UNTRACED_CLEARED,
    };
    let (device, inode) = (text::decimal(file.st_dev), text::decimal(file.st_ino));
    let link = Path::of(&[
        session,
        b"/",
        cause.as_bytes(),
        device.bytes(),
        b".",
        inode.bytes(),
    ]);
    // SAFETY: both are C strings.
    unsafe { libc::symlink(path.as_ptr(), link.as_ptr()) };
    Some(())
}

/// # Safety
/// `environment` is null or a list of C strings that null ends.
unsafe fn has(mut environment: Strings, name: &CStr) -> bool {
    // SAFETY: the caller's promise.
    let mut entries = iter::from_fn(|| unsafe {
        let entry = text::from_c(*environment.as_ref()?)?;
        environment = environment.add(1);
        Some(entry)
    });
    entries.any(|entry| matches!(entry.strip_prefix(name.to_bytes()), Some([b'=', _, ..])))
}

/// Makes `path` the absolute path of `name` in `folder`, and describes that file if it can be run.
fn executable(path: &mut Path, folder: &[u8], name: &[u8]) -> Option<libc::stat> {
    let is_absolute = folder.first().or(name.first()) == Some(&b'/');
    *path = if is_absolute {
        Path::of(&[])
    } else {
        Path::working_directory()?
    };
    if !folder.is_empty() {
        path.push(folder);
        path.push(b"/");
    }
    path.push(name);
    let mut file = MaybeUninit::uninit();
    // SAFETY: the path is a C string, and `stat` fills the struct when it succeeds.
    unsafe {
        let can_run = libc::access(path.as_ptr(), libc::X_OK) == 0
            && libc::stat(path.as_ptr(), file.as_mut_ptr()) == 0;
        can_run.then(|| file.assume_init())
    }
}
