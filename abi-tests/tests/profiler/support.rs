//! Runs `script.c` under `rocscope`, and reads what that leaves.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rocscope_abi_tests::*;
use rocscope_format::{Dispatch, Encode, Record, Recording, Section, Summary, Tagged, Window};
use rocscope_vgpu_log::Log;

pub fn script() -> PathBuf {
    Client::program("profiler/script.c")
        .link("rocprofiler-sdk-roctx")
        .build()
}

pub fn gpu_script() -> PathBuf {
    Client::program("profiler/script.hip")
        .link("rocprofiler-sdk-roctx")
        .build()
}

/// `rocscope` with space-separated arguments, working in `folder`.
pub fn rocscope(folder: &Path, arguments: &str) -> Run {
    Run::new(prefix().join("bin/rocscope"))
        .current_dir(folder)
        .args(arguments.split_whitespace())
}

/// A shell script in `folder`, with `rocscope` as `$0` and the script of steps as `$1`.
pub fn shell(folder: &Path, commands: &str) -> Run {
    Run::new("bash")
        .current_dir(folder)
        .args(["-c", commands])
        .arg(prefix().join("bin/rocscope"))
        .arg(script())
}

/// The script's `steps` under `rocscope`.
pub fn traced(folder: &Path, options: &str, steps: &str) -> Run {
    rocscope(folder, options)
        .arg("--")
        .arg(script())
        .args(steps.split_whitespace())
}

/// The same with GPU steps. The virtual GPU's log goes into `folder`.
pub fn traced_on(runtime: &Runtime, folder: &Path, options: &str, steps: &str) -> Run {
    let run = rocscope(folder, options)
        .arg("--")
        .arg(gpu_script())
        .args(steps.split_whitespace());
    run.on(runtime).env("ROCSCOPE_VGPU_LOG", folder)
}

pub fn gpu_log(folder: &Path) -> Log {
    Log::read_dir(folder)
        .unwrap()
        .into_iter()
        .find(|log| !log.kernels.is_empty())
        .expect("no kernel ran")
}

/// The number in a line such as `pid 12`.
pub fn number_in(line: &str) -> u32 {
    line.split_whitespace()
        .last()
        .and_then(|number| number.parse().ok())
        .unwrap_or_else(|| panic!("no number in {line:?}"))
}

pub fn kill(pid: u32, signal: i32) {
    // SAFETY: no pointer is involved.
    assert_eq!(unsafe { libc::kill(pid.cast_signed(), signal) }, 0);
}

#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(100);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_says(output: &Output, code: i32, text: &str) {
    assert!(
        output.status.code() == Some(code) && output.stderr.contains(text),
        "wanted {code} and {text:?}: {output}"
    );
}

/// Every file below `folder` but the manifest of each set of outputs.
pub fn files(folder: &Path) -> Vec<String> {
    let mut names = all_files(folder);
    names.retain(|name| !name.ends_with(".manifest"));
    names
}

/// Every file below `folder`, hidden ones too, by its relative name and in order.
pub fn all_files(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type().unwrap().is_dir() {
            names.extend(
                all_files(&entry.path())
                    .into_iter()
                    .map(|inner| format!("{name}/{inner}")),
            );
        } else {
            names.push(name);
        }
    }
    names.sort();
    names
}

/// One column of a CSV file whose cells hold no commas.
#[track_caller]
pub fn column(path: &Path, name: &str) -> Vec<String> {
    let text =
        fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let mut rows = text.lines().map(|line| {
        line.split(',')
            .map(|cell| cell.trim_matches('"').to_owned())
    });
    let index = rows
        .next()
        .unwrap()
        .position(|title| title == name)
        .unwrap();
    rows.map(|mut row| row.nth(index).unwrap()).collect()
}

/// The texts in `<prefix>_marker_api_trace.csv`.
#[track_caller]
pub fn marker_rows(folder: &Path, prefix: &str) -> Vec<String> {
    column(
        &folder.join(format!("{prefix}_marker_api_trace.csv")),
        "Function",
    )
}

/// A kept recording, in memory.
pub struct Kept {
    pub summary: Summary,
    records: Vec<(Section, Vec<u8>)>,
}

impl Kept {
    #[track_caller]
    pub fn read(folder: &Path, prefix: &str) -> Self {
        let recording =
            Recording::open(folder.join(format!("{prefix}_recording.rocscope"))).unwrap();
        let mut records = Vec::new();
        for section in Section::ALL {
            recording
                .for_each(section, |record| records.push((section, record.to_vec())))
                .unwrap();
        }
        assert_eq!(recording.damage(), []);
        Self {
            summary: recording.summary(),
            records,
        }
    }

    pub fn records(&self, section: Section) -> impl Iterator<Item = Record<'_>> {
        let records = self
            .records
            .iter()
            .filter(move |record| record.0 == section);
        records.map(|(_, bytes)| Tagged::of(bytes).unwrap().decode().unwrap())
    }

    pub fn ranges(&self, section: Section) -> Vec<String> {
        let ranges = pick!(self, section, Range);
        ranges
            .iter()
            .map(|range| String::from_utf8_lossy(range.text).into_owned())
            .collect()
    }

    pub fn dispatches(&self) -> Vec<Dispatch<'_>> {
        pick!(self, Section::Events, Dispatch)
    }

    pub fn windows(&self) -> Vec<Window> {
        pick!(self, Section::Events, Window)
    }

    /// Which of the script's launches were recorded, counted from 1.
    pub fn launches(&self) -> Vec<u32> {
        let mut grids: Vec<_> = self
            .dispatches()
            .iter()
            .map(|dispatch| dispatch.grid[0])
            .collect();
        grids.sort_unstable();
        grids
    }

    pub fn kernel_name(&self, id: u64) -> String {
        let symbols = pick!(self, Section::Metadata, KernelSymbol);
        let symbol = symbols
            .iter()
            .find(|symbol| symbol.id == id)
            .expect("the kernel is not named");
        String::from_utf8_lossy(symbol.name).into_owned()
    }
}

/// The records of one type in a section of a [`Kept`] recording.
macro_rules! pick {
    ($kept:expr, $section:expr, $type:ident) => {
        $kept
            .records($section)
            .filter_map(|record| match record {
                rocscope_format::Record::$type(record) => Some(record),
                _ => None,
            })
            .collect::<Vec<_>>()
    };
}
pub(crate) use pick;

pub fn numbers(range: std::ops::Range<usize>) -> Vec<String> {
    range.map(|number| number.to_string()).collect()
}
