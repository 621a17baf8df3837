//! Python's frames among the native ones.

use std::path::PathBuf;
use std::{env, fs};

use rocscope_abi_tests::*;
use rocscope_model::Stack;

use crate::support::*;

/// The system's, and those in a list like `PATH`.
fn interpreters() -> Vec<PathBuf> {
    let more = env::var_os("ROCSCOPE_TEST_PYTHONS");
    let more = more.iter().flat_map(env::split_paths);
    more.chain(["/usr/bin/python3".into()]).collect()
}

/// The frames of the test's own two files, with the lines of Python's.
fn outline(stack: &Stack) -> Vec<(&str, u32)> {
    let own = stack.frames.iter().filter_map(|frame| {
        // Names are qualified from 3.11 on.
        let name = function(frame).rsplit('.').next()?;
        match frame.file.as_ref()?.rsplit_once("stacks/sites.")?.1 {
            "py" => Some((name, frame.line?)),
            _ => Some((name, 0)),
        }
    });
    own.collect()
}

#[test]
fn frames_are_woven_in_while_the_gil_is_released() {
    let library = optimised(Client::library("stacks/sites.hip")).build();
    let line = |name| site("sites.py", name);
    for python in interpreters() {
        println!("{}", python.display());
        let folder = Scratch::new();
        let run = traced(&runtimes()[0], &folder, "").arg(&python);
        run.arg(source("stacks/sites.py")).arg(&library).succeed();
        let stacks = Stacks::read(&folder);
        let (launch, module) = (("launch", 0), ("<module>", line("train")));

        let constructor = stacks.of("kernel 1");
        let wanted = [
            launch,
            ("__init__", line("1")),
            ("train", line("model")),
            module,
        ];
        assert_eq!(outline(constructor), wanted);
        let is_python = |it: &&rocscope_model::Frame| it.module.is_none();
        assert_eq!(constructor.frames.iter().filter(is_python).count(), 3);
        let names = functions(constructor);
        assert!(!constructor.is_cut && !names.contains(&"_PyEval_EvalFrameDefault"));
        assert_eq!(
            outline(stacks.of("kernel 2")),
            [
                launch,
                ("batches", line("2")),
                ("train", line("batches")),
                module
            ]
        );
        assert_eq!(
            outline(stacks.of("kernel 3")),
            [
                launch,
                ("called_back", line("3")),
                ("call_back", 0),
                ("train", line("call_back")),
                module
            ]
        );
        assert_eq!(
            outline(stacks.of("kernel 4")),
            [launch, ("größe_步", line("4"))]
        );
        let deep = stacks.of("kernel 5");
        assert!(
            deep.is_cut && functions(deep).last() == Some(&"descend"),
            "{deep}"
        );

        let folded = fs::read_to_string(folder.join("x_stacks.folded")).unwrap();
        for blocks in [6, 7] {
            let stack = stacks.of(&format!("kernel {blocks}"));
            let file = stack.frames.iter().find(is_python).unwrap().file.clone();
            assert_eq!(file, Some(format!("a;b\n{blocks}.py")));
            assert!(
                folded.contains(&format!(";<module> (a,b {blocks}.py:1);")),
                "{folded}"
            );
        }
    }
}
