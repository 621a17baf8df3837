//! The manual's ways of using a wheel that bundles ROCm's libraries, on a wheel laid out like PyTorch's.

use std::fs;

use rocscope_abi_tests::{Client, Run, Scratch, prefix, repository};

const BUNDLED: [&str; 2] = ["libroctx64.so", "libroctracer64.so"];

/// The copies have unversioned names, and the module's RPATH outranks `LD_LIBRARY_PATH`.
fn install_wheel() -> Scratch {
    let environment = Scratch::new();
    let folder = environment.join("torch/lib");
    fs::create_dir_all(&folder).unwrap();
    let mut module = Client::library("packaging/wheel.c")
        .link_flag("-Wl,--no-as-needed,--disable-new-dtags,-rpath,$ORIGIN");
    for name in BUNDLED {
        let copy = Client::library("packaging/wheel.c").flag("-DBUNDLED");
        let copy = copy.link_flag(format!("-Wl,-soname,{name}")).build();
        fs::copy(&copy, folder.join(name)).unwrap();
        module = module.link_flag(copy);
    }
    fs::copy(module.build(), folder.join("module.so")).unwrap();
    environment
}

/// What the module's own tracer sees when `launcher` starts Python.
fn train(environment: &Scratch, launcher: &str) -> String {
    let python = "python3 -c 'import ctypes; ctypes.CDLL(\"torch/lib/module.so\").train()'";
    let run = Run::new("sh").args(["-c", &format!("{launcher} {python}")]);
    let run = run.env("ROCSCOPE", prefix().join("bin/rocscope"));
    let run = run
        .env_remove("LD_LIBRARY_PATH")
        .current_dir(&**environment);
    run.succeed().stdout
}

#[test]
fn exec_takes_the_place_of_copies_that_a_module_links() {
    let environment = install_wheel();
    assert_eq!(train(&environment, ""), "");
    assert_eq!(train(&environment, "\"$ROCSCOPE\" exec --"), "step\n");
}

#[test]
fn the_manuals_recipe_replaces_the_copies() {
    let manual = fs::read_to_string(repository().join("docs/packaging.md")).unwrap();
    let recipe = manual
        .split("```sh")
        .find(|block| block.contains("VIRTUAL_ENV"));
    let (recipe, _) = recipe.unwrap().split_once("```").unwrap();
    let recipe = recipe.replace("/opt/rocscope", prefix().to_str().unwrap());
    let environment = install_wheel();
    let shell = Run::new("sh").args(["-ec", &recipe]);
    shell.env("VIRTUAL_ENV", &environment).succeed();

    assert_eq!(train(&environment, ""), "step\n");
    let profiler = "\"$ROCSCOPE\" --marker-trace -f csv -d . -o run --";
    assert_eq!(train(&environment, profiler), "step\n");
    let recorded = fs::read_to_string(environment.join("run_marker_api_trace.csv")).unwrap();
    assert_eq!(recorded.matches("step").count(), 1, "{recorded}");
}
