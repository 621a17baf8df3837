//! A recording's call stacks, and which activity has which.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use rocscope_format::{FrameAddress, Record, Recording, Section};
use rustc_hash::FxHashMap;

use super::stack_index::{Key, StackIndex};
use super::{known, owned};
use crate::{Activity, Detail, EventStream, Frame, Sample, Sink, Stack, Tables};

/// Fills in `tables.stacks`, and has `events` refer to them. Without stacks, that is `events` itself.
pub fn attach<'s>(
    recording: &Recording,
    tables: &mut Tables,
    events: Box<dyn EventStream + 's>,
) -> io::Result<Box<dyn EventStream + 's>> {
    tables.stacks = read(recording)?;
    if tables.stacks.is_empty() {
        return Ok(events);
    }
    // Work ends on another thread than its launch, so the two come in any order.
    let (mut index, mut result) = (StackIndex::default(), Ok(()));
    recording.for_each(Section::Events, |record| {
        if let (Record::CallSite(it), Ok(())) = (record, &result) {
            let key = known(it.dispatch).map_or(Key::Call(it.call), Key::Dispatch);
            result = index.insert(key, it.stack);
        }
    })?;
    result?;
    let index = RefCell::new(index);
    Ok(Box::new(WithStacks { events, index }))
}

fn read(recording: &Recording) -> io::Result<BTreeMap<u64, Stack>> {
    let (mut modules, mut stacks) = (FxHashMap::default(), Vec::new());
    let mut symbols = FxHashMap::<FrameAddress, Vec<Frame>>::default();
    recording.for_each(Section::Metadata, |record| {
        if let Record::Module(it) = record {
            let name = it.path.rsplit(|&byte| byte == b'/').next();
            modules.insert(it.id, owned(name.unwrap_or_default()));
        } else if let Record::Stack(it) = record {
            stacks.push((it.id, it.addresses().collect::<Vec<_>>(), it.is_cut));
        } else if let Record::Symbol(it) = record {
            let (module, offset) = (it.module, it.offset);
            let frames = symbols.entry(FrameAddress { module, offset });
            frames.or_default().push(Frame {
                function: known(owned(it.function)),
                file: known(owned(it.file)),
                line: known(it.line),
                ..Frame::default()
            });
        }
    })?;
    let unknown = vec![Frame::default()];
    let frames_at = |address: FrameAddress| {
        let module = modules.get(&address.module);
        let offset = (address.module != FrameAddress::INTERPRETED).then_some(address.offset);
        let frames = symbols.get(&address).unwrap_or(&unknown).iter();
        frames.take(MAX_INLINED).map(move |frame| Frame {
            module: module.cloned(),
            offset,
            ..frame.clone()
        })
    };
    let stack = |(id, addresses, is_cut): (u32, Vec<FrameAddress>, bool)| {
        let frames = addresses.into_iter().flat_map(&frames_at);
        let frames = frames.skip_while(is_launch_glue).collect();
        (u64::from(id), Stack { frames, is_cut })
    };
    Ok(stacks
        .into_iter()
        .filter(|it| it.0 != 0)
        .map(stack)
        .collect())
}

/// More than compilers nest. It keeps a damaged file from multiplying its frames.
const MAX_INLINED: usize = 256;

/// What the compiler and the runtime's headers put between a line of the program and the runtime.
fn is_launch_glue(frame: &Frame) -> bool {
    let has = |text: &Option<String>, part: &str| text.as_ref().is_some_and(|it| it.contains(part));
    has(&frame.function, "__device_stub__")
        || has(&frame.file, "/hip/hip_runtime_api.h")
        || has(&frame.file, "/hip/amd_detail/")
        || has(&frame.file, "/cuda_runtime.h")
}

struct WithStacks<'s> {
    events: Box<dyn EventStream + 's>,
    index: RefCell<StackIndex>,
}

impl EventStream for WithStacks<'_> {
    fn read(&self, tables: &Tables, sink: &mut dyn Sink) -> io::Result<()> {
        let index = &self.index;
        self.events.read(tables, &mut StackSink { index, sink })
    }

    fn recorded(&self) -> io::Result<Vec<Range<u64>>> {
        self.events.recorded()
    }
}

struct StackSink<'a> {
    index: &'a RefCell<StackIndex>,
    sink: &'a mut dyn Sink,
}

impl Sink for StackSink<'_> {
    fn activity(&mut self, mut activity: Activity) -> io::Result<()> {
        let get = |key| self.index.borrow_mut().get(key);
        if let Detail::Kernel(_, dispatch) = activity.detail {
            activity.stack = get(Key::Dispatch(dispatch.id))?.into();
        }
        // Outside a call, work has the id of the range around it.
        let shares_id = matches!(activity.detail, Detail::Range(_) | Detail::Barrier(_));
        if activity.stack == 0 && activity.correlation != 0 && !shares_id {
            activity.stack = get(Key::Call(activity.correlation))?.into();
        }
        self.sink.activity(activity)
    }

    fn sample(&mut self, sample: Sample) -> io::Result<()> {
        self.sink.sample(sample)
    }

    fn advance(&mut self, amount: u64) {
        self.sink.advance(amount);
    }
}
