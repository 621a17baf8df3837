//! Files made for sharing give no secrets away.

use std::fs;
use std::path::Path;

use rocscope_format::Process;
use serde_json::json;

use crate::recording::{Writer, process, range};
use crate::{Converted, every_format};

#[test]
fn secrets_of_the_command_and_the_environment_are_in_no_output() {
    let record = |folder: &Path| {
        let command = b"train\0--api-key\0hunter2\0HF_TOKEN=hunter2\0--max-tokens\x00100\0";
        let environment = b"WANDB_API_KEY=hunter2\0DB=postgres://me:hunter2@db/x\0LANG=C\0";
        let mut it = Writer::new(
            folder,
            Process {
                command,
                environment,
                ..process()
            },
        );
        it.event(range(1, b"step", [0, 1]));
        it.kill()
    };
    let out = Converted::new(record, &every_format());
    assert_eq!(out.outcome.files.len(), 9);
    for file in out.outcome.files.iter().chain([&out.path("results.def")]) {
        assert!(
            !fs::read(file)
                .unwrap()
                .windows(7)
                .any(|it| it == b"hunter2"),
            "{}",
            file.display()
        );
    }
    let shown = "train --api-key *** HF_TOKEN=*** --max-tokens 100";
    assert!(out.text("report.html").contains(shown));
    assert_eq!(
        out.json()["metadata"]["command"],
        json!(shown.split(' ').collect::<Vec<_>>())
    );
    assert_eq!(
        out.query(["SELECT command, environment FROM rocpd_info_process"]),
        [json!([[
            shown,
            r#"{"WANDB_API_KEY":"***","DB":"postgres://me:***@db/x","LANG":"C"}"#
        ]])]
    );
}
