//! The lists in `docs/compatibility.md` are complete and true.

use std::collections::BTreeSet;
use std::fs;

use rocscope_abi::sdk::{rocprofiler_buffer_tracing_kind_t, rocprofiler_callback_tracing_kind_t};
use rocscope_abi_tests::{library, repository};

use crate::facts;
use crate::libraries::exports;

fn read(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

/// The names in the first column of the table under `heading`, for the rows with one of `statuses`.
fn listed(heading: &str, statuses: &[&str]) -> BTreeSet<String> {
    let page = read("docs/compatibility.md");
    let (_, section) = page.split_once(&format!("# {heading}\n")).expect(heading);
    let mut names = BTreeSet::new();
    for row in section.lines().take_while(|line| !line.starts_with('#')) {
        if let ["", first, status, ..] = row.split('|').collect::<Vec<_>>()[..]
            && statuses.contains(&status.trim())
        {
            names.extend(first.split('`').skip(1).step_by(2).map(String::from));
        }
    }
    names
}

const ANY: &[&str] = &["working", "partial", "not implemented"];

#[test]
fn every_export_is_listed() {
    for soname in facts::grouped(facts::symbols(), "soname").into_keys() {
        let exported = exports(&library(soname)).into_iter().map(|export| export.0);
        assert_eq!(listed(&format!("`{soname}`"), ANY), exported.collect());
    }
}

#[test]
fn no_function_of_the_sdk_is_called_unimplemented() {
    let stubs = listed("`librocprofiler-sdk.so.1`", &["not implemented"]);
    assert!(stubs.is_empty(), "{stubs:?}");
}

#[test]
fn every_tracing_kind_is_listed() {
    let callback = rocprofiler_callback_tracing_kind_t::ALL
        .iter()
        .map(|kind| kind.name());
    let buffer = rocprofiler_buffer_tracing_kind_t::ALL
        .iter()
        .map(|kind| kind.name());
    let kinds = (callback.chain(buffer))
        .map(|name| name.to_str().unwrap().split_once("_TRACING_").unwrap().1)
        .filter(|name| !["NONE", "LAST"].contains(name))
        .map(String::from);
    assert_eq!(listed("Tracing kinds", ANY), kinds.collect());
}
