//! The HSA domains, and pools under pressure.

use rocscope_abi_tests::{Client, Run, Scratch, runtimes};
use rocscope_vgpu_log::Log;

fn program(file: &str) -> Run {
    Run::new(
        Client::program(file)
            .link("roctracer64")
            .link_rocm("hsa-runtime64")
            .build(),
    )
}

const ONE_RUN: &str = "\
event ALLOCATE host 1048576
event DEVICE host type 0 id 0
event ALLOCATE device 1048576
event DEVICE device type 1 id 1
event DEVICE host type 1 id 1
event MEMCOPY host 32
call hsa_signal_load_relaxed = 1
call hsa_amd_memory_async_copy of 1048576 = 0
call hsa_amd_memory_async_copy_rect of 2,3,4 direction 2
event ALLOCATE device 0
";

#[test]
fn calls_events_and_copies_are_traced_across_a_restart_of_hsa() {
    for runtime in runtimes() {
        let logs = Scratch::new();
        let output = program("roctracer/hsa.c")
            .on(runtime)
            .env("ROCSCOPE_VGPU_LOG", &logs)
            .succeed();
        let (copies, rest): (Vec<_>, Vec<_>) = output
            .stdout
            .split_inclusive('\n')
            .partition(|line| line.starts_with("copy"));
        assert_eq!(rest.concat(), ONE_RUN.repeat(2), "{}", runtime.name);

        let log = Log::read_dir(&logs).unwrap().remove(0);
        assert_eq!((copies.len(), log.copies.len()), (2, 2), "{output}");
        for (line, logged) in copies.iter().zip(&log.copies) {
            let numbers: Vec<u64> = line.split_whitespace().flat_map(str::parse).collect();
            assert_eq!(numbers[0], logged.bytes);
            assert!(
                numbers[1].abs_diff(logged.start) < 1000 && numbers[2].abs_diff(logged.end) < 1000,
                "{line} {logged:?}"
            );
        }
    }
}

fn pools(mode: &str) -> Run {
    program("roctracer/pools.cpp").on(&runtimes()[0]).arg(mode)
}

#[test]
fn pools_lose_nothing_with_many_threads_reentry_forks_or_no_thread_of_their_own() {
    pools("awkward").succeed().assert_no_warning();
}

#[test]
fn a_stuck_callback_holds_up_neither_the_program_nor_a_flush() {
    pools("stuck")
        .env("ROCSCOPE_WAIT_LIMIT_MS", "100")
        .succeed();
}

#[test]
fn records_left_at_exit_come_before_any_destructor_unless_that_is_unsafe() {
    assert_eq!(
        pools("exit").succeed().stdout,
        "7 records before the destructor\n"
    );

    let output = pools("exit-with-local").succeed();
    assert_eq!(output.stdout, "0 records before the destructor\n");
    assert!(
        output.stderr.contains("rocscope: 7 roctracer records"),
        "{output}"
    );
}
