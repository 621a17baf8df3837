use rocscope_abi_tests::Client;
use rocscope_abi_tests::provision::debian;

use crate::RCCL;
use crate::trace::Trace;

#[test]
fn rccl_reaches_its_peer_gpu_directly() {
    let installation = RCCL.install();
    let lib = &installation.runtime.lib;
    let program = Client::program("applications/rccl_peers.cpp")
        .flag("-D__HIP_PLATFORM_AMD__")
        .flag("-isystem")
        .flag(installation.root.join("usr/include"))
        .flag("-isystem")
        .flag(debian::rocm7().unwrap().join("include"))
        .link_flag(lib.join("librccl.so.1"))
        .link_flag(lib.join("libamdhip64.so.7"))
        .link_flag("-Wl,--allow-shlib-undefined")
        .build();
    let trace = Trace::record(&installation.runtime, &["--kernel-trace"], |run| {
        run.arg(program)
            .env("ROCSCOPE_VGPU_GPUS", "2")
            .env("NCCL_SOCKET_IFNAME", "lo")
            .env("NCCL_DEBUG", "INFO")
    });
    assert!(trace.output.stdout.contains("via P2P"), "{}", trace.output);
    trace.assert_kernels_equal_the_log();
    let collectives = trace.log.kernels_named("ncclDevKernel");
    let mut gpus: Vec<_> = collectives.iter().map(|it| it.gpu).collect();
    gpus.sort();
    assert_eq!(gpus, [0, 1]);
}
