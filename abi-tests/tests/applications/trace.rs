//! A program's trace beside the virtual GPU's log.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use rocscope_abi_tests::{Output, Run, Runtime, Scratch, prefix};
use rocscope_vgpu_log::Log;
use serde_json::Value;

/// Too little to mistake a kernel for its neighbour.
const TOLERANCE_NS: u64 = 400;

pub struct Trace {
    pub output: Output,
    pub log: Log,
    /// The process's part of the JSON output.
    pub json: Value,
    /// Holds the outputs, as `run_*`, and the log.
    folder: Scratch,
}

/// The number at a JSON pointer.
#[track_caller]
pub fn number(value: &Value, pointer: &str) -> u64 {
    let found = value.pointer(pointer).and_then(Value::as_u64);
    found.unwrap_or_else(|| panic!("no number at {pointer} in {value}"))
}

pub fn times(record: &Value) -> [u64; 2] {
    ["/start_timestamp", "/end_timestamp"].map(|pointer| number(record, pointer))
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

impl Trace {
    /// Runs `rocscope` with `options`. `program` adds the program, its arguments and its settings.
    /// It must succeed, with the GPUs in one process, and `rocscope` must warn of nothing.
    #[track_caller]
    pub fn record(runtime: &Runtime, options: &[&str], program: impl FnOnce(Run) -> Run) -> Trace {
        let folder = Scratch::new();
        let rocscope = Run::new(prefix().join("bin/rocscope"))
            .on(runtime)
            .timeout(Duration::from_secs(600))
            .env("ROCSCOPE_VGPU_LOG", &folder)
            .args(options)
            .args(["-f", "json", "chrome", "-o", "run", "-d"])
            .arg(&folder)
            .arg("--");
        let output = program(rocscope).succeed();
        let is_complaint =
            |line: &str| line.starts_with("rocscope") && !line.starts_with("rocscope: wrote");
        assert!(!output.stderr.lines().any(is_complaint), "{output}");
        let mut logs = Log::read_dir(&folder).unwrap();
        assert_eq!(logs.len(), 1);
        let mut json = read_json(&folder.join("run_results.json"));
        Trace {
            output,
            log: logs.remove(0),
            json: json["rocprofiler-sdk-tool"][0].take(),
            folder,
        }
    }

    /// The names of the copies on the GPUs' timeline, those that HIP does with a kernel included.
    pub fn copy_names(&self) -> Vec<String> {
        let chrome = read_json(&self.folder.join("run_trace.json"));
        let events = chrome["traceEvents"].as_array().unwrap().iter();
        let copies = events.filter(|it| it["cat"] == "gpu_memcpy");
        copies
            .map(|it| it["name"].as_str().unwrap().into())
            .collect()
    }

    /// The buffered records of a kind, such as `kernel_dispatch`.
    pub fn records(&self, kind: &str) -> &[Value] {
        self.list(&format!("/buffer_records/{kind}"))
    }

    pub fn list(&self, pointer: &str) -> &[Value] {
        let list = self.json.pointer(pointer).and_then(Value::as_array);
        list.unwrap_or_else(|| panic!("no list at {pointer}"))
    }

    /// A record's operation, such as `hipLaunchKernel`.
    pub fn operation(&self, record: &Value) -> &str {
        let [kind, operation] = ["/kind", "/operation"].map(|it| number(record, it) as usize);
        let names = &self.list("/strings/buffer_records")[kind]["operations"];
        names[operation].as_str().unwrap()
    }

    /// The trace has each kernel of the log and no other, with its name, sizes and times.
    #[track_caller]
    pub fn assert_kernels_equal_the_log(&self) {
        let names: BTreeMap<_, _> = (self.list("/kernel_symbols").iter())
            .map(|it| {
                (
                    number(it, "/kernel_id"),
                    it["kernel_name"].as_str().unwrap(),
                )
            })
            .collect();
        let describe = |record: &Value| {
            let info = &record["dispatch_info"];
            let size = |name| ["/x", "/y", "/z"].map(|axis| number(&info[name], axis) as u32);
            let name = names[&number(info, "/kernel_id")].trim_end_matches(".kd");
            (
                (name, size("grid_size"), size("workgroup_size")),
                times(record),
            )
        };
        let mut traced: Vec<_> = self
            .records("kernel_dispatch")
            .iter()
            .map(describe)
            .collect();
        let mut logged: Vec<_> = (self.log.kernels.iter())
            .map(|it| {
                (
                    (it.name.as_str(), it.grid, it.workgroup),
                    [it.start, it.end],
                )
            })
            .collect();
        traced.sort();
        logged.sort();
        assert_eq!(traced.len(), logged.len());
        for (traced, logged) in traced.iter().zip(&logged) {
            let is_near = |side: usize| traced.1[side].abs_diff(logged.1[side]) <= TOLERANCE_NS;
            assert!(
                traced.0 == logged.0 && is_near(0) && is_near(1),
                "traced {traced:?}\nlogged {logged:?}"
            );
        }
    }

    /// Each traced copy has its bytes in the log, within its times. The log also has ROCr's own.
    #[track_caller]
    pub fn assert_copies_are_in_the_log(&self) {
        for record in self.records("memory_copy") {
            let [start, end] = times(record);
            // The runtime may split a copy.
            let parts = (self.log.copies.iter())
                .filter(|it| start <= it.start + TOLERANCE_NS && it.end <= end + TOLERANCE_NS);
            let bytes: u64 = parts.map(|it| it.bytes).sum();
            assert_eq!(bytes, number(record, "/bytes"), "{record}");
        }
    }

    /// The HIP call that each kernel came from, which began before the kernel did.
    #[track_caller]
    pub fn launches(&self) -> Vec<&Value> {
        let id = |record| number(record, "/correlation_id/internal");
        let calls: BTreeMap<_, _> = self
            .records("hip_api")
            .iter()
            .map(|it| (id(it), it))
            .collect();
        let launch_of = |kernel| {
            let call = *calls
                .get(&id(kernel))
                .unwrap_or_else(|| panic!("no call for {kernel}"));
            assert!(times(call)[0] <= times(kernel)[0], "{call} {kernel}");
            call
        };
        self.records("kernel_dispatch")
            .iter()
            .map(launch_of)
            .collect()
    }
}
