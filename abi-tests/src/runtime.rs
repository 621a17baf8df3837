//! The real HIP and ROCr runtimes that clients run on.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};

use crate::or_panic;
use crate::provision::{conda, debian};

/// Lists the runtimes to test on, separated by commas.
pub const RUNTIMES_VARIABLE: &str = "ROCSCOPE_TEST_RUNTIMES";

/// After a runtime's name, makes it offer its tables to register, as AMD's builds do.
const WITH_REGISTER: &str = "+register";

#[derive(Clone, Debug)]
pub struct Runtime {
    /// `system`, `conda`, `debian` or `rocm7`, perhaps followed by `+register`.
    pub name: String,
    /// The folder of `libamdhip64.so` and `libhsa-runtime64.so`.
    pub lib: PathBuf,
    /// False only under `cargo xtask hardware-check`.
    pub is_virtual: bool,
}

impl Runtime {
    /// Whether [`Run::on`](crate::Run::on) preloads the [adapter](crate::register_adapter).
    pub fn has_register_adapter(&self) -> bool {
        self.name.ends_with(WITH_REGISTER)
    }

    /// The same libraries, with or without the adapter.
    pub fn with_register_adapter(&self, adapter: bool) -> Self {
        let suffix = if adapter { WITH_REGISTER } else { "" };
        Self {
            name: format!("{}{suffix}", build_of(&self.name)),
            ..self.clone()
        }
    }
}

/// The runtimes to test on, downloaded on first use. There is at least one, and a client that was
/// compiled for one runs on all.
///
/// The default is the machine's ROCm, else conda-forge's if there is a client for it, else Debian's.
pub fn runtimes() -> &'static [Runtime] {
    static RUNTIMES: LazyLock<Result<Vec<Runtime>>> = LazyLock::new(|| {
        let groups = runtime_groups();
        ensure!(
            groups.len() == 1,
            "{RUNTIMES_VARIABLE} names runtimes with different headers; \
             `cargo xtask test` runs them one after the other"
        );
        groups[0].split(',').map(provide).collect()
    });
    RUNTIMES
        .as_ref()
        .unwrap_or_else(|error| panic!("{error:#}"))
}

/// Tests with this in their path exist only for runtimes that have aqlprofile.
pub const AQLPROFILE_TESTS: &str = "with_aqlprofile::";

/// [`runtimes`], for a test in a module named `with_aqlprofile`. It fails where they lack that library.
#[track_caller]
pub fn aqlprofile_runtimes() -> &'static [Runtime] {
    assert!(
        has_aqlprofile(&runtime_groups()[0]),
        "this test needs aqlprofile: set {RUNTIMES_VARIABLE}=rocm7. \
         For other runtimes, `cargo xtask test` leaves out `{AQLPROFILE_TESTS}`"
    );
    runtimes()
}

/// For one of [`runtime_groups`].
pub fn has_aqlprofile(group: &str) -> bool {
    match Headers::of(group) {
        Headers::Rocm7 => true,
        Headers::Forky => false,
        Headers::System => {
            system_rocm().is_some_and(|(_, lib)| lib.join("libhsa-amd-aqlprofile64.so.1").exists())
        }
    }
}

/// The chosen runtimes, divided into lists that one run of the tests can serve.
pub fn runtime_groups() -> Vec<String> {
    let names = env::var(RUNTIMES_VARIABLE).unwrap_or_else(|_| default_name().into());
    let mut groups: Vec<(Headers, String)> = Vec::new();
    for name in names.split(',') {
        match groups.iter_mut().find(|group| group.0 == Headers::of(name)) {
            Some((_, list)) => *list += &format!(",{name}"),
            None => groups.push((Headers::of(name), name.into())),
        }
    }
    groups.into_iter().map(|(_, list)| list).collect()
}

/// The folder that holds `hip/` and `hsa/`.
pub fn rocm_headers() -> &'static Path {
    static HEADERS: LazyLock<PathBuf> = LazyLock::new(|| {
        let prefix = match Headers::of(&runtime_groups()[0]) {
            Headers::System => system_rocm().map(|rocm| rocm.0).context(NO_ROCM),
            Headers::Forky => debian::headers(),
            Headers::Rocm7 => debian::rocm7(),
        };
        or_panic(prefix).join("include")
    });
    &HEADERS
}

/// The major version of HIP in [`runtimes`].
pub fn hip_major() -> u32 {
    let header = rocm_headers().join("hip/hip_version.h");
    let text = std::fs::read_to_string(header).expect("HIP has a version header");
    let definition = |line: &str| {
        line.strip_prefix("#define HIP_VERSION_MAJOR ")?
            .parse()
            .ok()
    };
    text.lines().find_map(definition).expect("a major version")
}

/// A prefix with Debian's own `lib/libroctx64.so.4` and its headers.
pub fn debian_roctx() -> PathBuf {
    or_panic(debian::roctx())
}

/// What clients are compiled against.
#[derive(PartialEq)]
enum Headers {
    System,
    /// They serve conda-forge's runtime too, which has none for HIP.
    Forky,
    Rocm7,
}

impl Headers {
    /// Of the first runtime in a list.
    fn of(names: &str) -> Self {
        match names.split([',', '+']).next() {
            Some("system") => Self::System,
            Some("rocm7") => Self::Rocm7,
            _ => Self::Forky,
        }
    }
}

const NO_ROCM: &str = "no ROCm with HIP headers found; set ROCM_PATH";

fn build_of(name: &str) -> &str {
    name.strip_suffix(WITH_REGISTER).unwrap_or(name)
}

fn default_name() -> &'static str {
    match (system_rocm(), conda::client()) {
        (Some(_), _) => "system",
        (None, Some(_)) => "conda",
        (None, None) => "debian",
    }
}

fn provide(name: &str) -> Result<Runtime> {
    let lib = match build_of(name) {
        "system" => system_rocm().context(NO_ROCM)?.1,
        "conda" => conda::runtime()?.join("lib"),
        "debian" => debian::runtime()?.join("lib"),
        "rocm7" => debian::rocm7()?.join("lib"),
        _ => bail!("{RUNTIMES_VARIABLE}: `{name}` is not one of system, conda, debian and rocm7"),
    };
    let is_virtual = env::var_os("ROCSCOPE_TEST_HARDWARE").is_none();
    Ok(Runtime {
        name: name.into(),
        lib,
        is_virtual,
    })
}

/// The prefix of an installed ROCm, and its library folder.
pub fn system_rocm() -> Option<(PathBuf, PathBuf)> {
    let prefixes = env::var_os("ROCM_PATH")
        .into_iter()
        .chain(["/opt/rocm".into(), "/usr".into()]);
    prefixes.map(PathBuf::from).find_map(|prefix| {
        let folders = ["lib", "lib64", &format!("lib/{}", debian::multiarch())];
        let folders = folders.map(|folder| prefix.join(folder));
        let lib = folders
            .into_iter()
            .find(|lib| lib.join("libamdhip64.so").exists())?;
        prefix
            .join("include/hip/hip_runtime.h")
            .exists()
            .then_some((prefix, lib))
    })
}
