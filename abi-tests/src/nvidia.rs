//! Clients that use NVIDIA's interfaces, with the headers and libraries of its wheels.

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;

use crate::{Client, python_package};

static WHEELS: LazyLock<PathBuf> = LazyLock::new(|| python_package("nvidia"));

#[derive(Clone, Copy, Debug)]
pub enum Cuda {
    V12,
    V13,
}

impl Cuda {
    pub const ALL: [Self; 2] = [Self::V12, Self::V13];

    pub fn runtime(self) -> PathBuf {
        WHEELS.join(match self {
            Self::V12 => "cuda_runtime/lib/libcudart.so.12",
            Self::V13 => "cu13/lib/libcudart.so.13",
        })
    }

    pub fn cupti(self) -> PathBuf {
        WHEELS.join(match self {
            Self::V12 => "cuda_cupti/lib/libcupti.so.12",
            Self::V13 => "cu13/lib/libcupti.so.13",
        })
    }

    /// Makes the headers of CUDA, CUPTI and NVTX available.
    pub fn headers(self, client: Client) -> Client {
        let own: &[&str] = match self {
            Self::V12 => &["cuda_cupti", "cuda_runtime"],
            Self::V13 => &[],
        };
        // CUDA 12 has the few headers of `crt/` only in the wheel of its compiler, so it borrows 13's.
        let client = client.flag("-I").flag(crate::source("cuda"));
        (own.iter().chain(&["cu13", "nvtx"])).fold(client, |client, wheel| {
            client
                .flag("-isystem")
                .flag(WHEELS.join(wheel).join("include"))
        })
    }

    /// A program that makes up CUPTI's records, with `tests/cuda/stand_in.h`.
    pub fn with_stand_in(self, program: Client) -> Result<PathBuf> {
        let stand_in = self
            .headers(Client::library("cuda/stand_in.c"))
            .name("libcupti-stand-in.so")
            .flag(format!("-DREAL_CUPTI={:?}", self.cupti()))
            .try_build()?;
        self.headers(program).link_flag(stand_in).try_build()
    }
}
