//! Our numbers and offsets against NVIDIA's headers.

use std::fs;

use rocscope_abi_tests::{Client, Cuda, Scratch};

#[allow(dead_code)]
#[path = "../../../profiler/cuda/src/layout.rs"]
mod layout;

const PRELUDE: &str = r#"
#include <nvtx3/nvToolsExt.h>
#include <stddef.h>
#include "stand_in.h"
#define in_all_transfers(field) \
    (offsetof(CUpti_ActivityMemcpy6, field) == offsetof(CUpti_ActivityMemset4, field) && \
     offsetof(CUpti_ActivityMemcpy6, field) == offsetof(CUpti_ActivityMemcpyPtoP4, field) \
         ? offsetof(CUpti_ActivityMemcpy6, field) : 0)
int main(void) {}
"#;

#[test]
fn numbers_and_offsets_are_those_of_cuda_12_and_13() {
    let assertion = |(definition, value): &(&str, u64)| {
        format!("_Static_assert({definition} == {value}, \"{definition}\");\n")
    };
    let assertions: String = layout::DEFINITIONS.iter().map(assertion).collect();
    let folder = Scratch::new();
    let file = folder.join("layouts.c");
    fs::write(&file, PRELUDE.to_owned() + &assertions).unwrap();
    for cuda in Cuda::ALL {
        cuda.headers(Client::program(&file)).build();
    }
}
