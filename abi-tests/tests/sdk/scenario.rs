//! Runs the scenarios of the C programs that include `scenario.h`.

use rocscope_abi_tests::{Client, Output, Run};
use std::path::PathBuf;

fn sdk_client(client: Client) -> Client {
    client.link("rocprofiler-sdk")
}

pub fn program(file: &str) -> Client {
    sdk_client(Client::program(file)).link("rocprofiler-sdk-roctx")
}

/// `tool.c`, which prints `NAME: priority P, N markers` when it is finalised.
pub fn counting_tool(name: &str) -> Client {
    sdk_client(Client::library("sdk/tool.c"))
        .name(&format!("lib{name}.so"))
        .flag(format!("-DNAME=\"{name}\""))
}

pub fn three_marks(roctx: &str) -> PathBuf {
    Client::program("sdk/three_marks.c").link(roctx).build()
}

pub fn scenario(file: &str, name: &str) -> Run {
    Run::new(program(file).build()).arg(name)
}

/// The program must succeed, and we must print nothing.
#[track_caller]
pub fn quietly(run: Run) -> String {
    let output = run.succeed();
    assert_eq!(output.stderr, "");
    output.stdout
}

/// There is one line on standard error for each entry, and it holds that entry's words.
#[track_caller]
pub fn assert_warnings(output: &Output, expected: &[&[&str]]) {
    assert_eq!(output.stderr.lines().count(), expected.len(), "{output}");
    for (line, words) in output.stderr.lines().zip(expected) {
        assert!(
            words.iter().all(|word| line.contains(word)),
            "{words:?}: {output}"
        );
    }
}

/// A test for each scenario that checks itself.
macro_rules! scenarios {
    ($file:literal: $($name:ident),+ $(,)?) => {$(
        #[test]
        fn $name() {
            $crate::scenario::quietly($crate::scenario::scenario($file, stringify!($name)));
        }
    )+};
}
