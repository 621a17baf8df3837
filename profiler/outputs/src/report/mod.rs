//! One HTML page that needs nothing else.
//!
//! The page's code comes first. Its data follows as a JSON array of items, each of which refers only
//! to earlier ones, so a page that was cut short still shows its timeline. `page.js` lists the items.

mod slices;
mod tables;

use std::io;

use rocscope_model::{Event, Trace};

use crate::Options;
use crate::support::files::Files;
use crate::support::text::put;
use slices::Slices;
use tables::Figures;

const FILE: &str = "report.html";
const CLOSING: &str = "]</script>\n</body>\n</html>\n";

/// Longer names are cut, since a page cannot show them anyway.
const MAX_NAME: usize = 2000;

pub fn file_names() -> Vec<String> {
    vec![FILE.into()]
}

pub fn write(trace: &Trace, _: &Options, files: &mut Files) -> io::Result<()> {
    let mut file = files.text(FILE)?;
    let page = include_str!("page.html")
        .replace("/* style */", include_str!("page.css"))
        .replace(
            "/* script */",
            concat!(include_str!("page.js"), include_str!("timeline.js")),
        );
    put!(
        &mut file.buffer,
        page.as_str(),
        r#"<script id="data" type="application/json">[[]"#
    );
    let mut slices = Slices::new(&mut file.buffer, trace);
    file.flush(CLOSING)?;

    let mut tables = Figures::default();
    for process in trace.processes() {
        let mut totals = tables::ProcessTotals::new(&process, files.scratch_folder());
        slices.begin_process(&mut file.buffer, &process);
        process.timeline(|event| {
            totals.meter.add(event)?;
            match event {
                Event::Activity(activity) => {
                    slices.add(&mut file.buffer, &process, activity);
                    tables.add(&mut totals, &process, activity);
                }
                Event::Sample(_) | Event::Excluded(_) => {}
            }
            file.end_record(CLOSING)
        })?;
        slices.end_process(&mut file.buffer);
        tables.end_process(totals, &process)?;
    }
    let mut notices: Vec<String> = trace.problems().iter().map(ToString::to_string).collect();
    notices.extend(slices.notices());
    tables.put(&mut file.buffer, trace, &notices);
    file.finish(CLOSING)
}
