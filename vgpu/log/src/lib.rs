//! The virtual GPU's log of the work that it processed: its records, and a reader for tests.
//!
//! Times are nanoseconds of `CLOCK_BOOTTIME`. GPUs count from 0, so a GPU's KFD node is one higher.
#![forbid(unsafe_code)]

mod samples;
mod text;

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

pub use samples::{IssueState, LostSamples, PcSample};

/// A kernel dispatch. HIP's own `__amd_rocclr_*` kernels are among them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelRun {
    /// The symbol as the code object has it, mangled, without `.kd`.
    pub name: String,
    pub gpu: u32,
    /// The queue's `hsa_queue_t::id`.
    pub queue: u64,
    /// The packet's place in its queue.
    pub index: u64,
    /// In work-items.
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub start: u64,
    /// 0 while the kernel runs.
    pub end: u64,
}

impl KernelRun {
    pub fn duration(&self) -> u64 {
        self.end.saturating_sub(self.start)
    }

    pub fn overlaps(&self, other: &KernelRun) -> bool {
        self.start < other.end && other.start < self.end
    }
}

/// What carried out a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Sdma,
    /// One of ROCr's own kernels, which no tool sees as a dispatch.
    Blit,
}

/// A copy or fill by ROCr. Addresses are the GPU's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryCopy {
    pub gpu: u32,
    pub engine: Engine,
    pub bytes: u64,
    /// 0 for a fill.
    pub source: u64,
    pub destination: u64,
    pub start: u64,
    pub end: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierKind {
    And,
    Or,
    Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Barrier {
    pub gpu: u32,
    pub queue: u64,
    pub index: u64,
    pub kind: BarrierKind,
    /// How many signals it depends on.
    pub dependencies: u32,
    /// Whether it has a completion signal.
    pub signals: bool,
    /// When the queue began to wait for the barrier's signals.
    pub start: u64,
    pub end: u64,
}

/// A vendor-specific packet. Only one of format 1, a list of PM4 commands, has an effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VendorPacket {
    pub gpu: u32,
    pub queue: u64,
    pub index: u64,
    pub format: u8,
}

/// A packet whose second half was fetched before the program had written it. Hardware may pair the
/// new header with the old half. The virtual GPU logs this, and runs the packet as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TornPacket {
    pub gpu: u32,
    pub queue: u64,
    pub index: u64,
}

/// Which of a block's counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CounterPlace {
    pub chiplet: u32,
    /// Within the chiplet.
    pub engine: u32,
    /// Within the engine.
    pub array: u32,
    /// For gfx1100's SQ, the workgroup processor within the array.
    pub instance: u32,
    pub slot: u32,
}

/// What one performance counter gained from one dispatch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Count {
    pub gpu: u32,
    pub queue: u64,
    pub index: u64,
    /// Such as `SQ`.
    pub block: String,
    pub event: u32,
    pub place: CounterPlace,
    pub amount: u64,
}

/// One line of a log. `Display` writes it, without the newline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record {
    /// A program opened the driver. After `exec` a log holds another of these.
    Process {
        pid: u32,
    },
    /// A long kernel has started.
    Running(KernelRun),
    Kernel(KernelRun),
    Copy(MemoryCopy),
    Barrier(Barrier),
    Vendor(VendorPacket),
    Torn(TornPacket),
    Sample(PcSample),
    LostSamples(LostSamples),
    Count(Count),
}

/// All that the virtual GPU did for one process.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Log {
    pub pid: u32,
    /// Finished kernels, in the order in which they started.
    pub kernels: Vec<KernelRun>,
    /// Kernels that were still running when the log ended.
    pub unfinished: Vec<KernelRun>,
    pub copies: Vec<MemoryCopy>,
    pub barriers: Vec<Barrier>,
    pub vendor_packets: Vec<VendorPacket>,
    pub samples: Vec<PcSample>,
    /// On all GPUs.
    pub lost_samples: u64,
    /// Only strict mode finds these.
    pub torn_packets: Vec<TornPacket>,
    pub counts: Vec<Count>,
}

pub fn file_name(pid: u32) -> String {
    format!("vgpu-{pid}.log")
}

impl Log {
    /// Reads the log of every process in `directory`, in order of pid.
    pub fn read_dir(directory: impl AsRef<Path>) -> io::Result<Vec<Log>> {
        let mut logs = Vec::new();
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            let name = entry.file_name();
            let name = name.to_string_lossy();
            if name.starts_with("vgpu-") && name.ends_with(".log") {
                logs.push(Log::read(entry.path())?);
            }
        }
        logs.sort_by_key(|log| log.pid);
        Ok(logs)
    }

    pub fn read(path: impl AsRef<Path>) -> io::Result<Log> {
        let path = path.as_ref();
        Log::parse(&String::from_utf8_lossy(&fs::read(path)?)).map_err(|problem| {
            let message = format!("{}: {problem}", path.display());
            io::Error::new(io::ErrorKind::InvalidData, message)
        })
    }

    /// Kinds of record and fields that later versions add are skipped, and so is a last line that
    /// is still being written.
    pub fn parse(text: &str) -> Result<Log, String> {
        let mut log = Log::default();
        let mut running = BTreeMap::new();
        let key = |kernel: &KernelRun| (kernel.start, kernel.queue, kernel.index);
        let lines = text.split_inclusive('\n');
        for (number, line) in (1..).zip(lines.filter_map(|line| line.strip_suffix('\n'))) {
            match text::parse(line).map_err(|problem| format!("line {number}: {problem}"))? {
                Some(Record::Process { pid }) => log.pid = pid,
                Some(Record::Running(kernel)) => drop(running.insert(key(&kernel), kernel)),
                Some(Record::Kernel(kernel)) => {
                    running.remove(&key(&kernel));
                    log.kernels.push(kernel);
                }
                Some(Record::Copy(copy)) => log.copies.push(copy),
                Some(Record::Barrier(barrier)) => log.barriers.push(barrier),
                Some(Record::Vendor(packet)) => log.vendor_packets.push(packet),
                Some(Record::Sample(sample)) => log.samples.push(sample),
                Some(Record::LostSamples(lost)) => {
                    log.lost_samples = log.lost_samples.saturating_add(lost.count)
                }
                Some(Record::Torn(packet)) => log.torn_packets.push(packet),
                Some(Record::Count(count)) => log.counts.push(count),
                None => {}
            }
        }
        log.kernels.sort_by_key(key);
        log.unfinished = running.into_values().collect();
        Ok(log)
    }

    /// The finished kernels whose name contains `part`.
    pub fn kernels_named(&self, part: &str) -> Vec<&KernelRun> {
        let named = |kernel: &&KernelRun| kernel.name.contains(part);
        self.kernels.iter().filter(named).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(name: &str, index: u64, end: u64) -> KernelRun {
        KernelRun {
            name: name.into(),
            index,
            grid: [64, 2, 1],
            workgroup: [32, 1, 1],
            start: 100 + index,
            end,
            ..KernelRun::default()
        }
    }

    #[test]
    fn names_survive_whatever_they_hold() {
        let written = kernel("a b name=c\\n\n\u{e9}\\", 0, 200);
        let log = Log::parse(&format!("{}\n", Record::Kernel(written.clone()))).unwrap();
        assert_eq!(log.kernels, [written]);
    }

    #[test]
    fn a_kernel_is_unfinished_until_its_end_is_logged() {
        let text = format!(
            "{}\n{}\n{}\nkernel gpu=0 que",
            Record::Running(kernel("first", 0, 0)),
            Record::Running(kernel("second", 1, 0)),
            Record::Kernel(kernel("first", 0, 300)),
        );
        let log = Log::parse(&text).unwrap();
        assert_eq!(log.kernels, [kernel("first", 0, 300)]);
        assert_eq!(log.unfinished, [kernel("second", 1, 0)]);
    }

    #[test]
    fn later_additions_are_skipped_and_damage_is_named() {
        assert_eq!(Log::parse("new x=1\nprocess x=2 pid=7\n").unwrap().pid, 7);
        let error = Log::parse("process pid=7\nprocess pid=x\n").unwrap_err();
        assert_eq!(error, "line 2: pid is missing or malformed");
    }
}
