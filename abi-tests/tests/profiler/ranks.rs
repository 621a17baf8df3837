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
