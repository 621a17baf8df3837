//! Samples of the program counter, and their lines.

use std::fmt::{self, Display, Formatter};

use crate::text::Fields;

/// A sample that was stored for the runtime.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PcSample {
    pub gpu: u32,
    /// Those of the kernel's packet.
    pub queue: u64,
    pub index: u64,
    pub time: u64,
    pub pc: u64,
    /// A bit for each active lane.
    pub lanes: u64,
    pub workgroup: [u32; 3],
    /// Within the workgroup.
    pub wave: u32,
    /// Where the wave ran, each within the one before.
    pub chiplet: u32,
    pub engine: u32,
    pub unit: u32,
    pub simd: u32,
    pub slot: u32,
    /// Only a stochastic sample has it.
    pub issue: Option<IssueState>,
}

/// What the sampled wave was doing. The numbers are those of gfx9's register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct IssueState {
    pub valid: bool,
    pub issued: bool,
    pub kind: u32,
    pub stall: u32,
    /// A byte of the pipelines that issued, and above it one of those that stalled.
    pub arbiter: u32,
    /// On its compute unit.
    pub waves: u32,
}

/// Samples for which the runtime's buffer had no room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LostSamples {
    pub gpu: u32,
    pub count: u64,
}

impl Display for PcSample {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (s, [x, y, z]) = (self, self.workgroup);
        write!(
            f,
            "sample gpu={} queue={} index={}",
            s.gpu, s.queue, s.index
        )?;
        write!(f, " time={} pc={:#x} lanes={:#x}", s.time, s.pc, s.lanes)?;
        write!(f, " workgroup={x},{y},{z} wave={}", s.wave)?;
        write!(f, " chiplet={} engine={}", s.chiplet, s.engine)?;
        write!(f, " unit={} simd={} slot={}", s.unit, s.simd, s.slot)?;
        let Some(i) = s.issue else { return Ok(()) };
        write!(f, " valid={} issued={} kind={}", i.valid, i.issued, i.kind)?;
        write!(f, " stall={} arbiter={:#x}", i.stall, i.arbiter)?;
        write!(f, " waves={}", i.waves)
    }
}

impl PcSample {
    pub(crate) fn parse(fields: &Fields) -> Result<PcSample, String> {
        let issue = |valid| {
            Ok::<_, String>(IssueState {
                valid,
                issued: fields.value("issued")?,
                kind: fields.value("kind")?,
                stall: fields.value("stall")?,
                arbiter: fields.address("arbiter")? as u32,
                waves: fields.value("waves")?,
            })
        };
        Ok(PcSample {
            gpu: fields.value("gpu")?,
            queue: fields.value("queue")?,
            index: fields.value("index")?,
            time: fields.value("time")?,
            pc: fields.address("pc")?,
            lanes: fields.address("lanes")?,
            workgroup: fields.extent("workgroup")?,
            wave: fields.value("wave")?,
            chiplet: fields.value("chiplet")?,
            engine: fields.value("engine")?,
            unit: fields.value("unit")?,
            simd: fields.value("simd")?,
            slot: fields.value("slot")?,
            issue: fields.value("valid").ok().map(issue).transpose()?,
        })
    }
}
