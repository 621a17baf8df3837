//! Thread traces as rocprofv3 writes them: the raw streams with their code objects, and what AMD's decoder
//! makes of those if it is installed. The list of waves is our own.

mod listing;
mod viewer;
mod waits;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use rocscope_model::{Process, Trace, TracedDispatch};
use rocscope_sqtt::{Wave, read_waves};
use rocscope_trace_decoder::{self as decoder, TraceDecoder};

use crate::Options;
use crate::support::files::Files;
use crate::support::output::Output;
use crate::support::text::{Commas, put};
use listing::CodeObjects;

const WAVES: &str = "waves.csv";
const COLUMNS: &str = r#""Dispatch_Id","Shader_Engine","Shader_Array","Compute_Unit","SIMD","Slot","Start_Cycle","End_Cycle""#;
/// So many dispatches are named in a note.
const NAMED: usize = 5;

pub fn file_names() -> Vec<String> {
    let code_objects = ["", "a", "c"].map(|it| format!("gfx#{it}_code_object_id_#.out"));
    let others = [
        WAVES,
        "#_shader_engine_#_#.att",
        "ui_output_agent_#_dispatch_#",
        "stats_ui_output_agent_#_dispatch_#.csv",
    ];
    (others.map(String::from).into_iter().chain(code_objects)).collect()
}

/// From one of `folders`. With none, from wherever it is installed.
pub fn find_decoder(folders: &[PathBuf]) -> Result<TraceDecoder, String> {
    let rocm = PathBuf::from(env::var_os("ROCM_PATH").unwrap_or("/opt/rocm".into()));
    let usual = [PathBuf::new(), rocm.join("lib")];
    let mut failure = String::new();
    for place in if folders.is_empty() { &usual } else { folders } {
        let folder = place.parent().filter(|_| place.ends_with(decoder::FILE));
        match TraceDecoder::open(folder.unwrap_or(place)) {
            Ok(found) => return Ok(found),
            Err(error) => failure = error.to_string(),
        }
    }
    Err(failure)
}

/// The dispatches that something is to be said of, by what that is.
#[derive(Default)]
pub struct Remarks(Vec<(String, Vec<u64>)>);

impl Remarks {
    pub fn add(&mut self, dispatch: u64, remark: impl ToString) {
        let remark = remark.to_string();
        match self.0.iter_mut().find(|it| it.0 == remark) {
            Some((_, known)) if known.last() == Some(&dispatch) => {}
            Some((_, known)) => known.push(dispatch),
            None => self.0.push((remark, vec![dispatch])),
        }
    }

    pub fn into_notes(self) -> impl Iterator<Item = String> {
        self.0.into_iter().map(|(remark, dispatches)| {
            let named: Vec<_> = dispatches.iter().take(NAMED).map(u64::to_string).collect();
            let more = dispatches.len() - named.len();
            let more = (more > 0).then(|| format!(" and {more} more"));
            format!(
                "the thread trace of dispatch {}{}: {remark}",
                named.join(", "),
                more.unwrap_or_default()
            )
        })
    }
}

pub fn write(trace: &Trace, options: &Options, files: &mut Files) -> io::Result<()> {
    let mut waves = files.binary(WAVES)?;
    put!(&mut waves.buffer, COLUMNS, "\n");
    let (mut remarks, mut decoder, mut has_any) = (Remarks::default(), None, false);
    for process in trace.processes() {
        let (mut code, mut devices) = (CodeObjects::new(&process), BTreeSet::new());
        process.thread_traces(|traced| {
            let (id, agent) = (process.unique(traced.id), traced.device.id);
            has_any = true;
            devices.insert(agent);
            for (engine, stream) in &traced.streams {
                fs::write(
                    files.path(&format!("{agent}_shader_engine_{engine}_{id}.att"))?,
                    stream,
                )?;
            }
            put_waves(&mut waves, traced, id, &mut remarks)?;
            match decoder.get_or_insert_with(|| find_decoder(&options.decoder_folders)) {
                Ok(decoder) => {
                    let name = format!("ui_output_agent_{agent}_dispatch_{id}");
                    let said = viewer::write(*decoder, traced, &name, &mut code, options, files)?;
                    said.into_iter().for_each(|it| remarks.add(id, it));
                    Ok(())
                }
                Err(_) => Ok(()),
            }
        })?;
        write_code_objects(&process, &devices, files)?;
    }
    files.notes.extend(remarks.into_notes());
    if !has_any {
        files.notes.push("no dispatch has a thread trace".into());
    } else if let Some(Err(cause)) = decoder {
        files.notes.push(format!(
            "a thread trace's instructions need AMD's decoder, which --att-library-path can name ({cause})"
        ));
    }
    files.latest = waves.path.clone();
    waves.finish("")
}

fn put_waves(
    file: &mut Output,
    traced: &TracedDispatch,
    id: u64,
    remarks: &mut Remarks,
) -> io::Result<()> {
    let (mut written, mut flaw) = (Ok(()), None);
    for (&engine, stream) in &traced.streams {
        let read = read_waves(stream, |Wave { slot, start, end }| {
            let place = Commas([slot.array, slot.unit, slot.simd, slot.slot]);
            if written.is_ok() {
                put!(
                    &mut file.buffer,
                    id,
                    ",",
                    engine,
                    ",",
                    place,
                    ",",
                    start,
                    ",",
                    end,
                    "\n"
                );
                written = file.end_record("");
            }
        });
        flaw = flaw.or(read.err());
    }
    if let Some(remark) = traced
        .shortfall()
        .map(String::from)
        .or(flaw.map(|it| it.to_string()))
    {
        remarks.add(id, remark);
    }
    written
}

fn write_code_objects(
    process: &Process,
    devices: &BTreeSet<u64>,
    files: &mut Files,
) -> io::Result<()> {
    let objects = process.tables.code_objects.values();
    for object in objects.filter(|it| devices.contains(&it.device)) {
        let device = process.tables.device(object.device);
        if let Some((image, device)) = process.code_image(object.id)?.zip(device) {
            // The name is the recording's, which must not choose a folder.
            let architecture = Path::new(&device.name)
                .file_name()
                .unwrap_or_default()
                .display();
            let name = format!(
                "{architecture}_code_object_id_{}.out",
                process.unique(object.id)
            );
            fs::write(files.path(&name)?, image)?;
        }
    }
    Ok(())
}
