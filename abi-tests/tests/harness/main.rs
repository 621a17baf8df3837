//! The harness itself, since every other area trusts it.

use std::fs;
use std::panic::catch_unwind;
use std::time::Duration;

use rocscope_abi_tests::{Client, Run, Scratch, debian_roctx, python, runtimes};

fn shell(script: &str) -> Run {
    Run::new("sh").args(["-c", script])
}

fn panic_message<T>(result: std::thread::Result<T>) -> String {
    *result
        .err()
        .expect("a panic")
        .downcast::<String>()
        .expect("a message")
}

#[test]
fn a_client_is_rebuilt_only_when_a_header_changes() {
    let folder = Scratch::new();
    let header = folder.join("exit status.h");
    fs::write(
        folder.join("exit.c"),
        "#include \"exit status.h\"\nint main(void) { return N; }",
    )
    .unwrap();
    let client = Client::program(folder.join("exit.c"));
    let modified = || fs::metadata(client.build()).unwrap().modified().unwrap();

    fs::write(&header, "#define N 3").unwrap();
    let first = modified();
    fs::write(&header, "#define N 3").unwrap();
    assert_eq!(modified(), first);
    fs::write(&header, "#define N 4").unwrap();
    assert_eq!(Run::new(client.build()).output().status.code(), Some(4));
}

#[test]
fn a_warning_fails_the_build() {
    let folder = Scratch::new();
    fs::write(folder.join("unused.c"), "int main(void) { int unused; }").unwrap();
    let client = Client::program(folder.join("unused.c"));
    assert!(panic_message(catch_unwind(|| client.build())).contains("unused-variable"));
}

#[test]
fn a_failure_shows_the_output() {
    let message = panic_message(catch_unwind(|| {
        shell("echo $((6 * 7)) >&2; exit 1").succeed()
    }));
    assert!(message.contains("--- stderr\n42\n"), "{message}");
}

#[test]
fn a_hanging_descendant_times_out() {
    let run = shell("sleep 1000 &").timeout(Duration::from_millis(100));
    assert!(panic_message(catch_unwind(|| run.output())).starts_with("timed out"));
}

#[test]
fn a_test_can_talk_to_a_program_in_a_clean_environment() {
    let mut process = shell("read word; echo \"$word${CARGO_MANIFEST_DIR}\"; read word").spawn();
    process.write_line("hello");
    assert_eq!(process.read_line(), "hello");
    process.write_line("");
    assert!(process.wait().status.success());
}

#[test]
fn each_runtime_loads_in_child_processes_and_in_python() {
    let program = Client::program("harness/error_name.hip").build();
    let script =
        "import ctypes; ctypes.CDLL('libamdhip64.so'); print(open('/proc/self/maps').read())";
    for runtime in runtimes() {
        let output = shell("\"$0\"; true")
            .arg(&program)
            .library_path(&runtime.lib)
            .succeed();
        assert_eq!(
            (&*output.stdout, &*output.stderr),
            ("hipErrorInvalidValue\n", "")
        );

        let maps = Run::new(python())
            .args(["-c", script])
            .library_path(&runtime.lib)
            .succeed();
        let library = runtime
            .lib
            .join("libhsa-runtime64.so")
            .canonicalize()
            .unwrap();
        assert!(maps.stdout.contains(library.to_str().unwrap()), "{maps}");
    }
}

#[test]
fn debians_roctx_loads() {
    let library = debian_roctx().join("lib/libroctx64.so.4");
    assert_eq!(Run::new("true").preload(library).succeed().stderr, "");
}
