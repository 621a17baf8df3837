use rocscope_analysis::{Analysis, FindingKind, IdleCause};
use rocscope_model::{Role, View};

use crate::script::*;

/// Three steps of 1000, in each of which `own` gives a rank's work and the time at which that ends.
fn job(ranks: u32, own: impl Fn(&mut Script, u32, u64) -> u64) -> Analysis {
    let rank = |rank| {
        let mut it = Script {
            rank: Some(rank),
            ..Script::default()
        };
        for start in [0, 1000, 2000] {
            it.range(&format!("step {start}"), start..start + 1000);
            let ready = own(&mut it, rank, start);
            it.range("exchange", ready..start + 999);
            it.kernel("ncclDevKernel_Generic", ready, ready..start + 1000);
            it.call(
                "hipStreamSynchronize",
                Role::WaitStream,
                ready + 1..start + 999,
            );
        }
        it
    };
    analyze(&(0..ranks).map(rank).collect::<Vec<_>>(), &View::default())
}

fn forward(it: &mut Script, start: u64, length: u64) -> u64 {
    it.range("forward", start..start + 5);
    it.kernel("gemm", start, start..start + length);
    start + length
}

#[test]
fn the_rank_that_computes_longest_is_named_and_not_those_that_wait() {
    for ranks in [2, 4] {
        let analysis = job(ranks, |it, rank, start| {
            forward(it, start, if rank == 1 { 990 } else { 400 })
        });
        assert_eq!(findings(&analysis), [(FindingKind::SlowRank, 3 * 590)]);
        assert_eq!(
            analysis.findings[0].title,
            "Rank 1 computes for longer than the others in `forward`"
        );
        let ranks = analysis.ranks.unwrap();
        assert_eq!(
            (ranks.slowest, ranks.ranks[0].exposed_communication_ns),
            (Some(1), 1800)
        );
        assert!(
            ranks
                .ranges
                .iter()
                .chain(&ranks.kernels)
                .all(|it| it.rank == 1),
            "{ranks:?}"
        );
    }
}

#[test]
fn a_range_that_one_rank_runs_is_an_imbalance() {
    let analysis = job(4, |it, rank, start| {
        let end = forward(it, start, 400);
        if rank == 2 {
            it.range("checkpoint", end..end + 590);
        }
        end + if rank == 2 { 590 } else { 0 }
    });
    let expected = [
        FindingKind::SlowRank,
        FindingKind::Idle(IdleCause::HostWork),
    ];
    assert_eq!(findings(&analysis), expected.map(|kind| (kind, 3 * 590)));
    assert_eq!(
        analysis.findings[0].title,
        "Rank 2 is late on the host in `checkpoint`"
    );
    assert!(analysis.findings[0].detail.starts_with("Only it runs"));
}

#[test]
fn even_ranks_have_only_the_communication_that_compute_does_not_hide() {
    let analysis = job(4, |it, _, start| forward(it, start, 800) - 100);
    assert_eq!(
        findings(&analysis),
        [(FindingKind::ExposedCommunication, 600)]
    );
    assert_eq!(
        (
            analysis.ranks.unwrap().slowest,
            analysis.gpus[0].communication_ns
        ),
        (None, 900)
    );
}

#[test]
fn a_range_makes_a_kernel_a_collective_only_if_nothing_else_names_one() {
    for (exchange, expected) in [
        ("ncclKernel_SendRecv", [30, 100]),
        ("own_exchange", [0, 130]),
    ] {
        let mut it = Script::default();
        it.range("## KJTAllToAllTensorsAwaitable wait() ##", 0..20);
        it.kernel(exchange, 5, 10..110);
        it.kernel("permute_2D_data_kernel", 15, 110..140);
        let gpu = &it.analyze().gpus[0];
        assert_eq!([gpu.compute_ns, gpu.communication_ns], expected);
    }
}
