//! Runs programs with `--call-stacks`, and reads their recordings through the model.

use std::fs;
use std::path::{Path, PathBuf};

use rocscope_abi_tests::*;
use rocscope_model::{Detail, Frame, Input, Stack, Trace, View};

/// Tail calls would leave no frames.
pub fn optimised(client: Client) -> Client {
    let flags = [
        "-O2",
        "-g",
        "-fomit-frame-pointer",
        "-fno-optimize-sibling-calls",
    ];
    flags.into_iter().fold(client, Client::flag)
}

pub fn rocscope(folder: &Path, arguments: &str) -> Run {
    Run::new(prefix().join("bin/rocscope"))
        .current_dir(folder)
        .args(arguments.split_whitespace())
}

/// To be followed by a program.
pub fn traced(runtime: &Runtime, folder: &Path, options: &str) -> Run {
    rocscope(
        folder,
        &format!("--call-stacks -o x {options} -f raw folded --"),
    )
    .on(runtime)
}

/// The number of the line of `file` that ends with `site: <name>`.
pub fn site(file: &str, name: &str) -> u32 {
    let text = fs::read_to_string(source("stacks").join(file)).unwrap();
    let is_site = |line: &str| line.ends_with(&format!("site: {name}"));
    text.lines().position(is_site).expect(name) as u32 + 1
}

pub fn function(frame: &Frame) -> &str {
    frame.function.as_deref().unwrap_or("?")
}

pub fn functions(stack: &Stack) -> Vec<&str> {
    stack.frames.iter().map(function).collect()
}

pub fn recordings(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    paths
        .filter(|it| it.extension().is_some_and(|it| it == "rocscope"))
        .collect()
}

/// Each activity's stack, under a label such as `kernel 3`, `copy`, `allocation 4096` or a call's name.
pub struct Stacks {
    pub all: Vec<(String, Option<Stack>)>,
    pub distinct: Vec<Stack>,
}

impl Stacks {
    /// Of every recording in `folder`.
    pub fn read(folder: &Path) -> Self {
        let paths = recordings(folder);
        let (view, mut all, mut distinct) = (View::default(), Vec::new(), Vec::new());
        let trace = Trace::new(Input::recordings(&paths), &view);
        for process in trace.processes() {
            distinct.extend(process.tables.stacks.values().cloned());
            let read = process.activities(|activity| {
                let label = match activity.detail {
                    _ if activity.transfer().is_some() => "copy".into(),
                    Detail::Kernel(_, it) => format!("kernel {}", it.grid.unwrap()[0]),
                    Detail::Allocation(it) => format!("allocation {}", it.bytes.unwrap_or(0)),
                    _ => activity.name.into(),
                };
                all.push((label, process.tables.stacks.get(&activity.stack).cloned()));
                Ok(())
            });
            read.unwrap();
        }
        assert!(trace.problems().is_empty(), "{:?}", trace.problems());
        Self { all, distinct }
    }

    #[track_caller]
    pub fn each(&self, label: &str) -> Vec<&Stack> {
        let chosen = self.all.iter().filter(|it| it.0 == label);
        chosen
            .map(|it| {
                it.1.as_ref()
                    .unwrap_or_else(|| panic!("{label} has no stack"))
            })
            .collect()
    }

    /// The one stack that all of them have.
    #[track_caller]
    pub fn of(&self, label: &str) -> &Stack {
        let mut stacks = self.each(label);
        stacks.dedup();
        assert_eq!(stacks.len(), 1, "{label}: {stacks:#?}");
        stacks[0]
    }
}
