//! Others' programs under `rocscope`, each trace held to the virtual GPU's log.
//!
//! They take gigabytes, so only `cargo xtask test --applications` runs this area.

mod llama;
mod rccl;
mod rccl_peers;
mod rocblas;
mod rocrtst;
mod trace;

use rocscope_abi_tests::provision::applications::Packages;
use rocscope_abi_tests::provision::debian;

/// One set, since llama.cpp needs rocBLAS too.
const LLAMA_AND_ROCBLAS: Packages = Packages {
    name: "llama-rocblas",
    suite: debian::SUITE,
    with_dependencies: &[
        "llama.cpp-tools",
        "libggml0-backend-hip",
        "librocblas4-bench",
    ],
    alone: &[],
};

const RCCL: Packages = Packages {
    name: "rccl",
    suite: debian::ROCM7_SUITE,
    with_dependencies: &["librccl1"],
    alone: &["librccl-dev"],
};
