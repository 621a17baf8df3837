//! What AMD's decoder finds in one dispatch's streams: the folder of JSON files that ROCprof Compute Viewer
//! opens, and a table of the instructions' costs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

use rocscope_abi::sdk::rocprofiler_thread_trace_decoder_occupancy_t as OccupancyEvent;
use rocscope_model::TracedDispatch;
use rocscope_trace_decoder::{
    Batch, CodeAddress, DecodeClient, Decoded, DecodedWave, TraceDecoder,
};
use serde_json::{Value, json};

use super::listing::{CodeObjects, CodePlace, Listing};
use super::waits::Waits;
use crate::Options;
use crate::csv::Text;
use crate::support::files::Files;
use crate::support::text::{Commas, Put, array, object, put};

const VERSION: &str = "3.0.0";
const CODE_COLUMNS: &str = "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle";
const STATS_COLUMNS: &str =
    r#""CodeObj","Vaddr","Instruction","Hitcount","Latency","Stall","Idle","Source""#;

fn place_of(address: CodeAddress) -> CodePlace {
    (address.marker_id as u64, address.addr as u64)
}

struct Folder<'a, 'f> {
    name: &'a str,
    files: &'a mut Files<'f>,
}

impl Folder<'_, '_> {
    fn write(&mut self, file: &str, content: impl Put) -> io::Result<()> {
        let mut bytes = Vec::new();
        content.put(&mut bytes);
        fs::write(self.files.path(&format!("{}/{file}", self.name))?, bytes)
    }

    fn write_json(&mut self, file: &str, content: &Value) -> io::Result<()> {
        self.write(file, content.to_string().as_str())
    }
}

struct Collector<'a, 'f, 'p> {
    decoder: TraceDecoder,
    code: &'a mut CodeObjects<'p>,
    folder: Folder<'a, 'f>,
    written: io::Result<()>,
    engine: u32,
    generation: u64,
    notices: BTreeSet<String>,
    listing: Listing,
    /// The engine, the SIMD and the slot, with each wave's file, start and end.
    waves: BTreeMap<[u32; 3], Vec<Value>>,
    /// For each state, by how many the waves in it change at each time.
    states: BTreeMap<i32, BTreeMap<i64, i64>>,
    occupancy: BTreeMap<u32, Vec<OccupancyEvent>>,
    counters: BTreeMap<u32, Vec<[i64; 7]>>,
}

impl DecodeClient for Collector<'_, '_, '_> {
    fn receive(&mut self, batch: &Batch) {
        match batch.decoded() {
            Decoded::Generation(generation) => self.generation = generation,
            Decoded::Occupancy(events) => self
                .occupancy
                .entry(self.engine)
                .or_default()
                .extend(events),
            Decoded::Counters(samples) => {
                let rows = samples.iter().map(|it| {
                    let [a, b, c, d] =
                        [it.events0, it.events1, it.events2, it.events3].map(i64::from);
                    [it.time, a, b, c, d, it.CU.into(), it.bank.into()]
                });
                self.counters.entry(self.engine).or_default().extend(rows);
            }
            Decoded::Waves(waves) if self.written.is_ok() => {
                self.written = waves.iter().try_for_each(|wave| self.add_wave(wave));
            }
            Decoded::Notices(notices) => {
                let texts = notices.iter().filter_map(|&it| self.decoder.notice(it));
                (self.notices).extend(
                    texts.map(|it| format!("AMD's decoder says: {}", it.to_string_lossy())),
                );
            }
            Decoded::Waves(_) | Decoded::Other => {}
        }
    }

    fn instruction(&mut self, address: CodeAddress) -> Option<(String, u64)> {
        self.code.instruction(place_of(address))
    }
}

impl Collector<'_, '_, '_> {
    fn add_wave(
        &mut self,
        &DecodedWave {
            wave,
            states,
            instructions,
        }: &DecodedWave,
    ) -> io::Result<()> {
        // The decoder also lists waves that it has seen nothing of.
        if instructions.is_empty() && states.len() < 3 {
            return Ok(());
        }
        let (mut rows, mut free_since) = (Vec::new(), wave.begin_time);
        let mut waits = Waits::new(self.generation);
        for it in instructions {
            let (category, stall, duration) =
                (it.bits & 0xff, it.bits >> 8, i64::from(it.duration));
            let number = self.listing.number(place_of(it.pc), self.code);
            if let Some(number) = number {
                let costs = [1, duration, stall.into(), (it.time - free_since).max(0)];
                let totals = self.listing.lines[number].costs.iter_mut();
                totals.zip(costs).for_each(|(total, cost)| *total += cost);
                free_since = free_since.max(it.time + duration);
                waits.add(number, &self.listing.lines[number].text);
            }
            rows.push([
                it.time,
                category.into(),
                stall.into(),
                duration,
                number.unwrap_or(0) as i64,
            ]);
        }
        let mut time = wave.begin_time;
        for state in states {
            let changes = self.states.entry(state.r#type).or_default();
            *changes.entry(time).or_default() += 1;
            time += i64::from(state.duration);
            *changes.entry(time).or_default() -= 1;
        }

        let key @ [engine, simd, slot] = [self.engine, wave.simd.into(), wave.wave_id.into()];
        let earlier = self.waves.entry(key).or_default();
        let (id, name) = (earlier.len(), format!("\"SE{engine}\""));
        let file = format!("se{engine}_sm{simd}_sl{slot}_wv{id}.json");
        earlier.push(json!([file, wave.begin_time, wave.end_time]));
        let timeline = states
            .iter()
            .map(|it| array([it.r#type, it.duration].map(i64::from)));
        let waits = waits
            .found
            .iter()
            .map(|(line, accesses)| (line, Vec::from_iter(accesses.iter().map(|&it| [it, 0]))));
        let waits = json!(Vec::from_iter(waits)).to_string();
        let content = object! {
            name: name.as_str(),
            duration: wave.end_time - wave.begin_time,
            num_stitched: instructions.len(),
            num_insts: instructions.len(),
            wave: object! {
                cu: wave.cu, id: id, simd: simd, slot: slot, begin: wave.begin_time, end: wave.end_time,
                instructions: array(rows.into_iter().map(array)), timeline: array(timeline), waitcnt: waits.as_str(),
            },
        };
        self.folder.write(&file, content)
    }

    fn write_index(&mut self, counters: &[String]) -> io::Result<()> {
        let mut files = Value::Null;
        for ([engine, simd, slot], waves) in &self.waves {
            for (id, wave) in waves.iter().enumerate() {
                files[engine.to_string()][simd.to_string()][slot.to_string()][id.to_string()] =
                    wave.clone();
            }
        }
        let index = json!({
            "global_begin_time": 0,
            "gfxv": if self.generation > 9 { "navi" } else { "vega" },
            "gfxip": self.generation,
            "version": VERSION,
            "counter_names": counters,
            "wave_filenames": files,
        });
        self.folder.write_json("filenames.json", &index)
    }

    fn write_series(&mut self) -> io::Result<()> {
        for (state, changes) in &self.states {
            let file = format!("wstates{state}.json");
            let levels = changes.values().scan(0, |level, change| {
                *level += change;
                Some(*level)
            });
            let name = format!("\"{file}\"");
            let series = object! { name: name.as_str(), time: array(changes.keys().copied()), state: array(levels) };
            self.folder.write(&file, series)?;
        }
        for (engine, rows) in &self.counters {
            let samples = object! { data: array(rows.iter().copied().map(array)) };
            self.folder
                .write(&format!("se{engine}_perfcounter.json"), samples)?;
        }

        let (mut all, mut kernels) = (json!({ "version": VERSION }), vec![(0, 0)]);
        for (engine, events) in &self.occupancy {
            let row = |it: &OccupancyEvent| {
                let kernel = kernels.iter().position(|&known| known == place_of(it.pc));
                let kernel = kernel.unwrap_or_else(|| {
                    kernels.push(place_of(it.pc));
                    kernels.len() - 1
                });
                json!([it.time, it.cu, it.simd, it.slot, it.bits & 1, kernel])
            };
            all[engine.to_string()] = events.iter().map(row).collect();
        }
        for (number, place @ (id, address)) in kernels.into_iter().enumerate() {
            let name = self.code.function_name(place);
            all["dispatches"][number.to_string()] = name
                .unwrap_or_else(|| format!("{id} / {address:#x}"))
                .into();
        }
        self.folder.write_json("occupancy.json", &all)
    }

    fn write_code(&mut self) -> io::Result<()> {
        let lines = self.listing.lines.iter().enumerate().map(|(number, it)| {
            let [hits, latency, stall, idle] = it.costs;
            json!([
                it.text, 0, number, it.source, it.place.0, it.place.1, hits, latency, stall, idle
            ])
        });
        let code =
            json!({ "code": lines.collect::<Value>(), "version": VERSION, "header": CODE_COLUMNS });
        self.folder.write_json("code.json", &code)?;

        let mut tree = Value::Null;
        let sources = self
            .listing
            .source_files
            .iter()
            .map(Path::new)
            .filter(|it| it.is_file());
        let texts =
            sources.filter_map(|path| Some((path, path.file_name()?, fs::read(path).ok()?)));
        for (number, (path, name, text)) in texts.enumerate() {
            let copy = format!("source_{number}_{}", name.display());
            let leaf =
                (path.iter()).fold(&mut tree, |node, part| &mut node[&*part.to_string_lossy()]);
            *leaf = copy.as_str().into();
            self.folder.write(&copy, &*String::from_utf8_lossy(&text))?;
        }
        match tree.is_null() {
            true => Ok(()),
            false => self.folder.write_json("snapshots.json", &tree),
        }
    }
}

/// Returns what the user should know of it.
pub fn write(
    decoder: TraceDecoder,
    traced: &TracedDispatch,
    name: &str,
    code: &mut CodeObjects,
    options: &Options,
    files: &mut Files,
) -> io::Result<BTreeSet<String>> {
    let mut all = Collector {
        decoder,
        code,
        folder: Folder { name, files },
        written: Ok(()),
        engine: 0,
        generation: 0,
        notices: BTreeSet::new(),
        listing: Listing::default(),
        waves: BTreeMap::new(),
        states: BTreeMap::new(),
        occupancy: BTreeMap::new(),
        counters: BTreeMap::new(),
    };
    for (&engine, stream) in &traced.streams {
        all.engine = engine;
        if let Err(error) = decoder.decode(stream, &mut all) {
            all.notices
                .insert(format!("AMD's decoder failed: {}", error.text));
        }
        std::mem::replace(&mut all.written, Ok(()))?;
    }
    all.write_index(&traced.trace.counters)?;
    all.write_series()?;
    all.write_code()?;
    all.notices.extend(all.code.failure.take());

    let (mut lines, mut table) = (all.listing.lines, Vec::new());
    lines.sort_by_key(|it| it.place);
    put!(&mut table, STATS_COLUMNS, "\n");
    for it in &lines {
        let [text, source] = [&it.text, &it.source].map(|text| Text {
            text,
            guard: !options.raw_csv,
        });
        put!(
            &mut table,
            it.place.0,
            ",",
            it.place.1,
            ",",
            text,
            ",",
            Commas(it.costs),
            ",",
            source,
            "\n"
        );
    }
    fs::write(all.folder.files.path(&format!("stats_{name}.csv"))?, table)?;
    Ok(all.notices)
}
