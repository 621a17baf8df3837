//! Why GPU work may lack a record, or its measured times.

/// The `cause` that a watcher of losses is given is the position in [`Self::ALL`]. Recordings hold
/// those numbers, so new causes go at the end.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum GpuLoss {
    UnreadableQueue,
    UnknownGpu,
    UnreadablePacket,
    UnreadableCopy,
    OutOfReach,
    SharedSignal,
    NoRoom,
    NoResources,
    NoTimes,
    Unfinished,
    ClockCorrected,
}

impl GpuLoss {
    pub const ALL: [Self; 11] = [
        Self::UnreadableQueue,
        Self::UnknownGpu,
        Self::UnreadablePacket,
        Self::UnreadableCopy,
        Self::OutOfReach,
        Self::SharedSignal,
        Self::NoRoom,
        Self::NoResources,
        Self::NoTimes,
        Self::Unfinished,
        Self::ClockCorrected,
    ];

    /// False where the work still has its record.
    pub const fn is_loss(self) -> bool {
        !matches!(self, Self::ClockCorrected)
    }

    /// What is counted, for a line that ends with a colon and the count.
    pub const fn description(self) -> &'static str {
        match self {
            Self::UnreadableQueue => "queues not traced, since they aren't a GPU's own",
            Self::UnknownGpu => {
                "queues not traced, since the driver's topology in /sys/class/kfd lacks their GPU, \
                 as it does under WSL"
            }
            Self::UnreadablePacket => "packets of an unknown kind, passed on untraced",
            Self::UnreadableCopy => "copies of an unknown kind, passed on untraced",
            Self::OutOfReach => "packets passed on untraced, since their doorbell bypassed HSA",
            Self::SharedSignal => "packets not timed, since they shared a completion signal",
            Self::NoRoom => {
                "dispatches that ran without a service's packets, for lack of room in a queue \
                 made before the SDK was loaded"
            }
            Self::NoResources => {
                "dispatches or copies not traced, for lack of memory or a signal, or since a tool \
                 fell behind"
            }
            Self::NoTimes => "dispatches or copies that ended without timestamps",
            Self::Unfinished => {
                "dispatches or copies still unfinished when their queue, HSA or the process ended"
            }
            Self::ClockCorrected => {
                "dispatches or copies moved in time, since the GPU's clock put them before their \
                 launch or after their wait"
            }
        }
    }
}
