//! A record as a line: its kind, then `key=value` fields. A name comes last and runs to the end.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use crate::{
    Barrier, BarrierKind, Count, CounterPlace, Engine, KernelRun, LostSamples, MemoryCopy,
    PcSample, Record, TornPacket, VendorPacket,
};

impl Engine {
    fn word(self) -> &'static str {
        match self {
            Engine::Sdma => "sdma",
            Engine::Blit => "blit",
        }
    }
}

impl BarrierKind {
    fn word(self) -> &'static str {
        match self {
            BarrierKind::And => "and",
            BarrierKind::Or => "or",
            BarrierKind::Value => "value",
        }
    }
}

impl Display for Record {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Record::Process { pid } => write!(f, "process pid={pid}"),
            Record::Sample(sample) => sample.fmt(f),
            Record::LostSamples(it) => write!(f, "lost gpu={} samples={}", it.gpu, it.count),
            Record::Running(kernel) => write_kernel(f, "running", kernel),
            Record::Kernel(kernel) => write_kernel(f, "kernel", kernel),
            Record::Copy(c) => write!(
                f,
                "copy gpu={} engine={} bytes={} source={:#x} destination={:#x} start={} end={}",
                c.gpu,
                c.engine.word(),
                c.bytes,
                c.source,
                c.destination,
                c.start,
                c.end
            ),
            Record::Barrier(b) => write!(
                f,
                "barrier gpu={} queue={} index={} kind={} dependencies={} signals={} start={} end={}",
                b.gpu,
                b.queue,
                b.index,
                b.kind.word(),
                b.dependencies,
                b.signals,
                b.start,
                b.end
            ),
            Record::Vendor(p) => write!(
                f,
                "vendor gpu={} queue={} index={} format={}",
                p.gpu, p.queue, p.index, p.format
            ),
            Record::Count(count) => write_count(f, count),
            Record::Torn(p) => write!(f, "torn gpu={} queue={} index={}", p.gpu, p.queue, p.index),
        }
    }
}

fn write_count(f: &mut Formatter, c: &Count) -> fmt::Result {
    let CounterPlace {
        chiplet,
        engine,
        array,
        instance,
        slot,
    } = c.place;
    write!(f, "count gpu={} queue={} index={}", c.gpu, c.queue, c.index)?;
    write!(f, " block={} event={} slot={slot}", c.block, c.event)?;
    write!(f, " chiplet={chiplet} engine={engine} array={array}")?;
    write!(f, " instance={instance} amount={}", c.amount)
}

fn write_kernel(f: &mut Formatter, kind: &str, k: &KernelRun) -> fmt::Result {
    let ([x, y, z], [u, v, w]) = (k.grid, k.workgroup);
    let name = k.name.replace('\\', r"\\").replace('\n', r"\n");
    write!(
        f,
        "{kind} gpu={} queue={} index={}",
        k.gpu, k.queue, k.index
    )?;
    write!(f, " grid={x},{y},{z} workgroup={u},{v},{w}")?;
    write!(f, " start={} end={} name={name}", k.start, k.end)
}

/// `None` for a kind of record that this version doesn't know.
pub fn parse(line: &str) -> Result<Option<Record>, String> {
    let (head, name) = line.split_once(" name=").unwrap_or((line, ""));
    let (kind, fields) = head.split_once(' ').unwrap_or((head, ""));
    let fields = Fields(fields);
    Ok(Some(match kind {
        "process" => Record::Process {
            pid: fields.value("pid")?,
        },
        "sample" => Record::Sample(PcSample::parse(&fields)?),
        "lost" => Record::LostSamples(LostSamples {
            gpu: fields.value("gpu")?,
            count: fields.value("samples")?,
        }),
        "running" => Record::Running(fields.kernel(name)?),
        "kernel" => Record::Kernel(fields.kernel(name)?),
        "copy" => Record::Copy(MemoryCopy {
            gpu: fields.value("gpu")?,
            engine: fields.get("engine", |word| {
                [Engine::Sdma, Engine::Blit]
                    .into_iter()
                    .find(|engine| engine.word() == word)
            })?,
            bytes: fields.value("bytes")?,
            source: fields.address("source")?,
            destination: fields.address("destination")?,
            start: fields.value("start")?,
            end: fields.value("end")?,
        }),
        "barrier" => Record::Barrier(Barrier {
            gpu: fields.value("gpu")?,
            queue: fields.value("queue")?,
            index: fields.value("index")?,
            kind: fields.get("kind", |word| {
                let kinds = [BarrierKind::And, BarrierKind::Or, BarrierKind::Value];
                kinds.into_iter().find(|kind| kind.word() == word)
            })?,
            dependencies: fields.value("dependencies")?,
            signals: fields.value("signals")?,
            start: fields.value("start")?,
            end: fields.value("end")?,
        }),
        "vendor" => Record::Vendor(VendorPacket {
            gpu: fields.value("gpu")?,
            queue: fields.value("queue")?,
            index: fields.value("index")?,
            format: fields.value("format")?,
        }),
        "torn" => Record::Torn(TornPacket {
            gpu: fields.value("gpu")?,
            queue: fields.value("queue")?,
            index: fields.value("index")?,
        }),
        "count" => Record::Count(Count {
            gpu: fields.value("gpu")?,
            queue: fields.value("queue")?,
            index: fields.value("index")?,
            block: fields.value("block")?,
            event: fields.value("event")?,
            place: CounterPlace {
                chiplet: fields.value("chiplet")?,
                engine: fields.value("engine")?,
                array: fields.value("array")?,
                instance: fields.value("instance")?,
                slot: fields.value("slot")?,
            },
            amount: fields.value("amount")?,
        }),
        _ => return Ok(None),
    }))
}

pub struct Fields<'a>(&'a str);

impl Fields<'_> {
    fn get<T>(&self, key: &str, convert: impl FnOnce(&str) -> Option<T>) -> Result<T, String> {
        self.0
            .split(' ')
            .find_map(|field| field.strip_prefix(key)?.strip_prefix('='))
            .and_then(convert)
            .ok_or_else(|| format!("{key} is missing or malformed"))
    }

    pub fn value<T: FromStr>(&self, key: &str) -> Result<T, String> {
        self.get(key, |text| text.parse().ok())
    }

    pub fn address(&self, key: &str) -> Result<u64, String> {
        self.get(key, |text| {
            u64::from_str_radix(text.strip_prefix("0x")?, 16).ok()
        })
    }

    pub fn extent(&self, key: &str) -> Result<[u32; 3], String> {
        self.get(key, |text| {
            let sizes: Option<Vec<u32>> = text.split(',').map(|size| size.parse().ok()).collect();
            sizes?.try_into().ok()
        })
    }

    fn kernel(&self, name: &str) -> Result<KernelRun, String> {
        let pieces: Vec<_> = name
            .split(r"\\")
            .map(|piece| piece.replace(r"\n", "\n"))
            .collect();
        Ok(KernelRun {
            name: pieces.join("\\"),
            gpu: self.value("gpu")?,
            queue: self.value("queue")?,
            index: self.value("index")?,
            grid: self.extent("grid")?,
            workgroup: self.extent("workgroup")?,
            start: self.value("start")?,
            end: self.value("end")?,
        })
    }
}
