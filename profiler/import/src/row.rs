//! An imported event, as numbers that can be sorted and spooled.

use std::io;
use std::rc::Rc;

use bytemuck::{Pod, Zeroable};

use crate::spool::Spool;

/// Stands for a number that is not known.
pub const UNKNOWN: u64 = u64::MAX;
pub const UNKNOWN_SIZE: u32 = u32::MAX;
const BLOCK_ROWS: usize = 512;

pub fn known(number: u64) -> Option<u64> {
    (number != UNKNOWN).then_some(number)
}

/// Of two rows with the same times, the one whose kind comes first is the outer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowKind {
    Range,
    ProcessRange,
    Mark,
    /// A framework's operator or function.
    Operator,
    RuntimeCall,
    DriverCall,
    MarkerCall,
    CollectiveCall,
    VideoCall,
    ImageCall,
    OpenMp,
    Kernel,
    Copy,
    Fill,
    Allocation,
    GraphLaunch,
    DriverEvent,
    Overhead,
    CounterSample,
    /// No event: it tells the call with its id which stream and event that concerns.
    Annotation,
}

impl RowKind {
    const ALL: [Self; Self::Annotation as usize + 1] = {
        use RowKind::*;
        [
            Range,
            ProcessRange,
            Mark,
            Operator,
            RuntimeCall,
            DriverCall,
            MarkerCall,
            CollectiveCall,
            VideoCall,
            ImageCall,
            OpenMp,
            Kernel,
            Copy,
            Fill,
            Allocation,
            GraphLaunch,
            DriverEvent,
            Overhead,
            CounterSample,
            Annotation,
        ]
    };

    pub fn is_call(self) -> bool {
        (Self::Operator as u32..=Self::OpenMp as u32).contains(&(self as u32))
    }

    pub fn is_work(self) -> bool {
        matches!(self, Self::Kernel | Self::Copy | Self::Fill)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Row {
    /// A [`RowKind`].
    kind: u64,
    pub start: u64,
    pub end: u64,
    /// Its correlation id, or 0.
    pub id: u64,
    /// The call around a call; for work, the runtime's call around the driver's call that launched it.
    pub parent: u64,
    pub range: u64,
    pub stream: u64,
    /// For work, when its launch began. For a call, the event that it records or waits for.
    pub link: u64,
    /// Where its [`Facts`] are in the spool, and those of the call that launched it.
    pub facts: u64,
    pub launch_facts: u64,
    /// The number of its name. For a kernel, its id.
    pub name: u32,
    pub thread: u32,
    /// Counts kernels in the order of launch.
    pub dispatch: u32,
    /// For a graph's work, its place in the launch, from 1.
    pub node: u32,
    /// Its place in `State::ALL`.
    pub state: u64,
}

pub const ROW_WORDS: usize = size_of::<Row>() / 8;

impl Row {
    pub fn new(kind: RowKind, name: u32, start: u64, end: u64) -> Self {
        Self {
            kind: kind as u64,
            start,
            end: end.max(start),
            name,
            stream: UNKNOWN,
            link: UNKNOWN,
            facts: UNKNOWN,
            launch_facts: UNKNOWN,
            ..Zeroable::zeroed()
        }
    }

    pub fn kind(&self) -> RowKind {
        RowKind::ALL[self.kind as usize]
    }
}

/// What only some events have, and sorting would only carry around.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Facts {
    /// Where it ran or allocated, and the two ends of a transfer. 0 is none.
    pub device: u64,
    pub source: u64,
    pub destination: u64,
    pub queue: u64,
    pub bytes: u64,
    pub address: u64,
    pub source_address: u64,
    /// A kernel's dispatch id, a graph launch's count of dispatches, or a driver's count or error.
    pub number: u64,
    pub graph: u64,
    pub node: u64,
    /// In work-items. All 0 if not known.
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub shared_memory: u32,
    pub private_memory: u32,
    /// The number of the name after which a kernel can be renamed, or 0.
    pub label: u32,
    pub stack: u32,
    /// A place in [`DIRECTIONS`], or an allocation's or a driver event's sort, as `replay` reads them.
    pub variant: u32,
    /// This many bytes of JSON follow: a call's arguments, or the values of counters.
    pub text_bytes: u32,
}

pub const DIRECTIONS: [rocscope_model::Direction; 4] = {
    use rocscope_model::Direction::*;
    [HostToHost, HostToDevice, DeviceToHost, DeviceToDevice]
};

/// The bits of an allocation's [`Facts::variant`].
pub mod memory {
    pub const FREE: u32 = 1;
    pub const RECLAIM: u32 = 2;
    pub const VIRTUAL: u32 = 4;
    pub const SCRATCH: u32 = 8;
    pub const USE_ONCE: u32 = 16;
    pub const ALTERNATE: u32 = 32;
}

impl Facts {
    pub const NONE: Self = Self {
        device: 0,
        source: 0,
        destination: 0,
        queue: UNKNOWN,
        bytes: UNKNOWN,
        address: UNKNOWN,
        source_address: UNKNOWN,
        number: UNKNOWN,
        graph: UNKNOWN,
        node: 0,
        grid: [0; 3],
        workgroup: [0; 3],
        shared_memory: UNKNOWN_SIZE,
        private_memory: UNKNOWN_SIZE,
        label: 0,
        stack: 0,
        variant: UNKNOWN_SIZE,
        text_bytes: 0,
    };

    /// Returns the value for [`Row::facts`].
    pub fn store(mut self, text: &[u8], spool: &Spool) -> io::Result<u64> {
        self.text_bytes = u32::try_from(text.len()).map_err(io::Error::other)?;
        let offset = spool.append(bytemuck::bytes_of(&self))?;
        spool.append(text).map(|_| offset)
    }
}

/// Rows in the spool, in the order in which they were added.
pub struct RowList {
    pub spool: Rc<Spool>,
    /// The offset and number of rows of each.
    blocks: Vec<(u64, usize)>,
    pending: Vec<Row>,
    pub count: u64,
}

impl RowList {
    pub fn new(spool: Rc<Spool>) -> Self {
        Self {
            spool,
            blocks: Vec::new(),
            pending: Vec::new(),
            count: 0,
        }
    }

    pub fn push(&mut self, row: Row) -> io::Result<()> {
        if self.pending.len() == BLOCK_ROWS {
            self.write_block()?;
        }
        self.pending.push(row);
        self.count += 1;
        Ok(())
    }

    fn write_block(&mut self) -> io::Result<()> {
        let offset = self.spool.append(bytemuck::cast_slice(&self.pending))?;
        self.blocks.push((offset, self.pending.len()));
        self.pending.clear();
        Ok(())
    }

    /// Makes the rows readable.
    pub fn close(&mut self) -> io::Result<()> {
        self.write_block()?;
        self.pending = Vec::new();
        self.spool.flush()
    }

    pub fn blocks(&self, mut visit: impl FnMut(&[Row]) -> io::Result<()>) -> io::Result<()> {
        let mut rows = vec![Row::zeroed(); BLOCK_ROWS];
        self.blocks.iter().try_for_each(|&(offset, count)| {
            let rows = &mut rows[..count];
            self.spool.read(offset, bytemuck::cast_slice_mut(rows))?;
            visit(rows)
        })
    }
}
