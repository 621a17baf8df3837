//! The waves of each dispatch that has a thread trace, over its time.

use std::io;

use rocscope_model::{Process, TracedDispatch, clip};
use rocscope_sqtt::Occupancy;

use super::MAX_NAME;
use crate::support::text::{Json, Real, array, object, put};

const PARTS: usize = 120;
/// Further ones are only counted.
const MAX_DISPATCHES: usize = 1000;

/// How many waves the traced engines have room for.
fn slots(traced: &TracedDispatch) -> f64 {
    let get = |name| traced.device.properties.get(name).unwrap_or(0) as f64;
    get("simd_count") * get("max_waves_per_simd") / get("num_shader_banks")
        * traced.trace.sizes.len() as f64
}

/// `count` is of those in the page so far.
pub fn put(out: &mut Vec<u8>, process: &Process, count: &mut usize) -> io::Result<()> {
    process.thread_traces(|traced| {
        *count += 1;
        if *count > MAX_DISPATCHES {
            return Ok(());
        }
        let streams: Vec<_> = traced.streams.values().map(Vec::as_slice).collect();
        let occupancy = Occupancy::of(&streams, PARTS);
        let flaw =
            (traced.shortfall().map(String::from)).or(occupancy.flaw.map(|it| it.to_string()));
        let (name, gpu) = (
            clip(&traced.name, MAX_NAME),
            process.device_title(traced.device.id),
        );
        let owner = (process.trace().identities().len() > 1).then(|| process.identity.label());
        let tenths = |it: f64| Real((it * 10.0).round() / 10.0);
        let facts = object! {
            name: Json(&name),
            dispatch: traced.id,
            process: owner.as_deref().map(Json),
            gpu: Json(&gpu),
            engines: traced.trace.sizes.len(),
            waves: occupancy.waves,
            cycles: occupancy.cycles,
            slots: Real(slots(traced)),
            mean: tenths(occupancy.mean()),
            levels: array(occupancy.levels.iter().copied().map(tenths)),
            flaw: flaw.as_deref().map(Json),
        };
        put!(out, ",\n[\"occupancy\",", facts, "]");
        Ok(())
    })?;
    if *count > MAX_DISPATCHES {
        put!(out, ",\n[\"traced\",", *count, "]");
    }
    Ok(())
}
