//! Performance counters, through aqlprofile's own packets.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use rocscope_abi_tests::{Client, Scratch, aqlprofile_runtimes, runtimes};
use rocscope_vgpu_log::Log;

use crate::hsa::numbers;
use crate::{logged, only_log};

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    Client::program("vgpu/counters.cpp")
        .link_rocm("hsa-runtime64")
        .build()
});

/// By block, and by event, chiplet, engine, array and instance.
type Values<'a> = BTreeMap<(&'a str, [u64; 5]), u64>;

/// What the program read each time. An accumulation gets the event that the hardware has for it.
fn readings(stdout: &str, high_resolution_event: u64) -> Vec<Values<'_>> {
    let mut readings = Vec::new();
    for line in stdout.lines() {
        let Some((block, rest)) = line.split_once(' ') else {
            readings.push(Values::new());
            continue;
        };
        let [event, accumulation, chiplet, engine, array, instance, value] = numbers(rest)[..]
        else {
            panic!("{line}")
        };
        let event = [event, 1, high_resolution_event][accumulation as usize];
        let key = (block, [event, chiplet, engine, array, instance]);
        assert_eq!(
            readings.last_mut().unwrap().insert(key, value),
            None,
            "{line}"
        );
    }
    readings
}

/// What the kernels of these widths added.
fn totals<'a>(log: &'a Log, widths: &[u32]) -> Values<'a> {
    let kernels = log.kernels.iter().filter(|it| widths.contains(&it.grid[0]));
    let packets: Vec<_> = kernels.map(|it| (it.gpu, it.queue, it.index)).collect();
    let mut totals = Values::new();
    for count in (log.counts.iter()).filter(|it| packets.contains(&(it.gpu, it.queue, it.index))) {
        let place = count.place;
        let key = [
            count.event,
            place.chiplet,
            place.engine,
            place.array,
            place.instance,
        ];
        *totals
            .entry((&count.block, key.map(u64::from)))
            .or_default() += count.amount;
    }
    totals
}

fn sum(values: &Values, block: &str, event: u64) -> u64 {
    let chosen = values
        .iter()
        .filter(|((it, key), _)| (*it, key[0]) == (block, event));
    chosen.map(|(_, value)| value).sum()
}

fn check(gpu: &str, high_resolution_event: u64, all_slots: usize, waves: u64) {
    let runtime = &aqlprofile_runtimes()[0];
    let logs = Scratch::new();
    let run = logged(&PROGRAM, runtime, "values", &logs);
    let output = run
        .env("ROCSCOPE_VGPU_ARCH", format!("gfx90a,{gpu}"))
        .succeed();
    let log = only_log(&logs);
    let readings = readings(&output.stdout, high_resolution_event);
    let counted: [&[u32]; 5] = [&[1000], &[2000], &[2000, 3000], &[4000], &[5000]];
    assert_eq!(readings.len(), counted.len());
    for (read, widths) in readings.iter().zip(counted) {
        let mut logged = totals(&log, widths);
        // aqlprofile doesn't report the event that an accumulation sums.
        logged.retain(|(_, key), _| key[0] != 9);
        assert_eq!(read.len(), logged.len(), "{widths:?}");
        assert_eq!(read.iter().zip(&logged).find(|(a, b)| a != b), None);
    }
    assert_eq!(readings[0].len(), all_slots);
    assert_eq!(sum(&readings[0], "SQ", 4), waves);
    let is_wide = |((block, _), value): (&(&str, _), &u64)| *block == "SQ" || value >> 32 != 0;
    assert!(readings[0].iter().all(is_wide));

    let summed = |width| sum(&totals(&log, &[width]), "SQ", 9);
    assert_eq!(sum(&readings[3], "SQ", 1), 3 * summed(4000));
    let factor = if high_resolution_event == 1 { 3 } else { 12 };
    assert_eq!(
        sum(&readings[4], "SQ", high_resolution_event),
        factor * summed(5000)
    );
    // One ran after a stop, and the others on a queue that isn't enabled.
    assert_eq!(totals(&log, &[1, 2]), Values::new());
}

// A grid of 1000 by 3 in groups of 96 by 2 has 10 groups of 192, 10 of 96, one of 80 and one of 40.
const WAVES_OF_64: u64 = 10 * 3 + 10 * 2 + 2 + 1;
const WAVES_OF_32: u64 = 10 * 6 + 10 * 3 + 3 + 2;

mod with_aqlprofile {
    use super::{WAVES_OF_32, WAVES_OF_64, check};

    #[test]
    fn aqlprofile_reads_the_logs_values_on_gfx90a() {
        check("gfx90a", 185, 1270, WAVES_OF_64);
    }

    #[test]
    fn aqlprofile_reads_the_logs_values_on_gfx942() {
        check("gfx942", 184, 4848, WAVES_OF_64);
    }

    #[test]
    fn aqlprofile_reads_the_logs_values_on_gfx1100() {
        check("gfx1100", 1, 1514, WAVES_OF_32);
    }
}

#[test]
fn an_unknown_register_stops_the_queue() {
    for runtime in runtimes() {
        let output = logged(&PROGRAM, runtime, "unknown", &Scratch::new()).succeed();
        let message = "unsupported PM4 command, 0xc0017900 0x00001234 at word 3; queue";
        assert!(output.stderr.contains(message), "{output}");
    }
}
