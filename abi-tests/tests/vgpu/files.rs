use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::Path;
use std::{env, fs};

use rocscope_abi_tests::{Client, Run, runtimes};

const TOPOLOGIES: [&str; 2] = [
    "/sys/class/kfd/kfd/topology",
    "/sys/devices/virtual/kfd/kfd/topology",
];

fn with_two_gpus(program: impl AsRef<Path>) -> Run {
    Run::new(program.as_ref())
        .on(&runtimes()[0])
        .env("ROCSCOPE_VGPU_GPUS", "2")
}

/// Each file below `folder` with its first line.
fn list(folder: &Path, into: &mut BTreeSet<String>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let path = entry.path();
        assert_eq!(entry.file_type().unwrap().is_dir(), path.is_dir());
        if entry.metadata().unwrap().is_dir() {
            list(&path, into);
        } else {
            let text = fs::read_to_string(&path).unwrap();
            into.insert(format!(
                "{} {}",
                path.display(),
                text.lines().next().unwrap()
            ));
        }
    }
}

/// Runs itself again, on the virtual GPU.
#[test]
fn rust_and_cpp_read_the_same_topology_at_both_paths() {
    let Some(cpp_lister) = env::var_os("CPP_LISTER") else {
        let output = with_two_gpus(env::current_exe().unwrap())
            .arg("rust_and_cpp_read_the_same_topology")
            .env("CPP_LISTER", Client::program("vgpu/listing.cpp").build())
            .succeed();
        return assert!(output.stdout.contains("1 passed"), "{output}");
    };
    for topology in TOPOLOGIES {
        let mut files = BTreeSet::new();
        list(Path::new(topology), &mut files);
        assert!(files.contains(&format!("{topology}/nodes/2/io_links/1/properties type 11")));
        let cpp = std::process::Command::new(&cpp_lister)
            .arg(topology)
            .output()
            .unwrap();
        assert_eq!(
            files,
            str::from_utf8(&cpp.stdout)
                .unwrap()
                .lines()
                .map(String::from)
                .collect()
        );

        let at = |path| format!("{topology}/{path}");
        assert_eq!(
            fs::read_to_string(at("nodes/1/..//./2/gpu_id")).unwrap(),
            "40002\n"
        );
        assert_eq!(
            fs::metadata(at("nodes/3")).unwrap_err().kind(),
            ErrorKind::NotFound
        );
        assert_eq!(
            fs::read_dir(at("generation_id")).unwrap_err().kind(),
            ErrorKind::NotADirectory
        );
        assert_eq!(
            fs::write(at("generation_id"), "2").unwrap_err().kind(),
            ErrorKind::PermissionDenied
        );
    }
    let exists = ["kfd", "dri/renderD129", "dri/renderD130"]
        .map(|name| Path::new("/dev").join(name).exists());
    assert_eq!(exists, [true, true, false]);
}

#[test]
fn shell_tools_see_it_and_other_files_are_untouched() {
    let script = format!(
        "ls {0}/nodes && cat {0}/nodes/*/gpu_id && echo own >file && cat file && ls",
        TOPOLOGIES[0]
    );
    let output = with_two_gpus("sh").args(["-c", &script]).succeed();
    assert_eq!(output.stdout, "0\n1\n2\n0\n40001\n40002\nown\nfile\n");
    assert_eq!(output.stderr, "");
}

#[test]
fn a_device_or_the_topology_can_be_missing() {
    let paths = [
        "/dev/kfd",
        "/dev/dri/renderD128",
        "/dev/dri/renderD129",
        TOPOLOGIES[0],
        TOPOLOGIES[1],
    ];
    for missing in paths {
        let output = with_two_gpus("ls")
            .args(["-d", "-U"])
            .args(paths)
            .env(
                "ROCSCOPE_VGPU_MISSING",
                missing.trim_end_matches("/kfd/topology"),
            )
            .output();
        let others = paths.into_iter().filter(|path| *path != missing);
        assert!(output.stdout.lines().eq(others), "{missing}: {output}");
    }
}

#[test]
fn each_gpu_has_a_card_and_a_render_node_in_sysfs() {
    let script = "ls $0 && readlink $0/card1 && ls $0/card1/device/drm \
        && cat $0/card1/device/vendor $0/renderD129/device/device && ! readlink $0/card1/device/vendor";
    let output = with_two_gpus("sh")
        .args(["-c", script, "/sys/class/drm"])
        .succeed();
    assert_eq!(
        output.stdout,
        "card0\ncard1\nrenderD128\nrenderD129\n\
         ../../devices/pci0000:11/0000:11:00.0/drm/card1\n\
         card1\nrenderD129\n0x1002\n0x740f\n"
    );
}
