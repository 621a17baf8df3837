use std::collections::BTreeSet;

use rocscope_abi_tests::Client;
use rocscope_abi_tests::provision::debian;
use serde_json::Value;

use crate::RCCL;
use crate::trace::{Trace, number};

#[test]
fn rccl_on_two_gpus_has_each_collective_linked_to_its_kernel() {
    let installation = RCCL.install();
    let lib = &installation.runtime.lib;
    let program = Client::program("applications/rccl.cpp")
        .flag("-D__HIP_PLATFORM_AMD__")
        .flag("-isystem")
        .flag(installation.root.join("usr/include"))
        .flag("-isystem")
        .flag(debian::rocm7().unwrap().join("include"))
        .link_flag(lib.join("librccl.so.1"))
        .link_flag(lib.join("libamdhip64.so.7"))
        .link_flag("-Wl,--allow-shlib-undefined")
        .build();
    let trace = Trace::record(
        &installation.runtime,
        &["--rccl-trace", "--kernel-trace"],
        |run| {
            // RCCL's ranks find each other through a socket, even within one process.
            run.arg(program)
                .env("ROCSCOPE_VGPU_GPUS", "2")
                .env("NCCL_SOCKET_IFNAME", "lo")
                .env("NCCL_RAS_ENABLE", "0")
        },
    );
    trace.assert_kernels_equal_the_log();

    let link = |kernel: &Value| {
        let is_its = |call: &&Value| {
            call["correlation_id"]["internal"] == kernel["collective_correlation_id"]
        };
        let call = trace.records("rccl_api").iter().find(is_its)?;
        let gpu = number(kernel, "/dispatch_info/agent_id/handle");
        Some((
            (trace.operation(call), number(call, "/bytes")),
            (call["communicator"].as_str()?, gpu),
        ))
    };
    let (mut collectives, places): (Vec<_>, BTreeSet<_>) = trace
        .records("kernel_dispatch")
        .iter()
        .filter_map(link)
        .unzip();
    collectives.sort();
    assert_eq!(
        collectives,
        [[("ncclAllGather", 600); 2], [("ncclAllReduce", 4000); 2]].concat()
    );
    assert_eq!(trace.log.kernels_named("ncclDevKernel").len(), 4);
    // Each communicator keeps to a GPU of its own.
    let (communicators, gpus): (BTreeSet<_>, BTreeSet<_>) = places.iter().copied().unzip();
    assert_eq!([places.len(), communicators.len(), gpus.len()], [2; 3]);
}
