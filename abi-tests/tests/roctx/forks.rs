//! Forks around the first marker, which is when the libraries use the dynamic loader.

use crate::*;

const UNTRACED: &str = "was forked during another thread's dlopen or dlclose";

fn forks(roctx: &str, mode: &str) -> Run {
    let program = Client::program("roctx/forks.c").link(roctx);
    Run::new(program.link_flag("-rdynamic").build()).arg(mode)
}

fn plain_library() -> Client {
    Client::library("register/runtime.c")
}

#[test]
fn a_fork_during_the_first_marker_leaves_both_processes_working() {
    for roctx in LIBRARIES {
        let run = markers(roctx, "fork");
        let traced = run.clone().named_tool(tool());
        for _ in 0..20 {
            prints(&run, "");
            let output = traced.succeed();
            assert_eq!(output.stdout, "sdk sees parent\n");
            let mut warnings = output.stderr.lines();
            assert!(
                warnings.all(|line| line.ends_with("is not traced")),
                "{output}"
            );
        }
    }
}

#[test]
fn a_child_forked_while_another_thread_walks_the_libraries_is_traced() {
    for roctx in LIBRARIES {
        prints(&forks(roctx, "walk"), "");
        prints(&forks(roctx, "walk").preload(tool()), "sdk sees child\n");
    }
}

#[test]
fn such_a_child_says_that_it_cannot_load_a_tool() {
    let output = forks("roctx64", "walk").named_tool(tool()).succeed();
    assert_eq!(
        (&*output.stdout, output.stderr.lines().count()),
        ("", 1),
        "{output}"
    );
    assert!(
        output
            .stderr
            .ends_with("had locked the list of libraries\n"),
        "{output}"
    );
}

#[test]
fn such_a_child_may_start_threads_before_its_first_marker() {
    prints(
        &forks("rocprofiler-sdk-roctx", "walk").env("CHILD_HAS_THREADS", "1"),
        "",
    );
}

#[test]
fn any_other_child_loads_its_tools() {
    for roctx in LIBRARIES {
        let run = forks(roctx, "quiet").named_tool(tool());
        prints(&run, "sdk sees child\n");
        prints(&run.env("CHILD_HAS_THREADS", "1"), "sdk sees child\n");
    }
}

#[test]
fn a_first_marker_in_a_fork_handler_waits_for_nothing() {
    let program = Client::program("roctx/fork_handlers.c")
        .link_flag("-rdynamic")
        .build();
    for roctx in LIBRARIES {
        for handler in ["prepare", "parent", "child"] {
            prints(
                &Run::new(&program)
                    .arg(format!("lib{roctx}.so"))
                    .arg(handler),
                "marked\n",
            );
        }
    }
}

#[test]
fn a_child_forked_during_a_dlopen_runs_and_says_why_no_tool_does() {
    let folder = Scratch::new();
    let pipe = folder.join("libpipe.so");
    fs::copy(plain_library().build(), &pipe).unwrap();
    let library = plain_library().link_flag("-Wl,--no-as-needed");
    let library = library.link_flag(&pipe).build();
    fs::remove_file(&pipe).unwrap();
    Run::new("mkfifo").arg(&pipe).succeed();
    for roctx in LIBRARIES {
        let run = forks(roctx, "open").arg(&library).env("PIPE", &pipe);
        prints(&run, "");
        let output = run.named_tool(tool()).succeed();
        assert!(output.stderr.trim_end().ends_with(UNTRACED), "{output}");
        assert_eq!(output.stderr.lines().count(), 1, "{output}");
    }
}

#[test]
fn each_child_forked_among_reloads_is_traced_or_says_why_not() {
    for roctx in LIBRARIES {
        prints(&forks(roctx, "reloads").arg(plain_library().build()), "");
        // The start files run exit handlers at `dlclose`, under a lock that no child gets back.
        let library = plain_library().link_flag("-nostartfiles").build();
        let run = forks(roctx, "reloads").arg(library);
        let output = run.named_tool(tool()).succeed();
        let traced = output.stdout.matches("sdk sees child\n").count();
        let untraced = output.stderr.matches("this process was forked").count();
        assert_eq!(traced + untraced, 100, "{output}");
    }
}

#[test]
fn a_fork_waits_for_a_tools_constructor_even_if_that_calls_the_sdk() {
    let tool = Client::library("roctx/tool.c").source("roctx/early_tool.c");
    let run = forks("roctx64", "constructor").named_tool(tool.link("rocprofiler-sdk").build());
    let output = run.succeed();
    assert!(
        output.stdout.starts_with("constructor ends\n") && output.stdout.contains("fork ends\n"),
        "{output}"
    );
}

#[test]
fn tools_that_start_in_a_fork_handler_never_take_the_child_for_its_parent() {
    let program = Client::program("roctx/fork_handlers.c")
        .link_flag("-rdynamic")
        .build();
    let run = |handler| {
        Run::new(&program)
            .args(["libroctx64.so", handler])
            .named_tool(tool())
    };
    for run in [
        run("prepare"),
        run("prepare").preload(library("librocprofiler-sdk.so.1")),
    ] {
        let output = run.succeed();
        assert_eq!(
            output.stdout,
            "sdk sees forking\nmarked\nsdk sees second child\n"
        );
        assert_eq!(
            output.stderr.matches("is not traced\n").count(),
            1,
            "{output}"
        );
    }
    prints(
        &run("child"),
        "sdk sees forking\nmarked\nsdk sees first child\nsdk sees second child\n",
    );
}
