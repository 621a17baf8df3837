//! One HTML page that needs nothing else.
//!
//! The page's code comes first. Its data follows as a JSON array of items, each of which refers only
//! to earlier ones, so a page that was cut short still works. `page/data.js` lists the items.

mod delays;
mod facts;
mod figures;
mod flame;
mod occupancy;
mod shares;
mod slices;
mod texts;

use std::io;

use rocscope_model::{Event, Trace};

use crate::Options;
use crate::support::files::Files;
use crate::support::text::{Json, array, put};
use delays::Delays;
use flame::Flame;
use slices::Slices;

const FILE: &str = "report.html";
const CLOSING: &str = "]</script>\n</body>\n</html>\n";

/// Longer names are cut, since a page cannot show them anyway.
const MAX_NAME: usize = 2000;

const MODULES: &[&str] = &[
    include_str!("page/dom.js"),
    include_str!("page/units.js"),
    include_str!("page/data.js"),
    include_str!("page/slices.js"),
    include_str!("page/state.js"),
    include_str!("page/address.js"),
    include_str!("page/layout.js"),
    include_str!("page/search.js"),
    include_str!("page/canvas.js"),
    include_str!("page/input.js"),
    include_str!("page/table.js"),
    include_str!("page/samples.js"),
    include_str!("page/details.js"),
    include_str!("page/span.js"),
    include_str!("page/counters.js"),
    include_str!("page/figures.js"),
    include_str!("page/flame.js"),
    include_str!("page/occupancy.js"),
    include_str!("page/main.js"),
];

pub fn file_names() -> Vec<String> {
    vec![FILE.into()]
}

/// Modules in one file cannot import each other, so they become one script with one scope.
fn script() -> String {
    let lines = MODULES.iter().flat_map(|it| it.split_inclusive('\n'));
    lines
        .filter(|line| !line.starts_with("import "))
        .map(|line| line.strip_prefix("export ").unwrap_or(line))
        .collect()
}

pub fn write(trace: &Trace, _: &Options, files: &mut Files) -> io::Result<()> {
    let mut file = files.text(FILE)?;
    let page = include_str!("page/page.html")
        .replace("/* style */", include_str!("page/page.css"))
        .replace("/* script */", &script());
    put!(
        &mut file.buffer,
        page.as_str(),
        r#"<script id="data" type="application/json">[[]"#
    );
    figures::put_run(&mut file.buffer, trace);
    file.flush(CLOSING)?;
    let analysis = rocscope_analysis::analyze(trace, &files.scratch_folder())?;
    figures::put_analysis(&mut file.buffer, analysis, trace)?;
    file.flush(CLOSING)?;

    let (mut slices, mut delays) = (Slices::new(trace), Delays::default());
    let mut traced = 0;
    for process in trace.processes() {
        let mut flame = Flame::new(&process, files.scratch_folder());
        slices.begin_process(&mut file.buffer, &process);
        process.timeline(|event| {
            if let Event::Activity(activity) = event {
                slices.add(&mut file.buffer, &process, activity)?;
                delays.add(activity);
                flame.add(&mut file.buffer, &mut slices.texts, activity)?;
            }
            file.end_record(CLOSING)
        })?;
        slices.end_process(&mut file.buffer);
        flame.put(&mut file.buffer, &mut slices.texts)?;
        occupancy::put(&mut file.buffer, &process, &mut traced)?;
    }
    delays.put(&mut file.buffer);
    let notices: Vec<_> = slices.notices().collect();
    let notices = array(notices.iter().map(|it| Json(it)));
    put!(&mut file.buffer, ",\n[\"end\",", notices, "]");
    file.finish(CLOSING)
}
