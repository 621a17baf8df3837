//! Python's `roctx` and `rocpd` modules, from a prefix that has been moved.

use std::fs;

use rocscope_abi_tests::{Run, Scratch, source};

use crate::{moved_prefix, output};

fn with_modules(run: Run) -> Run {
    let script = "import sys; print(*sys.version_info[:2], sep='.', end='')";
    let version = output("python3", &[&"-c", &script], &[]);
    let modules = moved_prefix().join(format!("lib/python{version}/site-packages"));
    run.env_remove("LD_LIBRARY_PATH")
        .env("PYTHONPATH", modules)
        .env("PYTHONDONTWRITEBYTECODE", "1")
}

fn with_module(run: Run) -> Run {
    with_modules(run).arg(source("packaging/markers.py"))
}

#[test]
fn the_rocpd_module_runs_the_command() {
    for (module, usage) in [
        ("rocpd convert", "rocpd convert"),
        ("rocpd.csv", "rocpd2csv"),
        ("rocpd.otf2", "rocpd2otf2"),
        ("rocpd.pftrace", "rocpd2pftrace"),
        ("rocpd.query", "rocpd query"),
        ("rocpd.summary", "rocpd2summary"),
    ] {
        let run = Run::new("python3").arg("-m").args(module.split(' '));
        let help = with_modules(run).arg("--help").succeed();
        assert!(help.stdout.contains(&format!("Usage: {usage} ")), "{help}");
    }
}

#[test]
fn the_module_finds_its_library_and_has_its_version() {
    let lists = moved_prefix().join("lib/pkgconfig");
    let version = output(
        "pkg-config",
        &[&"--modversion", &"rocprofiler-sdk-roctx"],
        &[("PKG_CONFIG_LIBDIR", &lists)],
    );
    let run = with_module(Run::new("python3")).succeed();
    assert_eq!((run.stdout, &*run.stderr), (version, ""));
}

#[test]
fn its_scopes_make_ranges_and_select_what_is_recorded() {
    let folder = Scratch::new();
    let command = Run::new(moved_prefix().join("bin/rocprofv3"))
        .args("--marker-trace --selected-regions -f csv -o out -- python3".split(' '));
    with_module(command).current_dir(&folder).succeed();

    let rows = fs::read_to_string(folder.join("out_marker_api_trace.csv")).unwrap();
    let mut names: Vec<_> = (rows.lines().filter(|row| row.contains("MARKER_CORE")))
        .filter_map(|row| row.split('"').nth(3))
        .filter(|name| !name.starts_with("roctx"))
        .collect();
    names.sort_unstable();
    assert_eq!(
        names,
        ["across", "caught", "decorated", "größe \\udcff", "outer"]
    );
}
