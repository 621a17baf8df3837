//! Radeon GPU Profiler's capture file, one for each RDNA GPU that has thread traces.
//!
//! RGP finds a dispatch by markers in the stream, and would misread aqlprofile's. So those give way to the
//! ones that HIP writes where it captures for RGP itself. An engine's streams then follow each other.

mod chunks;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use rocscope_model::{Device, Process, Trace, TracedDispatch};
use rocscope_sqtt::replace_user_data;

use crate::Options;
use crate::att::Remarks;
use crate::support::files::Files;
use chunks::{Fields, Pipeline};

/// Offsets have 31 bits. This leaves room for the chunks of fixed size.
const MAX_BYTES: u64 = i32::MAX as u64 - (16 << 20);
const MAX_NAME_BYTES: usize = 4096;

const BIND_COMPUTE_PIPELINE: u32 = 0x8c;
const OBJECT_NAME: u32 = 5 | 3 << 12;
const EVENT_WITH_SIZES: u32 = 1 << 31;

pub fn file_names() -> Vec<String> {
    vec!["gpu#.rgp".into()]
}

/// One GPU's file. The streams wait in temporary files, since each engine's must be in one piece.
struct Capture {
    device: Device,
    compute_unit: u32,
    dispatches: u32,
    bytes: u64,
    engines: BTreeMap<u32, File>,
    /// By code object.
    pipelines: BTreeMap<u64, Pipeline>,
}

fn markers(traced: &TracedDispatch, hash: u64, number: u32) -> [Vec<u32>; 3] {
    let name = &traced.name.as_bytes()[..traced.name.floor_char_boundary(MAX_NAME_BYTES)];
    let word =
        |bytes: &[u8]| (bytes.iter().rev()).fold(0, |word, &byte| word << 8 | u32::from(byte));
    let [x, y, z] = traced.workgroups;
    [
        vec![BIND_COMPUTE_PIPELINE, hash as u32, (hash >> 32) as u32],
        [OBJECT_NAME, name.len() as u32]
            .into_iter()
            .chain(name.chunks(4).map(word))
            .collect(),
        vec![EVENT_WITH_SIZES, 0, number, x, y, z],
    ]
}

impl Capture {
    /// The inner error says why the dispatch is left out.
    fn add(
        &mut self,
        process: &Process,
        traced: &TracedDispatch,
        scratch: &Path,
    ) -> io::Result<Result<(), &'static str>> {
        let (mut bytes, mut new) = (self.bytes, None);
        let hash = match self.pipelines.get(&traced.code_object) {
            Some(known) => known.hash,
            None => {
                let object = process.tables.code_objects.get(&traced.code_object);
                let Some((image, object)) = process.code_image(traced.code_object)?.zip(object)
                else {
                    return Ok(Err("the recording lacks its code object"));
                };
                // RGP only compares hashes with each other. The address tells two loads of one file apart.
                let mut hasher = DefaultHasher::new();
                hasher.write(&image);
                hasher.write_u64(object.load_base);
                bytes += image.len() as u64;
                let (hash, address) = (hasher.finish(), object.load_base);
                new.insert(Pipeline {
                    hash,
                    address,
                    image,
                })
                .hash
            }
        };
        let markers = markers(traced, hash, self.dispatches);
        let marked = (traced.streams.iter())
            .map(|(&engine, it)| Some((engine, replace_user_data(it, &markers)?)));
        let Some(streams) = marked
            .collect::<Option<Vec<_>>>()
            .filter(|it| !it.is_empty())
        else {
            return Ok(Err("it is not readable as an RDNA GPU's"));
        };
        bytes += streams.iter().map(|it| it.1.len() as u64).sum::<u64>();
        if bytes > MAX_BYTES {
            return Ok(Err("an RGP file holds 2 GB at most"));
        }
        for (engine, stream) in streams {
            let file = match self.engines.entry(engine) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(tempfile::tempfile_in(scratch)?),
            };
            file.write_all(&stream)?;
        }
        self.pipelines
            .extend(new.map(|it| (traced.code_object, it)));
        (self.bytes, self.dispatches) = (bytes, self.dispatches + 1);
        Ok(Ok(()))
    }

    fn write(self, process: &Process, path: &Path) -> io::Result<()> {
        let mut out = BufWriter::new(File::create_new(path)?);
        let engines =
            (self.engines.keys()).fold(0, |mask, &it| mask | 1_u32.checked_shl(it).unwrap_or(0));
        for Fields(bytes) in [
            chunks::file_header(),
            chunks::cpu(&process.tables.devices),
            chunks::gpu(&self.device),
            chunks::api(engines),
        ] {
            out.write_all(&bytes)?;
        }
        for (engine, mut stream) in self.engines {
            out.write_all(&chunks::stream_description(&self.device, engine, self.compute_unit).0)?;
            let (offset, size) = (out.stream_position()?, stream.stream_position()?);
            out.write_all(&chunks::stream_head(engine, offset, size).0)?;
            stream.rewind()?;
            io::copy(&mut stream, &mut out)?;
        }
        let pipelines: Vec<_> = self.pipelines.into_values().collect();
        for chunk in [chunks::code_objects, chunks::loads, chunks::pipelines] {
            let offset = out.stream_position()?;
            out.write_all(&chunk(&pipelines, offset).0)?;
        }
        out.flush()
    }
}

pub fn write(trace: &Trace, _: &Options, files: &mut Files) -> io::Result<()> {
    let (mut remarks, mut has_any, scratch) = (Remarks::default(), false, files.scratch_folder());
    for process in trace.processes() {
        let mut captures = BTreeMap::new();
        process.thread_traces(|traced| {
            let capture = captures
                .entry(traced.device.type_index)
                .or_insert_with(|| Capture {
                    device: traced.device.clone(),
                    compute_unit: traced.trace.compute_unit,
                    dispatches: 0,
                    bytes: 0,
                    engines: BTreeMap::new(),
                    pipelines: BTreeMap::new(),
                });
            std::fs::create_dir_all(&scratch)?;
            match capture.add(&process, traced, &scratch)? {
                Ok(()) => traced
                    .shortfall()
                    .into_iter()
                    .for_each(|it| remarks.add(process.unique(traced.id), it)),
                Err(cause) => remarks.add(
                    process.unique(traced.id),
                    format!("-f rgp leaves it out, as {cause}"),
                ),
            }
            Ok(())
        })?;
        for (gpu, capture) in captures.into_iter().filter(|it| it.1.dispatches > 0) {
            has_any = true;
            let path = files.path(&format!("gpu{}.rgp", process.unique(gpu)))?;
            (capture.write(&process, &path)).inspect_err(|_| drop(std::fs::remove_file(&path)))?;
        }
    }
    files.notes.extend(remarks.into_notes());
    if !has_any {
        files
            .notes
            .push("there is no RGP file, which needs a thread trace of an RDNA GPU".into());
    }
    Ok(())
}
