use std::collections::BTreeSet;

use rocscope_abi_tests::{Llama, Scratch};

use crate::trace::Trace;

#[test]
fn llama_bench_is_traced_whole() {
    let folder = Scratch::new();
    let llama = Llama::new(&folder);
    let trace = Trace::record(&llama.installation.runtime, &["--runtime-trace"], |run| {
        llama.bench(run).args("-p 256 -n 32 -r 2".split(' '))
    });
    assert!(trace.output.stdout.contains("tg32"), "{}", trace.output);
    assert!(trace.log.kernels_named("mul_mat").len() > 1000);
    trace.assert_kernels_equal_the_log();
    trace.assert_copies_are_in_the_log();
    let launches: BTreeSet<_> = (trace.launches().iter())
        .map(|it| trace.operation(it))
        .collect();
    assert!(launches.contains("hipLaunchKernel"), "{launches:?}");

    // Most of the copies are small, and HIP does those with a kernel.
    let copies = trace.copy_names();
    let by_kernel = trace.log.kernels_named("__amd_rocclr_copyBuffer").len();
    assert_eq!(copies.len(), by_kernel + trace.records("memory_copy").len());
    assert_eq!(
        BTreeSet::from_iter(copies.iter().map(String::as_str)),
        BTreeSet::from([
            "Memcpy DtoH (Device -> Host)",
            "Memcpy HtoD (Host -> Device)"
        ])
    );
}
