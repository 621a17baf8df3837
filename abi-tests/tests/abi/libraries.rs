//! What the dynamic linker sees of each library.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use rocscope_abi_tests::{Run, library, prefix};

use crate::{facts, files_under};

/// A defined dynamic symbol: its name, its version or "", and `function` or `object`.
type Export = (String, String, String);

fn readelf(option: &str, file: &Path) -> String {
    Run::new("readelf")
        .args(["--wide", option])
        .arg(file)
        .succeed()
        .stdout
}

pub fn exports(file: &Path) -> BTreeSet<Export> {
    let export = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        let [_, _, _, kind, "GLOBAL" | "WEAK", _, section, symbol, ..] = words[..] else {
            return None;
        };
        let (name, version) = symbol.split_once("@@").unwrap_or((symbol, ""));
        let kind = if kind == "FUNC" { "function" } else { "object" };
        // An absolute symbol names a version node.
        (!["UND", "ABS"].contains(&section)).then(|| (name.into(), version.into(), kind.into()))
    };
    readelf("--dyn-syms", file)
        .lines()
        .filter_map(export)
        .collect()
}

/// The values of the dynamic entries with this tag.
fn dynamic(tag: &str, file: &Path) -> Vec<String> {
    let value = |line: &str| Some(line.split_once('[')?.1.strip_suffix(']')?.to_owned());
    let section = readelf("--dynamic", file);
    section
        .lines()
        .filter(|line| line.contains(&format!("({tag})")))
        .filter_map(value)
        .collect()
}

fn all_libraries() -> Vec<PathBuf> {
    let mut files = files_under(&prefix().join("lib"));
    files.retain(|file| fs::read(file).unwrap().starts_with(b"\x7fELF"));
    assert!(files.len() > 6, "{files:?}");
    files
}

#[test]
fn exports_and_versions_are_amds() {
    for (soname, rows) in facts::grouped(facts::symbols(), "soname") {
        let export = |row: &facts::Row| {
            (
                row["symbol"].into(),
                row["version"].into(),
                row["kind"].into(),
            )
        };
        let expected: BTreeSet<Export> = rows.iter().map(export).collect();
        let actual = exports(&library(soname));
        let missing: Vec<_> = expected.difference(&actual).collect();
        let extra: Vec<_> = actual.difference(&expected).collect();
        assert!(
            missing.is_empty() && extra.is_empty(),
            "{soname} lacks {missing:?} and has no business exporting {extra:?}"
        );
    }
}

#[test]
fn sonames_are_amds_and_have_unversioned_links() {
    for (soname, rows) in facts::grouped(facts::symbols(), "soname") {
        let file = library(soname);
        assert_eq!(dynamic("SONAME", &file), [soname]);
        let link = library(&format!("{}.so", rows[0]["library"]));
        assert_eq!(link.canonicalize().unwrap(), file.canonicalize().unwrap());
    }
}

#[test]
fn libraries_need_only_libc_libgcc_and_each_other() {
    let files = all_libraries();
    let ours: Vec<_> = files
        .iter()
        .flat_map(|file| dynamic("SONAME", file))
        .collect();
    for file in &files {
        for needed in dynamic("NEEDED", file) {
            let is_system = ["libc.so.", "libgcc_s.so.", "ld-linux-"]
                .iter()
                .any(|name| needed.starts_with(name));
            assert!(
                is_system || ours.contains(&needed),
                "{} needs {needed}",
                file.display()
            );
        }
    }
}

#[test]
fn libraries_find_each_other_without_a_search_path() {
    for file in all_libraries() {
        let report = Run::new("ldd")
            .arg("-r")
            .arg(&file)
            .env_remove("LD_LIBRARY_PATH")
            .succeed();
        let text = report.stdout + &report.stderr;
        assert!(
            !text.contains("not found") && !text.contains("undefined"),
            "{}:\n{text}",
            file.display()
        );
    }
}

/// Distributions package it alone, as a dependency of rocBLAS and others.
#[test]
fn libroctx64_needs_none_of_the_others() {
    let needed = dynamic("NEEDED", &library("libroctx64.so.4"));
    assert!(needed.contains(&"libc.so.6".to_owned()), "{needed:?}");
    assert!(
        !needed.iter().any(|name| name.starts_with("libroc")),
        "{needed:?}"
    );
}
