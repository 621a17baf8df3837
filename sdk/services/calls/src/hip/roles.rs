//! What each of HIP's functions does to streams and graphs, worked out at compile time.

use rocscope_abi::functions::hip_work::{self, HipWork};
use rocscope_abi::functions::{Function, Shape, TableId, Target, Type, hip_runtime};
use rocscope_sdk_core::Domain;

use super::{graphs, streams, submissions};
use crate::api::is_subscribed;

#[derive(Clone, Copy)]
pub struct Roles {
    pub stream: Option<StreamRole>,
    pub graph: Option<GraphRole>,
    pub work: Option<HipWork>,
}

/// Which 64-bit word of a call's arguments holds a value.
pub type Word = u8;

#[derive(Clone, Copy)]
pub enum StreamRole {
    /// The word points to where the new stream will be.
    Create(Word),
    Destroy(Word),
    Use(Word),
    /// A default stream in the word means the thread's own.
    UseOrThreadStream(Word),
    UseThreadStream,
    /// The first argument points to a struct with the stream at this offset.
    UseInConfig(u16),
    /// The first argument points to as many such structs as the second says.
    UseEach {
        offset: u16,
        stride: u16,
    },
    /// Names the stream of a later [`Self::UseConfigured`].
    Configure(Word),
    UseConfigured,
}

/// The graph, or the pointer to it, is the first argument of each of these functions.
#[derive(Clone, Copy)]
pub enum GraphRole {
    Create,
    Destroy,
    Launch,
}

const NO_ROLES: Roles = Roles {
    stream: None,
    graph: None,
    work: None,
};

#[expect(clippy::indexing_slicing, reason = "evaluated at compile time")]
static ROLES: [Roles; hip_runtime::TABLE.functions.len()] = {
    let mut roles = [NO_ROLES; _];
    let mut id = 0;
    while id < roles.len() {
        let function = &hip_runtime::TABLE.functions[id];
        roles[id] = Roles {
            stream: StreamRole::of(function),
            graph: GraphRole::of(function),
            work: hip_work::work(function),
        };
        id += 1;
    }
    roles
};

impl Roles {
    #[inline(always)]
    pub fn of(target: Target) -> Self {
        match (target.table, ROLES.get(usize::from(target.id))) {
            (TableId::HipRuntime, Some(&roles)) => roles,
            _ => NO_ROLES,
        }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.stream.is_none() && self.graph.is_none() && self.work.is_none()
    }

    /// Whether a call has to be looked at now.
    #[inline(always)]
    pub fn are_due(self) -> bool {
        self.stream.is_some_and(StreamRole::is_due)
            || self.graph.is_some_and(GraphRole::is_due)
            || (self.may_submit() && submissions::are_deferred())
    }

    /// Functions like `hipStreamWriteValue32` run kernels too, so any that uses a stream counts.
    #[inline(always)]
    pub fn may_submit(self) -> bool {
        use StreamRole::{Configure, Create, Destroy};
        self.work.is_some()
            || !matches!(
                self.stream,
                None | Some(Create(_) | Destroy(_) | Configure(_))
            )
    }

    /// A test of whether a context, started or not, needs a function watched for its roles.
    pub fn subscribed() -> impl Fn(Self) -> bool {
        let [streams, graphs] = [Domain::HipStream, Domain::HipGraph].map(is_subscribed);
        let submissions = submissions::are_deferred();
        move |roles| {
            ((streams || submissions) && roles.stream.is_some())
                || (graphs && roles.graph.is_some())
                || (submissions && roles.may_submit())
        }
    }
}

impl StreamRole {
    const fn of(function: &Function) -> Option<Self> {
        let is_per_thread = hip_work::defaults_to_thread_stream(function);
        if let Some((word, is_pointer)) = stream_argument(function) {
            return Some(match function.id as u32 {
                _ if is_pointer => Self::Create(word),
                hip_runtime::hipStreamDestroy => Self::Destroy(word),
                hip_runtime::hipConfigureCall => Self::Configure(word),
                _ if is_per_thread => Self::UseOrThreadStream(word),
                _ => Self::Use(word),
            });
        }
        if hip_work::work(function).is_none() {
            return None;
        }
        match (stream_member(function), function.types) {
            _ if function.id as u32 == hip_runtime::hipLaunchByPtr => Some(Self::UseConfigured),
            (
                Some((offset, stride)),
                [
                    _,
                    Type {
                        shape: Shape::Signed | Shape::Unsigned,
                        ..
                    },
                    ..,
                ],
            ) => Some(Self::UseEach { offset, stride }),
            (Some((offset, _)), _) => Some(Self::UseInConfig(offset)),
            (None, _) if is_per_thread => Some(Self::UseThreadStream),
            (None, _) => None,
        }
    }

    /// Streams are followed while contexts are stopped too, or a handle could keep a dead one's id.
    #[inline(always)]
    fn is_due(self) -> bool {
        matches!(
            self,
            Self::Create(_) | Self::Destroy(_) | Self::Configure(_) | Self::UseConfigured
        ) || streams::uses_are_traced()
    }
}

/// The first argument that is a stream or points to one, and which of the two it is.
const fn stream_argument(function: &Function) -> Option<(Word, bool)> {
    const fn is_stream(c_type: &Type) -> bool {
        matches!(c_type.name.as_bytes(), b"hipStream_t")
    }

    let (mut index, mut rest) = (0, function.types);
    while let [c_type, later @ ..] = rest {
        let is_pointer = matches!(c_type.shape, Shape::Pointer { to, .. } if is_stream(to));
        if is_pointer || is_stream(c_type) {
            return Some((
                (function.offset(index) / size_of::<u64>()) as Word,
                is_pointer,
            ));
        }
        (index, rest) = (index + 1, later);
    }
    None
}

/// Where the struct that the first argument points to has its stream, and that struct's size.
const fn stream_member(function: &Function) -> Option<(u16, u16)> {
    let [
        Type {
            shape: Shape::Pointer { to, .. },
            ..
        },
        ..,
    ] = function.types
    else {
        return None;
    };
    let Shape::Record { mut fields, .. } = to.shape else {
        return None;
    };
    while let [field, later @ ..] = fields {
        if matches!(field.name.as_bytes(), b"stream" | b"hStream") {
            return Some((field.offset, to.size));
        }
        fields = later;
    }
    None
}

impl GraphRole {
    const fn of(function: &Function) -> Option<Self> {
        match function.id as u32 {
            hip_runtime::hipGraphInstantiate
            | hip_runtime::hipGraphInstantiateWithFlags
            | hip_runtime::hipGraphInstantiateWithParams => Some(Self::Create),
            hip_runtime::hipGraphExecDestroy => Some(Self::Destroy),
            hip_runtime::hipGraphLaunch | hip_runtime::hipGraphLaunch_spt => Some(Self::Launch),
            _ => None,
        }
    }

    /// Like streams, graphs are followed while contexts are stopped.
    #[inline(always)]
    pub fn is_due(self) -> bool {
        !matches!(self, Self::Launch) || graphs::launches_are_traced()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_launch_and_every_asynchronous_copy_or_fill_names_its_stream() {
        for (function, roles) in hip_runtime::TABLE.functions.iter().zip(ROLES) {
            let name = function.name().to_str().unwrap();
            let needs_stream = roles.work == Some(HipWork::Launch)
                || roles.work.is_some() && (name.contains("Async") || name.ends_with("_spt"));
            assert!(!needs_stream || roles.stream.is_some(), "{name}");
        }
    }
}
