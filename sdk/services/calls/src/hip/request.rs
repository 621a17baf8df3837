//! Turns the arguments of a HIP call into values that safe code can use.

use rocscope_abi::functions::hip_work::HipWork;
use rocscope_abi::functions::{Target, rocprofiler_hip_api_args_t};
use rocscope_abi::sdk::ROCPROFILER_AGENT_TYPE_GPU;

use super::pending::Addresses;
use super::roles::{GraphRole, Roles, StreamRole, Word};
use super::streams::{LEGACY_STREAM, NULL_STREAM, PER_THREAD_STREAM};
use super::submissions;
use crate::api;

/// What a call asks of HIP, as far as anybody follows it. It is read before a tool sees the call,
/// since a tool may write to the arguments.
#[derive(Default)]
pub struct Request {
    pub stream: Option<StreamRequest>,
    pub graph: Option<GraphRequest>,
    /// Set if HIP's worker threads may submit the call's work.
    pub deferred: Option<Addresses>,
}

/// Streams are given by their handles.
pub enum StreamRequest {
    Create(NewHandle),
    Destroy(u64),
    Use(u64),
    /// One for each device, in the order of the launches.
    UseEach(Vec<u64>),
    Configure(u64),
    UseConfigured,
}

pub enum GraphRequest {
    Create(NewHandle),
    Destroy(u64),
    Launch(u64),
}

/// Where a function will put the handle that it makes.
#[derive(Clone, Copy)]
pub struct NewHandle(u64);

impl NewHandle {
    pub fn get(self) -> Option<u64> {
        // SAFETY: the promise of `Request::read`, which alone makes these.
        unsafe { read(self.0, 0) }.filter(|&handle| handle != 0)
    }
}

impl Request {
    /// # Safety
    /// These are the arguments of a call of `target`, and nothing in the result is used after that
    /// call has returned to the program.
    #[inline(always)]
    pub unsafe fn read(target: Target, arguments: &rocprofiler_hip_api_args_t) -> Self {
        let roles = Roles::of(target);
        if !roles.are_due() {
            return Self::default();
        }
        let [first, second, ..] = arguments.0;
        let word = |index: Word| arguments.0.get(usize::from(index)).copied();
        let stream = |role| {
            Some(match role {
                StreamRole::Create(index) => StreamRequest::Create(NewHandle(word(index)?)),
                StreamRole::Destroy(index) => StreamRequest::Destroy(word(index)?),
                StreamRole::Use(index) => StreamRequest::Use(word(index)?),
                StreamRole::UseOrThreadStream(index) => StreamRequest::Use(match word(index)? {
                    NULL_STREAM | LEGACY_STREAM => PER_THREAD_STREAM,
                    handle => handle,
                }),
                StreamRole::UseThreadStream => StreamRequest::Use(PER_THREAD_STREAM),
                StreamRole::UseInConfig(offset) => {
                    // SAFETY: HIP is about to read the same struct.
                    StreamRequest::Use(unsafe { read(first, offset.into()) }?)
                }
                StreamRole::UseEach { offset, stride } => {
                    // SAFETY: HIP is about to read the same structs.
                    StreamRequest::UseEach(unsafe {
                        read_each(first, second as u32, offset, stride)
                    }?)
                }
                StreamRole::Configure(index) => StreamRequest::Configure(word(index)?),
                StreamRole::UseConfigured => StreamRequest::UseConfigured,
            })
        };
        let graph = |role| match role {
            GraphRole::Create => GraphRequest::Create(NewHandle(first)),
            GraphRole::Destroy => GraphRequest::Destroy(first),
            GraphRole::Launch => GraphRequest::Launch(first),
        };
        Self {
            stream: roles.stream.and_then(stream),
            graph: roles
                .graph
                .filter(|role| role.is_due() && first != 0)
                .map(graph),
            deferred: (roles.may_submit() && submissions::are_deferred())
                .then(|| addresses(target, roles.work, arguments)),
        }
    }
}

#[cold]
fn addresses(
    target: Target,
    work: Option<HipWork>,
    arguments: &rocprofiler_hip_api_args_t,
) -> Addresses {
    let word = |name| {
        let argument = api::function_of(target)?.argument(name)?;
        arguments.0.get(argument.offset / size_of::<u64>()).copied()
    };
    match (work, word(c"src"), word(c"dst"), word(c"sizeBytes")) {
        (Some(HipWork::Copy), Some(source), Some(destination), Some(bytes)) => Addresses::Linear {
            source,
            destination,
            bytes,
        },
        (Some(HipWork::Copy | HipWork::Launch), .., bytes) => Addresses::Unknown {
            max_bytes: bytes.unwrap_or(u64::MAX),
        },
        (Some(HipWork::Fill) | None, ..) => Addresses::NoCopy,
    }
}

/// # Safety
/// `base` is null, or has a readable word at `offset`.
unsafe fn read(base: u64, offset: usize) -> Option<u64> {
    // SAFETY: the caller's promise.
    (base != 0).then(|| unsafe { (base as *const u64).byte_add(offset).read_unaligned() })
}

/// # Safety
/// `base` is null or points to `count` structs, unless that is more than there are GPUs: HIP then
/// refuses the call without looking.
#[cold]
unsafe fn read_each(base: u64, count: u32, offset: u16, stride: u16) -> Option<Vec<u64>> {
    let agents = rocscope_gpu::agents().iter();
    let gpus = agents.filter(|agent| agent.r#type == ROCPROFILER_AGENT_TYPE_GPU);
    let count = Some(count as usize).filter(|&count| count <= gpus.count())?;
    let offsets = (0..count).map(|index| index * usize::from(stride) + usize::from(offset));
    // SAFETY: the caller's promise.
    offsets
        .map(|offset| unsafe { read(base, offset) })
        .collect()
}
