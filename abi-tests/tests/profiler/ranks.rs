//! Parallel jobs.

use std::fs;

use rocscope_abi_tests::*;
use rocscope_format::Section;

use crate::support::*;

/// Four ranks of Open MPI, each of which marks its number.
fn mpirun(folder: &Scratch, options: &str) -> Output {
    let launcher = "--allow-run-as-root --oversubscribe --bind-to none -n 4";
    let run = Run::new("mpirun")
        .current_dir(folder)
        .args(launcher.split(' '))
        .arg(prefix().join("bin/rocscope"));
    let rank = r#"exec "$0" push:step mark:rank$OMPI_COMM_WORLD_RANK pop pid"#;
    run.args(options.split(' '))
        .args(["--", "sh", "-c", rank])
        .arg(script())
        .succeed()
}

fn marks(folder: &Scratch, prefix: &str) -> Vec<String> {
    let mut rows = marker_rows(folder, prefix);
    rows.retain(|text| text != "step");
    rows.sort();
    rows
}

#[test]
fn four_ranks_leave_recordings_that_merge_into_one_timeline() {
    let folder = Scratch::new();
    mpirun(&folder, "--marker-trace -f csv -d shared -o job");
    let recordings = files(&folder.join("shared"))
        .into_iter()
        .filter(|name| name.ends_with("_recording.rocscope"));
    assert_eq!(recordings.count(), 4);
    assert_eq!(marks(&folder, "shared/job"), ["rank0"]);

    rocscope(&folder, "merge shared").succeed();
    assert!(folder.join("shared/merged_results.pftrace").exists());
    assert!(
        fs::read_to_string(folder.join("shared/merged_report.html"))
            .unwrap()
            .contains("rank3")
    );
    rocscope(&folder, "merge shared -f csv -o all").succeed();
    assert_eq!(marks(&folder, "all"), ["rank0", "rank1", "rank2", "rank3"]);
    rocscope(&folder, "merge shared -f csv -o some --rank 0,2-3").succeed();
    assert_eq!(marks(&folder, "some"), ["rank0", "rank2", "rank3"]);
}

#[test]
fn only_the_chosen_ranks_are_traced_and_all_run() {
    let folder = Scratch::new();
    let output = mpirun(
        &folder,
        "--marker-trace -f raw -o %rank%of%size% --profile-mpi-ranks 1,3",
    );
    assert_eq!(output.stdout.matches("pid").count(), 4);
    assert_eq!(
        files(&folder),
        ["1of4_recording.rocscope", "3of4_recording.rocscope"]
    );
}

#[test]
fn ranks_come_from_slurm_from_mpirun_inside_it_or_from_named_variables() {
    let slurm = [("SLURM_PROCID", "5"), ("SLURM_NTASKS", "8")];
    let cases: [(&str, &[_], _); 3] = [
        ("", &[], (5, 8)),
        ("", &[("PMI_RANK", "1"), ("PMI_SIZE", "2")], (1, 2)),
        (
            "--mpi-world-rank-variable RANK --mpi-world-size-variable WORLD_SIZE",
            &[("RANK", "6"), ("WORLD_SIZE", "7")],
            (6, 7),
        ),
    ];
    for (options, variables, expected) in cases {
        let folder = Scratch::new();
        let run = traced(
            &folder,
            &format!("--marker-trace -f csv -o r%rank% {options}"),
            "mark:a",
        );
        slurm
            .iter()
            .chain(variables)
            .fold(run, |run, (name, value)| run.env(name, value))
            .succeed();
        let kept = Kept::read(&folder, &format!("r{}", expected.0));
        let process = pick!(kept, Section::Metadata, Process)[0];
        assert_eq!((process.rank, process.world_size), expected);
        assert!(!pick!(kept, Section::Metadata, ClockPair).is_empty());
    }
}

/// One rank of a job whose ranks run one after the other.
fn rank(folder: &Scratch, [rank, size]: [u32; 2], options: &str, steps: &str) -> Run {
    let run = traced(folder, &format!("--marker-trace {options}"), steps);
    run.env("OMPI_COMM_WORLD_RANK", rank.to_string())
        .env("OMPI_COMM_WORLD_SIZE", size.to_string())
}

fn traces(folder: &Scratch) -> Vec<String> {
    let names = files(folder).into_iter();
    let traces =
        names.filter_map(|name| Some(name.strip_suffix("_marker_api_trace.csv")?.to_owned()));
    traces
        .map(|prefix| format!("{prefix}={}", marker_rows(folder, &prefix).join("+")))
        .collect()
}

#[test]
fn a_name_that_no_other_rank_wants_stays_as_given() {
    let folder = Scratch::new();
    for names in ["-d own -o out", "-o r%env{OMPI_COMM_WORLD_RANK}%"] {
        rank(&folder, [1, 2], &format!("-f csv {names}"), "mark:a").succeed();
    }
    assert_eq!(traces(&folder), ["own/out=a", "r1=a"]);
}

#[test]
fn rank_0_gets_a_shared_name_even_if_it_ends_last() {
    let folder = Scratch::new();
    for round in ["old", "new"] {
        let pids = [2, 1, 0].map(|number| {
            let steps = format!("mark:{round}{number} pid");
            number_in(
                &rank(&folder, [number, 3], "-f csv -o job", &steps)
                    .succeed()
                    .stdout,
            )
        });
        let mut expected = [
            format!("job_{}={round}2", pids[0]),
            format!("job_{}={round}1", pids[1]),
            format!("job={round}0"),
        ];
        let mut found = traces(&folder);
        expected.sort();
        found.sort();
        assert_eq!(found, expected);
    }
}

#[test]
fn no_rank_of_an_earlier_job_is_left_among_a_later_ones() {
    let folder = Scratch::new();
    let launch = |name: &str, ranks: &[u32], size| {
        for &number in ranks {
            let run = rank(
                &folder,
                [number, size],
                "-f csv -o r%rank%",
                &format!("mark:{name}"),
            );
            run.env("PMIX_NAMESPACE", name).succeed();
        }
    };
    launch("large", &[0, 1, 2], 3);
    launch("small", &[1, 0], 2);
    assert_eq!(traces(&folder), ["r0=small", "r1=small"]);
    launch("failed", &[0], 2);
    assert_eq!(traces(&folder), ["r0=failed"]);
}

#[test]
fn jobs_whose_names_hold_their_size_are_all_kept() {
    let folder = Scratch::new();
    for place in [[0, 2], [1, 2], [0, 4]] {
        rank(&folder, place, "-f csv -o %rank%of%size%", "mark:a").succeed();
    }
    assert_eq!(traces(&folder), ["0of2=a", "0of4=a", "1of2=a"]);
}

#[test]
fn merge_takes_the_latest_of_two_jobs_in_one_folder() {
    let folder = Scratch::new();
    for (name, number) in [("old", 0), ("old", 1), ("new", 1), ("new", 0)] {
        rank(
            &folder,
            [number, 2],
            "-f raw -d out",
            &format!("mark:{name}{number}"),
        )
        .succeed();
    }
    assert_says(
        &rocscope(&folder, "merge out -f csv").output(),
        0,
        "latest of 2 runs",
    );
    assert_eq!(marks(&folder, "out/merged"), ["new0", "new1"]);
}

#[test]
fn ranks_from_a_launcher_inside_the_job_name_the_files() {
    let folder = Scratch::new();
    for (ranks, expected) in [("0 1", &["r0=0", "r1=1"][..]), ("0", &["r0=0"])] {
        let launcher = format!("for r in {ranks}; do RANK=$r WORLD_SIZE=2 $0 mark:$r & done; wait");
        shell(
            &folder,
            &format!("$0 --marker-trace -f csv -o r%rank% -- sh -c '{launcher}' $1"),
        )
        .succeed();
        assert_eq!(traces(&folder), expected);
    }
}

#[test]
fn convert_writes_every_rank_when_one_has_lost_its_rocscope() {
    let folder = Scratch::new();
    for number in [0, 1] {
        rank(&folder, [number, 3], "-o r%rank%", "mark:whole").succeed();
    }
    let mut run = rank(&folder, [2, 3], "-o r%rank%", "mark:killed hang").spawn();
    run.read_line();
    run.signal_group(libc::SIGKILL);
    run.wait();
    rocscope(&folder, "convert -f csv").succeed();
    assert_eq!(traces(&folder), ["r0=whole", "r1=whole", "r2=killed"]);
}
