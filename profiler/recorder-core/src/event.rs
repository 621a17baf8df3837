//! What every callback says.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Begin,
    End,
    /// The operation takes no time, and has this one callback.
    Instant,
}

#[derive(Clone, Copy)]
pub struct SourceEvent {
    pub moment: Moment,
    /// The buffer tracing kind that recordings know the operation by.
    pub kind: u32,
    pub operation: u32,
    pub thread: u32,
    /// Its correlation id, and that of the call around it.
    pub id: u64,
    pub ancestor: u64,
}
