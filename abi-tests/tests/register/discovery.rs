//! When register decides that there is a tool, and which SDK it takes.

use crate::*;

const DELIVERED: &[&str] = &["sdk gets hip 70102 #0: 10", "hip: code 0 id 8"];
const NO_TOOLS: &[&str] = &["hip: code 1 id 8"];

/// Register, with a stand-in for the SDK beside it.
fn install(label: &str, sdk_name: &str) -> Scratch {
    let folder = alone(REGISTER);
    fs::copy(receiver(label), folder.join(sdk_name)).unwrap();
    folder
}

#[test]
fn the_variables_decide_whether_the_sdk_is_loaded() {
    let folder = install("sdk", SDK);
    for (variables, expected) in [
        ("", NO_TOOLS),
        ("ROCP_TOOL_LIBRARIES=", NO_TOOLS),
        ("ROCP_TOOL_LIBRARIES=tool.so", DELIVERED),
        ("ROCP_TOOL_ATTACH=1", DELIVERED),
        ("ROCP_TOOL_ATTACH=0", NO_TOOLS),
        ("ROCPROFILER_REGISTER_FORCE_LOAD=ON", DELIVERED),
        ("ROCPROFILER_REGISTER_FORCE_LOAD=", NO_TOOLS),
        (
            "ROCPROFILER_REGISTER_FORCE_LOAD=Off ROCP_TOOL_LIBRARIES=tool.so",
            NO_TOOLS,
        ),
        (
            "ROCPROFILER_REGISTER_LIBRARY=/nowhere/librocprofiler-sdk.so.1",
            DELIVERED,
        ),
        (
            "ROCPROFILER_REGISTER_ENABLED=00 ROCP_TOOL_LIBRARIES=tool.so",
            &["hip: code 1 id 99"],
        ),
    ] {
        let variables = variables
            .split(' ')
            .filter_map(|setting| setting.split_once('='));
        let run = steps("register:hip").env("LD_LIBRARY_PATH", &folder);
        prints(
            variables.fold(run, |run, (name, value)| run.env(name, value)),
            expected,
        );
    }
}

#[test]
fn a_loaded_tool_is_found_whatever_its_scope_and_hash_table() {
    let folder = install("sdk", "librocprofiler-sdk.so");
    for style in ["gnu", "sysv"] {
        let tool = Client::library("register/runtime.c").flag("-DTOOL");
        let tool = tool.link_flag(format!("-Wl,--hash-style={style}")).build();
        let run = steps("register:hsa")
            .arg(step("open", &tool))
            .arg("register:hip");
        prints(
            run.env("LD_LIBRARY_PATH", &folder),
            &[
                "hsa: code 1 id 0",
                DELIVERED[0],
                "sdk gets hsa 70102 #0: 10",
                DELIVERED[1],
            ],
        );
    }
}

#[test]
fn a_loaded_sdk_comes_before_one_beside_register_and_that_before_the_loader_path() {
    let (beside, on_path, bare) = (
        install("beside", SDK),
        install("path", SDK),
        alone(REGISTER),
    );
    let chosen = |register: &Path, first_step: &str| {
        let run = steps("list")
            .args([first_step, "register:hip"])
            .preload(register.join(REGISTER));
        let output = run
            .env("LD_LIBRARY_PATH", &on_path)
            .named_tool("tool.so")
            .succeed();
        output.stdout.split(' ').next().unwrap().to_owned()
    };
    assert_eq!(
        chosen(&beside, &step("open", &receiver("loaded"))),
        "loaded"
    );
    assert_eq!(chosen(&beside, "list"), "beside");
    assert_eq!(chosen(&bare, "list"), "path");
}

#[test]
fn a_missing_sdk_is_named_once_and_the_program_goes_on() {
    let folder = alone(REGISTER);
    let run = steps("register:hip register:hsa").env("LD_LIBRARY_PATH", &folder);
    let run = run.env("ROCPROFILER_REGISTER_LIBRARY", "/nowhere/absent.so");
    let output = run.succeed();
    assert_eq!(output.stdout, "hip: code 6 id 8\nhsa: code 6 id 0\n");
    assert_eq!(output.stderr.lines().count(), 1, "{output}");
    assert!(output.stderr.contains("/nowhere/absent.so"), "{output}");

    assert_eq!(
        run.env("ROCPROFILER_REGISTER_LOG_LEVEL", "error")
            .succeed()
            .stderr,
        ""
    );
}

#[test]
fn the_log_goes_to_its_folder() {
    let folder = Scratch::new();
    let run = steps("register:hip").env("ROCPROFILER_REGISTER_LOG_LEVEL", "info");
    prints(run.env("ROCPROFILER_REGISTER_LOG_DIR", &folder), NO_TOOLS);
    let log = fs::read_dir(&folder)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    assert_eq!(
        fs::read_to_string(log).unwrap(),
        "rocscope: hip 70102 registers: rocprofiler-register found no tools\n"
    );
}
