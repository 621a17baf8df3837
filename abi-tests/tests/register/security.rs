//! Secure mode, and processes that run with privileges.

use rocscope_abi_tests::prefix;

use crate::*;

#[test]
fn secure_mode_accepts_the_real_sonames_and_no_others() {
    for (name, soname, code) in [
        ("hsa", "libhsa-runtime64.so.1", 1),
        ("hip", "libamdhip64.so.7", 1),
        ("hip_compiler", "libamdhip64.so.10", 1),
        ("roctx", "librocprofiler-sdk-roctx.so.1", 1),
        ("rccl", "librccl.so.1", 1),
        ("hipFile", "libhipfile.so.0", 1),
        ("hsa", "libamdhip64.so.7", 5),
        ("hip", "libamdhip64.so.7.other", 5),
        ("hip", "not-libamdhip64.so.7", 5),
    ] {
        let runtime = Client::library("register/runtime.c")
            .link_flag(format!("-Wl,-soname,{soname}"))
            .build();
        let run = steps("list")
            .arg(step("import", &runtime))
            .arg(format!("register:{name}"));
        let says = |run: &Run, code| {
            run.succeed()
                .stdout
                .starts_with(&format!("{name}: code {code} "))
        };
        assert!(says(&run, 1), "{soname}");
        assert!(
            says(&run.env("ROCPROFILER_REGISTER_SECURE", "true"), code),
            "{soname}"
        );
    }
}

#[test]
fn a_privileged_process_loads_and_writes_nothing_that_a_variable_names() {
    // Such a process ignores LD_LIBRARY_PATH.
    let program = Client::program("register/steps.c")
        .link("rocprofiler-register")
        .link_flag("-rdynamic");
    let program = program
        .link_flag(format!("-Wl,-rpath,{}/lib", prefix().display()))
        .build();
    let logs = Scratch::new();
    let run = Run::new(program)
        .named_tool("tool.so")
        .env("ROCP_TOOL_ATTACH", "1")
        .env("ROCPROFILER_REGISTER_LIBRARY", receiver("sdk"))
        .env("ROCPROFILER_REGISTER_FORCE_LOAD", "1")
        .env("ROCPROFILER_REGISTER_LOG_LEVEL", "info")
        .env("ROCPROFILER_REGISTER_LOG_DIR", &logs);
    let log_count = || fs::read_dir(&logs).unwrap().count();

    prints(
        run.clone().args(["privileged", "register:hip"]),
        &["hip: code 1 id 8"],
    );
    assert_eq!(log_count(), 0);

    prints(
        run.arg("register:hip"),
        &["sdk gets hip 70102 #0: 10", "hip: code 0 id 8"],
    );
    assert_eq!(log_count(), 1);
}
