use std::fs;

use crate::trace::{Trace, number, times};
use rocscope_abi_tests::provision::applications::LLAMA_AND_ROCBLAS;

#[test]
fn rocblas_bench_has_each_gemm_inside_its_range() {
    let installation = LLAMA_AND_ROCBLAS.install();
    let lib = &installation.runtime.lib;
    let version = fs::read_dir(lib.join("rocblas")).unwrap().next().unwrap();
    let trace = Trace::record(&installation.runtime, &["--runtime-trace"], |run| {
        run.arg(
            installation
                .root
                .join("usr/libexec/rocm/librocblas4-bench/rocblas-bench"),
        )
        .args("-f gemm -r s -m 512 -n 512 -k 512 --cold_iters 2 --iters 10".split(' '))
        .library_path(lib.join("blas"))
        .env(
            "ROCBLAS_TENSILE_LIBPATH",
            version.unwrap().path().join("library"),
        )
        // Prints each call, and puts a range with the same text around it.
        .env("ROCBLAS_LAYER", "1")
    });
    trace.assert_kernels_equal_the_log();
    trace.assert_copies_are_in_the_log();
    assert_eq!(trace.log.kernels_named("Cijk_").len(), 12);
    let matrices = trace
        .records("memory_copy")
        .iter()
        .map(|it| number(it, "/bytes"));
    assert_eq!(matrices.collect::<Vec<_>>(), [512 * 512 * 4; 3]);

    let text_of = |range| {
        let id = number(range, "/correlation_id/internal");
        let mut texts = trace.list("/strings/marker_api").iter();
        texts.find(|it| it["key"] == id).unwrap()["value"]
            .as_str()
            .unwrap()
    };
    let mut ranges: Vec<_> = (trace.records("marker_api").iter())
        .map(|range| (times(range), text_of(range)))
        .collect();
    ranges.sort();
    let printed = trace
        .output
        .stderr
        .lines()
        .filter(|line| line.starts_with("rocblas_"));
    assert_eq!(
        ranges.iter().map(|it| it.1).collect::<Vec<_>>(),
        printed.collect::<Vec<_>>()
    );

    ranges.retain(|(_, text)| text.starts_with("rocblas_sgemm,N,N,512,512,512"));
    let mut launches: Vec<_> = trace.launches().into_iter().map(times).collect();
    launches.sort();
    assert_eq!(ranges.len(), launches.len());
    for ((range, _), launch) in ranges.iter().zip(launches) {
        assert!(
            range[0] <= launch[0] && launch[1] <= range[1],
            "{range:?} {launch:?}"
        );
    }
}
