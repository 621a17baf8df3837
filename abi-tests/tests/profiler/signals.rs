//! The program gets each signal once, and starts as it would alone.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use rocscope_abi_tests::*;

use crate::support::*;

const CSV: &str = "--marker-trace -f csv -o x";

#[test]
fn signals_reach_the_program_and_its_own_handler() {
    for (signal, handler) in [
        (libc::SIGTERM, ""),
        (libc::SIGHUP, ""),
        (libc::SIGTERM, "catch:15"),
        (libc::SIGUSR1, "catch:10"),
    ] {
        let folder = Scratch::new();
        let mut run = traced(&folder, CSV, &format!("{handler} ranges:3 hang")).spawn();
        run.read_line();
        run.signal(signal);
        let output = run.wait();
        let expected = if handler.is_empty() {
            (None, Some(signal))
        } else {
            (Some(42), None)
        };
        assert_eq!(
            (output.status.code(), output.status.signal()),
            expected,
            "{output}"
        );
        assert_eq!(marker_rows(&folder, "x"), numbers(0..3));
    }
}

#[test]
fn ctrl_c_ends_the_program_and_not_the_outputs() {
    let folder = Scratch::new();
    let mut run = traced(&folder, CSV, "ranges:3 hang").spawn();
    run.read_line();
    run.signal_group(libc::SIGINT);
    assert_eq!(run.wait().status.signal(), Some(libc::SIGINT));
    assert_eq!(marker_rows(&folder, "x"), numbers(0..3));
}

#[test]
fn the_program_starts_with_the_signal_settings_of_an_untraced_one() {
    let (folder, show) = (Scratch::new(), ["grep", "^Sig[BIC]", "/proc/self/status"]);
    let untraced = Run::new(show[0]).args(&show[1..]).succeed();
    assert_eq!(
        rocscope(&folder, "--").args(show).succeed().stdout,
        untraced.stdout
    );
}

#[test]
fn ignored_and_blocked_signals_limits_and_closed_streams_are_inherited() {
    let prepare =
        "ulimit -Sn 99; exec <&-; exec env --ignore-signal=PIPE,HUP,CHLD --block-signal=USR1,TERM";
    let show = "grep -hsE '^(Sig[BI]|Max open|flags)' /proc/self/status /proc/self/limits /proc/self/fdinfo/0";
    let shown = |wrapper| {
        shell(&Scratch::new(), &format!("{prepare} {wrapper} {show}"))
            .output()
            .stdout
    };
    let alone = shown("");
    assert!(
        alone.contains("SigBlk:\t0000000000004200") && alone.contains(" 99 "),
        "{alone}"
    );
    assert_eq!([shown("$0 --"), shown("$0 exec --")], [alone.as_str(); 2]);
}

/// Real-time signals queue, so no copy can hide in another. Each higher one comes after all lower ones.
#[test]
fn each_signal_arrives_once_however_it_is_addressed() {
    let (counted, last) = (libc::SIGRTMIN(), libc::SIGRTMIN() + 1);
    let program = Client::program("profiler/print_signals.c").build();
    for (option, leaves_group) in [("", ""), ("", "leave"), ("--profile-mpi-ranks 1", "")] {
        let folder = Scratch::new();
        let run = rocscope(&folder, option)
            .arg("--")
            .arg(&program)
            .args(leaves_group.split_whitespace());
        let mut run = run.env("PMI_RANK", "0").env("PMI_SIZE", "2").spawn();
        assert_eq!(run.read_line(), "ready");
        for signal in [counted, libc::SIGTERM, libc::SIGUSR1, libc::SIGURG].repeat(3) {
            for send in [Process::signal_group, Process::signal] {
                send(&run, signal);
                run.signal(last);
                assert_eq!(
                    [(); 2].map(|()| number_in(&run.read_line()) as i32),
                    [signal, last]
                );
            }
        }
        run.signal(libc::SIGHUP);
        assert!(run.wait().status.success());
    }
}

fn state(pid: u32) -> Option<char> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once(") ")?.1.chars().next()
}

#[test]
fn stopping_and_continuing_the_command_does_that_to_the_program() {
    let folder = Scratch::new();
    let mut run = traced(&folder, CSV, "mark:a wait").spawn();
    let pid = number_in(&run.read_line());
    run.signal(libc::SIGTSTP);
    wait_until(|| [pid, run.id()].map(state) == [Some('T'); 2]);
    run.signal(libc::SIGCONT);
    run.write_line("");
    assert!(run.wait().status.success());
}

#[test]
fn killing_rocprofv3_kills_the_program_and_keeps_its_recording() {
    let folder = Scratch::new();
    let run = Run::new(prefix().join("bin/rocprofv3"))
        .current_dir(&folder)
        .args(CSV.split(' '));
    let mut run = run.arg("--").arg(script()).args(["mark:a", "hang"]).spawn();
    let pid = number_in(&run.read_line());
    run.signal(libc::SIGKILL);
    wait_until(|| matches!(state(pid), None | Some('Z')));
    rocscope(&folder, "convert").succeed();
    assert_eq!(marker_rows(&folder, "x"), ["a"]);
}
