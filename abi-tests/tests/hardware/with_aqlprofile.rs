//! Hardware counters, of which the number of waves is known on any GPU.

use std::collections::BTreeMap;
use std::path::Path;

use rocscope_abi_tests::{Client, Run, Scratch, aqlprofile_runtimes, prefix, repository};

pub type Row = BTreeMap<String, String>;

pub fn rows(path: &Path) -> Vec<Row> {
    let mut reader = csv::Reader::from_path(path).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

#[test]
fn each_kernel_of_the_example_has_its_waves_and_a_roofline() {
    let pipeline = Client::program(repository().join("examples/pipeline.hip"))
        .link("rocprofiler-sdk-roctx")
        .build();
    for runtime in aqlprofile_runtimes() {
        let folder = Scratch::new();
        let output = (Run::new(prefix().join("bin/rocscope"))
            .on(runtime)
            .current_dir(&folder))
        .args("--roofline --pmc SQ_WAVES GRBM_COUNT -f csv -o x --".split(' '))
        .arg(&pipeline)
        .succeed();
        print!("{}", output.stderr);
        assert!(output.stderr.contains("\n  accumulate "), "{output}");
        let agents = rows(&folder.join("x_agent_info.csv"));
        let mut counted = rows(&folder.join("x_counter_collection.csv"));
        counted.retain(|row| row["Kernel_Name"].contains("(float*"));
        let of = |name| {
            counted
                .iter()
                .filter(move |row| row["Counter_Name"] == name)
        };
        let number = |text: &String| text.parse::<f64>().unwrap();
        let has_cycles = of("GRBM_COUNT").filter(|row| number(&row["Counter_Value"]) > 0.0);
        assert_eq!([of("SQ_WAVES").count(), has_cycles.count()], [6; 2]);
        for row in of("SQ_WAVES") {
            let is_own = |it: &&Row| row["Agent_Id"] == format!("Agent {}", it["Logical_Node_Id"]);
            let lanes = number(&agents.iter().find(is_own).unwrap()["Wave_Front_Size"]);
            let waves = number(&row["Grid_Size"]) / lanes;
            assert_eq!(number(&row["Counter_Value"]), waves, "{row:?}");
        }
    }
}
