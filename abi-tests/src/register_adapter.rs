//! Builds `register_adapter.c`.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::{Client, hip_major, prefix, repository};

/// The library whose preloading makes HIP and ROCr offer their tables to register.
pub fn register_adapter() -> PathBuf {
    static ADAPTER: LazyLock<PathBuf> = LazyLock::new(|| {
        Client::library(repository().join("abi-tests/src/register_adapter.c"))
            .flag(function_list("COMPILER"))
            .flag(function_list("RUNTIME"))
            .flag(format!("-DHIP_MAJOR={}", hip_major()))
            .link("rocprofiler-register")
            .build()
    });
    ADAPTER.clone()
}

/// A macro with every function in the installed header of one of HIP's tables.
fn function_list(table: &str) -> String {
    let header = format!("rocprofiler-sdk/hip/{}_api_id.h", table.to_lowercase());
    let header = fs::read_to_string(prefix().join("include").join(header)).expect("a header");
    let id_prefix = format!("ROCPROFILER_HIP_{table}_API_ID_");
    let entries: Vec<_> = header
        .lines()
        .filter_map(|line| {
            line.trim()
                .strip_prefix(&id_prefix)?
                .split([' ', ','])
                .next()
        })
        .filter(|name| !["NONE", "LAST"].contains(name))
        .map(|name| match name {
            // The one slot that is named without its version.
            "hipChooseDevice" => format!("X({name},{name}R0600)"),
            _ => format!("X({name},{name})"),
        })
        .collect();
    format!("-D{table}_FUNCTIONS(X)={}", entries.join(" "))
}
