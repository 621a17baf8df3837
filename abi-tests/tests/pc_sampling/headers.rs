//! The C++ headers by which a tool disassembles.

use std::fs;

use rocscope_abi_tests::{Client, Run, Scratch, runtimes, source};

use crate::listing;

#[test]
fn the_codeobj_headers_equal_llvm_objdump_and_name_the_inlining_call() {
    let has_headers = |prefix: &&std::path::Path| {
        let needed = ["include/amd_comgr/amd_comgr.h", "include/elfutils/libdw.h"];
        needed.iter().all(|it| prefix.join(it).exists())
    };
    let Some(rocm) = runtimes()[0].lib.parent().filter(has_headers) else {
        return eprintln!("skipped: only conda-forge's runtime has comgr's and libdw's headers");
    };
    let folder = Scratch::new();
    let image = folder.join("code");
    let compile = "-x hip --offload-device-only --no-gpu-bundle-output --offload-arch=gfx90a -nogpulib -nogpuinc \
                   -B/usr/lib/llvm-19/bin -O2 -gline-tables-only -o";
    (Run::new("clang++-19").args(compile.split_whitespace()))
        .arg(&image)
        .arg(source("pc_sampling/inlined.hip"))
        .succeed();
    let bytes = fs::read(&image).unwrap();
    fs::write(folder.join("a b"), [&[0; 16], &*bytes, &[0; 8]].concat()).unwrap();
    let uri = format!(
        "file://{}/a%20b#offset=0x10&size={}",
        folder.display(),
        bytes.len()
    );

    let decode = Client::program("pc_sampling/decode.cpp")
        .flag(format!("-isystem{}/include", rocm.display()))
        .link_flag(rocm.join("lib/libamd_comgr.so"))
        .link_flag(rocm.join("lib/libdw.so"))
        .link_flag("-Wl,--allow-shlib-undefined");
    let run = Run::new(decode.build()).on(&runtimes()[0]);
    let output = run.arg(&image).arg(uri).succeed();
    let (listing, mut chains) = (listing::of(&image), Vec::new());
    for line in output.stdout.lines() {
        let [address, text, comment] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        let places: Vec<_> = comment.split(" -> ").collect();
        assert_eq!(
            (text.into(), places[0].into()),
            listing[&address.parse().unwrap()]
        );
        let numbers = places.iter().filter_map(|it| it.rsplit(':').next());
        chains.push(numbers.collect::<Vec<_>>().join(" "));
    }
    for chain in ["3 6 10", "6 10", "10"] {
        assert!(chains.iter().any(|it| it == chain), "{chains:?}");
    }
}
