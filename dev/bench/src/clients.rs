//! The programs and tools under `clients/`. Every install runs the same binaries.

use std::path::PathBuf;

use anyhow::Result;
use rocscope_abi_tests::{Client, Cuda, repository};

use crate::workload::Roctx;

pub fn source(file: &str) -> PathBuf {
    repository().join("dev/bench/clients").join(file)
}

pub fn program(file: &str) -> Client {
    Client::program(source(file))
        .flag("-O2")
        .flag("-I")
        .flag(source(""))
}

pub fn library(file: &str) -> Client {
    Client::library(source(file))
        .flag("-O2")
        .flag("-I")
        .flag(source(""))
}

pub fn ranges(roctx: Roctx) -> Result<PathBuf> {
    let ranges = program("ranges.c");
    match roctx {
        Roctx::Empty => ranges.link_flag(library("empty_roctx.c").try_build()?),
        Roctx::Roctx64 => ranges.link("roctx64"),
        Roctx::Sdk => ranges.link("rocprofiler-sdk-roctx"),
    }
    .try_build()
}

pub fn lttng_ranges() -> Result<PathBuf> {
    program("ranges.c")
        .link_flag(library("lttng_roctx.c").link("lttng-ust").try_build()?)
        .try_build()
}

pub fn nvtx_ranges() -> Result<PathBuf> {
    (Cuda::V13.headers(program("ranges.c")))
        .flag("-DTHROUGH_NVTX")
        .try_build()
}

pub fn switches() -> Client {
    program("switches.hip").link("rocprofiler-sdk-roctx")
}
