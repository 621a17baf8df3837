//! OpenMP tracing, on LLVM's runtime.

mod trace;

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use rocscope_abi_tests::{Client, Run, Scratch, host, library, source};
use trace::Trace;

const LLVM: &str = "/usr/lib/llvm-19/lib";

fn tool_client() -> Client {
    Client::library("openmp/tool.c")
        .link("rocprofiler-sdk")
        .link_flag("-Wl,-Bsymbolic")
}

static TOOL: LazyLock<PathBuf> = LazyLock::new(|| tool_client().build());
static WORK_TOOL: LazyLock<PathBuf> =
    LazyLock::new(|| tool_client().name("libwork.so").flag("-DONLY_WORK").build());

/// The program as Clang compiles it, in a folder that lasts as long as the test.
struct Program(Scratch);

impl Program {
    fn new(flags: &[&str]) -> Self {
        let folder = Scratch::new();
        let mut clang = Command::new("clang-19");
        clang
            .args(["-fopenmp", "-Wall", "-Wextra", "-Werror"])
            .args(flags)
            .arg(source("openmp/program.c"));
        host::output(clang.arg("-o").arg(folder.join("program"))).unwrap();
        Self(folder)
    }

    fn run(&self, mode: &str) -> Run {
        on_libomp(self.0.join("program"), mode)
    }
}

fn on_libomp(program: PathBuf, mode: &str) -> Run {
    Run::new(program)
        .arg(mode)
        .library_path(LLVM)
        .env("OMP_WAIT_POLICY", "passive")
}

#[test]
fn every_construct_is_reported_by_callback_and_by_buffer() {
    let trace = Trace::of(Program::new(&[]).run("constructs").tool(&*TOOL));
    trace.assert_sound();
    for (operation, count) in [
        ("omp_callback_functions", 1),
        ("omp_thread_begin", 3),
        ("omp_thread_end", 3),
        ("omp_parallel_begin", 1),
        ("omp_parallel_end", 1),
        ("omp_implicit_task", 4),
        ("omp_work", 6),
        ("omp_masked", 1),
        ("omp_task_create", 2),
        ("omp_task_schedule", 4),
        ("omp_dependences", 2),
        ("omp_lock_init", 2),
        ("omp_lock_destroy", 1),
        ("omp_nest_lock", 2),
        ("omp_flush", 3),
    ] {
        assert_eq!(
            trace.lines("record", operation).count(),
            count,
            "{operation}"
        );
    }
    let locks = |operation| {
        trace
            .lines("instant", operation)
            .filter(|line| line.get("kind") == "1")
            .count()
    };
    assert_eq!(
        [
            "omp_mutex_acquire",
            "omp_mutex_acquired",
            "omp_mutex_released"
        ]
        .map(locks),
        [3; 3]
    );
    let waits = trace.lines("record", "omp_sync_region_wait").count();
    assert!(waits >= 10 && waits == trace.lines("record", "omp_sync_region").count());
    assert_eq!(trace.lines("status", "1,1").count(), 1);

    let region = trace.lines("instant", "omp_parallel_begin").next().unwrap();
    assert_eq!(region.get("requested_parallelism"), "3");
    assert_eq!(region.get("requested_parallelism.type"), "j,0,0");
    assert_eq!(region.get("parallel_data.type"), "P11ompt_data_t,1,1");
    assert!(
        region
            .get("encountering_task_frame")
            .starts_with("{exit_frame=0, enter_frame=")
    );
    assert!(region.get("codeptr_ra").starts_with("0x"));
    let masked = trace.lines("exit", "omp_masked").next().unwrap();
    assert_eq!(
        [masked.get("endpoint"), masked.get("parallel_data")],
        ["scope_end", "1"]
    );
    let lock = trace.lines("instant", "omp_nest_lock").next().unwrap();
    assert_eq!(lock.get("ancestor"), masked.get("id"));
    assert!(
        trace
            .lines("instant", "omp_lock_init")
            .all(|line| line.get("impl.type") == "j,0,0")
    );
    let completed = trace
        .lines("instant", "omp_task_schedule")
        .filter(|line| line.get("prior_task_status") == "task_complete");
    assert_eq!(
        completed
            .map(|line| line.get("prior_task_data"))
            .collect::<Vec<_>>(),
        ["2", "3"]
    );
}

#[test]
fn offloading_is_reported_with_its_details() {
    let target = format!("-fopenmp-targets={}-pc-linux-gnu", std::env::consts::ARCH);
    let program = Program::new(&[&target, "-DOFFLOAD"]);
    let trace = Trace::of(
        program
            .run("offload")
            .env("OMP_TARGET_OFFLOAD", "mandatory")
            .tool(&*TOOL),
    );
    trace.assert_sound();
    let details = |operation| {
        trace
            .lines("record", operation)
            .map(|line| line.get("detail"))
            .collect::<Vec<_>>()
    };
    assert_eq!(details("omp_target_emi"), ["77"]);
    assert_eq!(details("omp_target_submit_emi"), ["1"]);
    let transfers = trace
        .lines("exit", "omp_target_data_op_emi")
        .filter(|line| line.get("bytes") == "100");
    let transfers: Vec<_> = transfers.map(|line| line.get("optype")).collect();
    assert_eq!(
        transfers,
        [
            "target_data_alloc",
            "target_data_transfer_to_device",
            "target_data_transfer_from_device"
        ]
    );
    assert_eq!(
        details("omp_target_data_op_emi")
            .iter()
            .filter(|&&bytes| bytes == "100")
            .count(),
        3
    );
    assert!(
        trace
            .lines("instant", "omp_device_initialize")
            .all(|line| line.get("type.type") == "PKc,1,0")
    );
    assert_eq!(trace.lines("instant", "omp_device_load").count(), 1);
}

#[test]
fn a_single_from_gcc_gets_the_end_that_the_runtime_leaves_out() {
    let program = Client::program("openmp/program.c")
        .flag("-fopenmp")
        .link_flag(format!("{LLVM}/libomp.so"))
        .build();
    let trace = Trace::of(on_libomp(program, "singles").tool(&*WORK_TOOL));
    trace.assert_sound();
    let executed = trace
        .lines("exit", "omp_work")
        .filter(|line| line.get("work_type") == "work_single_executor");
    assert_eq!(executed.count(), 50);
    assert_eq!(
        trace
            .lines("record", "omp_work")
            .filter(|line| line.get("ancestor") == "0")
            .count(),
        100
    );
    assert_eq!(trace.lines("record", "omp_implicit_task").count(), 0);
}

#[test]
fn cancelled_loops_untied_tasks_and_forks_do_no_harm() {
    let program = Program::new(&[]);
    let trace = Trace::of(
        program
            .run("cancelled")
            .env("OMP_CANCELLATION", "true")
            .tool(&*TOOL),
    );
    trace.assert_sound();
    assert_eq!(trace.lines("record", "omp_work").count(), 2);
    assert!(trace.lines("record", "omp_cancel").count() >= 1);
    assert_eq!(
        trace
            .lines("instant", "omp_error")
            .next()
            .unwrap()
            .get("message"),
        "on purpose"
    );

    let trace = Trace::of(program.run("untied").tool(&*TOOL));
    trace.assert_sound();
    assert_eq!(trace.lines("record", "omp_task_create").count(), 100);

    let forks = program.run("forks").tool(&*TOOL).succeed().stdout;
    assert_eq!(forks.matches("record\tomp_parallel_begin").count(), 3);
    assert_eq!(forks.matches("status\t1,1").count(), 2);
}

#[test]
fn threads_contexts_and_the_process_may_end_at_any_time() {
    let program = Program::new(&[]);
    let trace = Trace::of(program.run("lifetimes").tool(&*TOOL));
    trace.assert_sound();
    assert_eq!(trace.lines("record", "omp_implicit_task").count(), 6);
    assert_eq!(trace.kinds().last(), Some("alive"));

    let trace = Trace::of(program.run("switches").preload(&*TOOL));
    trace.assert_sound();
    assert!(
        trace
            .kinds()
            .take_while(|&kind| kind != "between")
            .all(|kind| kind != "exit")
    );
    assert_eq!(trace.lines("record", "omp_implicit_task").count(), 2);
}

#[test]
fn the_runtime_is_taken_only_for_a_tool_that_wants_it() {
    let program = Program::new(&[]);
    let other = Client::library("openmp/other_tool.c").build();
    let late = program
        .run("late")
        .arg(&*TOOL)
        .preload(library("librocprofiler-sdk.so.1"))
        .preload(other)
        .succeed();
    assert_eq!(
        late.stdout,
        "asked\tother\nrefused\tROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED\nstatus\t0,0\n"
    );
    assert!(late.stderr.contains("OpenMP has started"), "{late}");

    let forwarding = tool_client()
        .name("libforwarding.so")
        .flag("-DFORWARD")
        .build();
    let trace = Trace::of(program.run("constructs").preload(forwarding));
    assert_eq!(trace.kinds().next(), Some("forwarded"));
    assert_eq!(trace.lines("record", "omp_parallel_begin").count(), 1);
}

#[test]
fn a_late_tool_joins_one_that_has_the_runtime() {
    let trace = Trace::of(Program::new(&[]).run("late").arg(&*TOOL).tool(&*WORK_TOOL));
    assert_eq!(trace.lines("record", "omp_parallel_begin").count(), 1);
    assert_eq!(trace.lines("instant", "omp_callback_functions").count(), 1);
}
