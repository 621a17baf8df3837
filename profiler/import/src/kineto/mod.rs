//! The traces of PyTorch's profiler, which its library Kineto writes in Chrome's format.

mod event;
mod rows;
mod stream;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use rocscope_model::{Device, Properties};
use serde::de::{Deserialize, IgnoredAny};
use serde_json::Value;

use crate::{ImportedProcess, invalid};
use event::{TraceEvent, Whole};
use rows::Rows;
use stream::{JsonStream, Stop};

/// The members of the document that are not events. They may come before or after those.
#[derive(Default)]
struct Header {
    devices: Value,
    distributed: Value,
    base_time: Value,
    host: Value,
    first_key: Option<String>,
    has_events: bool,
}

pub fn open(path: &Path) -> io::Result<ImportedProcess> {
    let file = File::open(path)?;
    let bytes: Box<dyn Read> = match path.extension() {
        Some(extension) if extension.eq_ignore_ascii_case("gz") => {
            Box::new(MultiGzDecoder::new(file))
        }
        _ => Box::new(file),
    };
    let (mut rows, mut header) = (Rows::new()?, Header::default());
    let damage = match read(&mut JsonStream::new(bytes), &mut rows, &mut header) {
        Ok(()) => None,
        Err(Stop::Damage(damage)) => Some(damage),
        Err(Stop::Failure(error)) => return Err(error),
    };
    if rows.draft.is_empty() {
        return Err(invalid(why_empty(&header, damage)));
    }
    let damage = damage.map(|it| format!("{it}; only what comes before that was read"));
    rows.draft.problems.extend(damage);
    describe(&mut rows, &header);
    rows.finish().finish(path)
}

fn why_empty(header: &Header, damage: Option<String>) -> String {
    match (header.first_key.as_deref(), damage) {
        (Some("rocprofiler-sdk-tool"), _) => {
            "this is rocprofv3's JSON, which cannot be imported; give the run's rocpd database"
                .into()
        }
        (_, Some(damage)) => format!("not a readable PyTorch trace: {damage}"),
        _ if header.has_events => "a Chrome trace with none of PyTorch's events".into(),
        _ => "not a PyTorch trace: this JSON has no `traceEvents`".into(),
    }
}

fn read<R: Read>(
    json: &mut JsonStream<R>,
    rows: &mut Rows,
    header: &mut Header,
) -> Result<(), Stop> {
    // Early releases write only the array of events.
    if json.accept(b'[')? {
        header.has_events = true;
        read_events(json, rows)?;
        return json.finish();
    }
    json.expect(b'{')?;
    json.items(b'}', |json| {
        let key: String = json.owned()?;
        header.first_key.get_or_insert_with(|| key.clone());
        json.expect(b':')?;
        match key.as_str() {
            "traceEvents" => {
                header.has_events = true;
                json.expect(b'[')?;
                read_events(json, rows)?;
            }
            "deviceProperties" => header.devices = json.owned()?,
            "distributedInfo" => header.distributed = json.owned()?,
            "baseTimeNanoseconds" => header.base_time = json.owned()?,
            "host_name" => header.host = json.owned()?,
            _ => json.owned::<IgnoredAny>().map(drop)?,
        }
        Ok(())
    })?;
    json.finish()
}

fn read_events<R: Read>(json: &mut JsonStream<R>, rows: &mut Rows) -> Result<(), Stop> {
    json.items(b']', |json| {
        loop {
            if let Some(event) = json.next::<TraceEvent>()? {
                return Ok(rows.add(&event)?);
            }
            json.refill()?;
        }
    })
}

fn describe(rows: &mut Rows, header: &Header) {
    let identity = &mut rows.draft.identity;
    let number = |value: &Value| Whole::deserialize(value).ok()?.number();
    let small = |value: &Value| u32::try_from(number(value)?).ok();
    identity.rank = small(&header.distributed["rank"]);
    identity.world_size = small(&header.distributed["world_size"]);
    identity.hostname = header.host.as_str().unwrap_or_default().into();
    // Without a base, times count from 1970.
    identity.epoch = Some(number(&header.base_time).unwrap_or(0));

    // On AMD's GPUs, work has the driver's number, which counts the CPUs too, and memory has PyTorch's.
    let mut numbers = rows.work_devices.clone();
    let same_count = rows.memory_devices.len() == numbers.len();
    if same_count {
        let pairs = rows.memory_devices.iter().zip(&numbers);
        rows.draft.allocation_devices = pairs.map(|(&memory, &work)| (memory, work)).collect();
    } else {
        numbers.extend(&rows.memory_devices);
    }
    let listed = header.devices.as_array().map_or(&[][..], Vec::as_slice);
    for id in numbers {
        let own = listed.iter().find(|it| it["id"] == id - 1);
        let properties = own.or(listed.first()).unwrap_or(&Value::Null);
        (rows.draft.tables.devices).push(device(id, properties, rows.calls_hip));
    }
}

fn device(id: u64, properties: &Value, is_amd: bool) -> Device {
    let product = properties["name"].as_str().unwrap_or_default();
    let vendor = if is_amd { "AMD" } else { "NVIDIA" };
    let numbers = [
        ("cu_count", "numSms"),
        ("wave_front_size", "warpSize"),
        ("workgroup_max_size", "maxThreadsPerBlock"),
        ("local_mem_size", "totalGlobalMem"),
    ];
    let number = |(name, key): (&'static str, &str)| Some((name.into(), properties[key].as_u64()?));
    Device {
        id,
        is_gpu: true,
        vendor: vendor.into(),
        name: if product.is_empty() { vendor } else { product }.into(),
        product: product.into(),
        node: id - 1,
        visible_index: id - 1,
        type_index: id - 1,
        properties: Properties(numbers.into_iter().filter_map(number).collect()),
        ..Device::default()
    }
}
