//! Installing with CMake, and building against the result after it has been moved.

mod python;
mod wheel;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use rocscope_abi_tests::{
    Client, Run, Scratch, built_prefix, host, repository, runtimes, source, target,
};
use rocscope_build::workspace::items;

const CMAKE_PACKAGES: [&str; 4] = [
    "rocprofiler-register",
    "rocprofiler-sdk",
    "rocprofiler-sdk-roctx",
    "rocprofiler-sdk-rocpd",
];

fn output(
    program: &str,
    arguments: &[&dyn AsRef<OsStr>],
    variables: &[(&str, &dyn AsRef<OsStr>)],
) -> String {
    let mut command = Command::new(program);
    command.args(arguments).envs(variables.iter().copied());
    host::output(&mut command).unwrap_or_else(|error| panic!("{error:#}"))
}

/// A CMake build folder. It shares Cargo's with the other tests, so that nothing is compiled again.
fn build_folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = target().join("packaging-test/build");
        host::clear(folder.parent().unwrap()).unwrap();
        let build_type = if built_prefix().ends_with("prefix-dev") {
            "Debug"
        } else {
            "Release"
        };
        let options = [
            "-DCMAKE_INSTALL_PREFIX=/opt/rocscope".into(),
            "-DCMAKE_INSTALL_LIBDIR=lib".into(),
            "-DCMAKE_INSTALL_INCLUDEDIR=include/rocm".into(),
            "-DCMAKE_SHARED_LINKER_FLAGS=-Wl,--build-id=0x5c09e5c0".into(),
            "-DROCSCOPE_OFFLINE=ON".into(),
            format!("-DCMAKE_BUILD_TYPE={build_type}"),
            format!("-DROCSCOPE_TARGET_DIR={}", target().display()),
        ];
        let mut configure = Command::new("cmake");
        configure
            .arg("-S")
            .arg(repository())
            .arg("-B")
            .arg(&folder)
            .args(options);
        host::output(&mut configure).unwrap();
        output("cmake", &[&"--build", &folder], &[]);
        folder
    });
    &FOLDER
}

/// A whole install, moved away from where it was made.
fn moved_prefix() -> &'static Path {
    static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
        let staged = build_folder().with_file_name("staged");
        output(
            "cmake",
            &[&"--install", &build_folder()],
            &[("DESTDIR", &staged)],
        );
        let moved = build_folder().with_file_name("moved");
        fs::rename(staged.join("opt/rocscope"), &moved).unwrap();
        moved
    });
    &PREFIX
}

fn files(folder: &Path) -> Vec<String> {
    let list = output(
        "find",
        &[&folder, &"!", &"-type", &"d", &"-printf", &"%P\n"],
        &[],
    );
    let mut files: Vec<_> = list.lines().map(String::from).collect();
    files.sort();
    files
}

#[test]
fn each_file_belongs_to_one_component() {
    let mut all = Vec::new();
    for (component, example) in [
        ("runtime", "lib/libroctx64.so"),
        ("development", "include/rocm/rocprofiler-sdk/rocprofiler.h"),
        ("command", "bin/rocprofv3"),
        ("python", "lib"),
        ("virtual-gpu", "lib/rocscope/librocscope-vgpu.so"),
        ("documentation", "share/doc/rocscope/LICENSE"),
    ] {
        let folder = Scratch::new();
        let (build, only) = (build_folder(), "--component");
        output(
            "cmake",
            &[
                &"--install",
                &build,
                &only,
                &component,
                &"--prefix",
                &folder,
            ],
            &[],
        );
        assert!(folder.join(example).exists(), "{component} lacks {example}");
        all.extend(files(&folder));
    }
    all.sort();
    assert_eq!(all, files(moved_prefix()));
    for built in files(&build_folder().join("stage")) {
        let name = built.replace("include/", "include/rocm/");
        let name = name.trim_start_matches("lib/python3");
        assert!(
            all.iter().any(|installed| installed.ends_with(name)),
            "{built} isn't installed"
        );
    }
}

#[test]
fn linker_flags_reach_the_libraries() {
    let notes = output(
        "readelf",
        &[&"--notes", &moved_prefix().join("lib/libroctx64.so.4")],
        &[],
    );
    assert!(notes.contains("Build ID: 5c09e5c0\n"), "{notes}");
}

#[test]
fn find_package_works() {
    let build = Scratch::new();
    let project = source("packaging/consumer");
    output(
        "cmake",
        &[&"-S", &project, &"-B", &build],
        &[("CMAKE_PREFIX_PATH", &moved_prefix())],
    );
    output("cmake", &[&"--build", &build], &[]);
    for name in CMAKE_PACKAGES {
        Run::new(build.join(name))
            .env_remove("LD_LIBRARY_PATH")
            .succeed();
    }
}

#[test]
fn pkg_config_works() {
    let (build, lib) = (Scratch::new(), moved_prefix().join("lib"));
    let compile = r#"gcc "$1" $(pkg-config --cflags --libs "$0") -o "$2""#;
    for name in CMAKE_PACKAGES.iter().chain(&["roctx64", "roctracer64"]) {
        let (file, program) = (
            source(format!("packaging/consumer/{name}.c")),
            build.join(name),
        );
        let search_path = lib.join("pkgconfig");
        output(
            "sh",
            &[&"-c", &compile, name, &file, &program],
            &[("PKG_CONFIG_LIBDIR", &search_path)],
        );
        Run::new(program).env("LD_LIBRARY_PATH", &lib).succeed();
    }
}

#[test]
fn the_moved_command_traces_a_hip_program() {
    let program = Client::program(repository().join("examples/pipeline.hip"));
    Run::new(repository().join("packaging/trace-example.sh"))
        .args([
            moved_prefix().join("bin/rocscope"),
            program.link("rocprofiler-sdk-roctx").build(),
        ])
        .env("LD_LIBRARY_PATH", &runtimes()[0].lib)
        .succeed();
}

#[test]
fn the_packages_have_the_crates_version() {
    let version = env!("CARGO_PKG_VERSION");
    let read = |file| fs::read_to_string(repository().join(file)).unwrap();
    assert!(read("debian/changelog").starts_with(&format!("rocscope ({version})")));
    assert!(read("packaging/rocscope.spec").contains(&format!("Version:        {version}\n")));
}

#[test]
fn a_packagers_build_compiles_no_tooling() {
    let mut tree = rocscope_build::cargo();
    tree.args(["tree", "--edges=normal,build", "--package=rocscope-build"]);
    for product in rocscope_build::workspace::Workspace::load()
        .unwrap()
        .products
    {
        tree.args(["--package", &product.name]);
    }
    let crates = host::output(&mut tree).unwrap();
    let uses = |folder| crates.contains(repository().join(folder).to_str().unwrap());
    assert!(uses("sdk-core"), "{crates}");
    assert!(!uses("abi-tests") && !uses("dev"), "{crates}");
}

#[test]
fn debian_builds_with_every_crate_that_we_use() {
    let control = fs::read_to_string(repository().join("debian/control")).unwrap();
    let mut metadata = rocscope_build::cargo();
    metadata.args(["metadata", "--no-deps", "--format-version=1"]);
    let metadata: serde_json::Value = host::output(&mut metadata).unwrap().parse().unwrap();
    let missing: Vec<_> = items(&metadata["packages"])
        .flat_map(|package| items(&package["dependencies"]))
        .filter(|dependency| dependency["path"].is_null())
        .map(|dependency| dependency["name"].as_str().unwrap().replace('_', "-"))
        .filter(|name| !control.contains(&format!(" librust-{name}-")))
        .collect();
    assert!(missing.is_empty(), "debian/control lacks {missing:?}");
}
