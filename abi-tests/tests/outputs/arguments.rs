//! The arguments and results of a real program's HIP calls.

use rocscope_abi_tests::{Client, Run, Scratch, prefix, runtimes};
use serde_json::{Value, json};

use crate::{column, items, read};

const PATH: &str = "/no/\"such\"/'module';\n--<b>";
const FILE_NOT_FOUND: u64 = 301;

/// The records of the calls of `name`.
fn calls<'a>(process: &'a Value, name: &str) -> Vec<&'a Value> {
    let kinds = &process["strings"]["buffer_records"];
    let index = |number: &Value| number.as_u64().unwrap() as usize;
    items(&process["buffer_records"]["hip_api"])
        .filter(|it| kinds[index(&it["kind"])]["operations"][index(&it["operation"])] == name)
        .collect()
}

#[test]
fn json_and_rocpd_have_each_calls_arguments_on_both_routes() {
    let program = Client::program("profiler/script.hip").link("rocprofiler-sdk-roctx");
    let long = "x".repeat(5000);
    for by_register in [false, true] {
        let folder = Scratch::new();
        let runtime = runtimes()[0].with_register_adapter(by_register);
        let run = Run::new(prefix().join("bin/rocscope")).on(&runtime);
        run.current_dir(&*folder)
            .args([
                "--hip-trace",
                "-f",
                "json",
                "rocpd",
                "-d",
                ".",
                "-o",
                "run",
                "--",
            ])
            .arg(program.build())
            .args(["forward", "forward", "copy:4096"])
            .args([PATH, &long].map(|path| format!("module:{path}")))
            .succeed();

        let file = read("json", &folder.join("run_results.json"), &[]);
        let process = &file["rocprofiler-sdk-tool"][0];
        let launch = calls(process, "hipLaunchKernel")[1];
        assert_eq!(
            launch["args"][1],
            json!({"type": "18rocprofiler_dim3_t", "name": "numBlocks", "value": "{z=1, y=1, x=2}"})
        );
        assert_eq!(launch["retval"], json!({"uint64_t_retval": 0}));
        let loads = calls(process, "hipModuleLoad");
        assert_eq!(
            column(&loads[0]["args"], "name"),
            json!(["module", "fname"])
        );
        assert_eq!(loads[0]["args"][1]["value"], PATH);
        assert_eq!(loads[1]["args"][1]["value"], long[..2047]);
        if by_register {
            assert_eq!(loads[0]["retval"]["uint64_t_retval"], FILE_NOT_FOUND);
        }

        let of = |function: &str, argument: &str| {
            format!(
                "SELECT arg.type, arg.value FROM regions JOIN region_args arg USING (id)
                 WHERE regions.name = '{function}' AND arg.name = '{argument}' ORDER BY start LIMIT 1"
            )
        };
        let queries = [
            &*of("hipMemcpyAsync", "sizeBytes"),
            &of("hipMemcpyAsync", "kind"),
            &of("hipModuleLoad", "fname"),
            "PRAGMA foreign_key_check",
        ];
        assert_eq!(
            read("sql", &folder.join("run_results.db"), &queries),
            json!([
                [["unsigned long", "4096"]],
                [["hipMemcpyKind", "HostToDevice"]],
                [["char const*", PATH]],
                [],
            ])
        );
    }
}
