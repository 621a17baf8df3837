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

const RCCL: Packages = Packages {
    name: "rccl",
    suite: debian::ROCM7_SUITE,
    with_dependencies: &["librccl1"],
    alone: &["librccl-dev"],
};
