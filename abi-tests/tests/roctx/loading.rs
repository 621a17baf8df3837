//! Opening and closing the libraries, in any order and from constructors.

use crate::*;

fn opener() -> Run {
    Run::new(Client::program("roctx/opener.c").build()).named_tool(tool())
}

#[test]
fn every_load_order_gives_each_marker_once() {
    let mut orders = vec![vec![]];
    for name in [
        "libroctx64.so",
        "librocprofiler-sdk-roctx.so",
        "librocprofiler-register.so",
        "librocprofiler-sdk.so",
    ] {
        let insertions = |order: &Vec<_>| {
            let at = |place| [&order[..place], &[name], &order[place..]].concat();
            (0..=order.len()).map(at).collect::<Vec<_>>()
        };
        orders = orders.iter().flat_map(insertions).collect();
    }
    assert_eq!(orders.len(), 24);
    for order in orders {
        prints(&opener().args(order), &"sdk sees opened\n".repeat(20));
    }
}

#[test]
fn two_copies_of_each_library_give_each_marker_once() {
    let copies = Scratch::new();
    let mut run = opener();
    for name in [
        "libroctx64.so.4",
        "librocprofiler-sdk-roctx.so.1",
        "librocprofiler-register.so.0",
    ] {
        fs::copy(library(name), copies.join(name)).unwrap();
        run = run.arg(library(name)).arg(copies.join(name));
    }
    prints(&run, &"sdk sees opened\n".repeat(40));
}

#[test]
fn ranges_nest_in_a_process_with_no_static_tls_to_spare() {
    let run = opener().args(["libroctx64.so", "librocprofiler-sdk-roctx.so"]);
    prints(
        &run.env("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=0"),
        &"sdk sees opened\n".repeat(20),
    );
}

#[test]
fn all_libraries_share_one_stack_and_one_series_of_ids() {
    let program = Client::program("roctx/shared_stack.c").build();
    let (old, new) = (
        library("libroctx64.so.4"),
        library("librocprofiler-sdk-roctx.so.1"),
    );
    let folder = Scratch::new();
    let copy = folder.join("libroctx64.so.4");
    fs::copy(&old, &copy).unwrap();
    for order in [[&old, &new, &copy], [&new, &copy, &old]] {
        let expected = "0 1 2 2 1 0 -1 #1 #2 #3 0 1 2 2 1 0 -1 #4 #5 #6 ";
        let run = Run::new(&program).args(order);
        prints(&run, expected);
        prints(&run.named_tool(tool()), expected);
    }
}

fn host_of(plugin: Client) -> Run {
    Run::new(Client::program("roctx/plugin_host.c").build()).arg(plugin.build())
}

#[test]
fn a_constructor_may_wait_for_a_thread_that_makes_the_first_marker() {
    for roctx in LIBRARIES {
        prints(
            &host_of(
                Client::library("roctx/constructor.c")
                    .flag("-DJOIN")
                    .link(roctx),
            ),
            "",
        );
    }
}

#[test]
fn a_constructor_overtakes_a_thread_that_needs_its_lock_to_start_the_tool() {
    let run = host_of(Client::library("roctx/constructor.c").link("roctx64"));
    let output = run.named_tool(tool()).succeed();
    let mut seen: Vec<_> = output.stdout.lines().collect();
    seen.sort_unstable();
    assert_eq!(
        seen,
        ["sdk sees constructor", "sdk sees thread"],
        "{output}"
    );
}
