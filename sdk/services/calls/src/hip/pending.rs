//! The calls whose work HIP may still submit, and which of them a kernel or a copy comes from.

use std::collections::{BTreeMap, BTreeSet};

use super::ids::Numbered;

/// Calls wait here until HIP reports their work, which it does when the program synchronises.
/// Beyond this many the oldest goes, whose work a queue has long taken.
const MAX_CALLS: usize = 1 << 16;

/// What is known of the memory that a call copies.
#[derive(Clone, Copy)]
pub enum Addresses {
    Linear {
        source: u64,
        destination: u64,
        bytes: u64,
    },
    /// A copy of another shape, or a graph.
    Unknown {
        max_bytes: u64,
    },
    NoCopy,
}

/// One piece of work for a copy engine.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Transfer {
    pub source: u64,
    pub destination: u64,
    pub bytes: u64,
}

struct PendingCall<Origin> {
    origin: Origin,
    /// At least one. With several, each belongs to another GPU.
    streams: Vec<Numbered>,
    /// The GPUs that have had a kernel, in the order of `streams`.
    agents: Vec<u64>,
    addresses: Addresses,
    /// How many commands HIP has made for the call and not yet reported.
    commands: u32,
    /// How many of its commands have shown neither as a kernel nor as a transfer.
    unseen: u32,
    transfers: BTreeSet<Transfer>,
    bytes_moved: u64,
    has_returned: bool,
}

/// Keyed by label, which grows with each call. A method that removes calls returns their origins, to
/// be dropped outside the lock.
pub struct PendingCalls<Origin> {
    calls: BTreeMap<u64, PendingCall<Origin>>,
    /// Those that a transfer may come from.
    copying: BTreeSet<u64>,
    /// The numbers of the streams that have had work, and so a worker that knows its stream.
    served: BTreeSet<u64>,
}

impl<Origin: Clone> PendingCalls<Origin> {
    pub const fn new() -> Self {
        Self {
            calls: BTreeMap::new(),
            copying: BTreeSet::new(),
            served: BTreeSet::new(),
        }
    }

    pub fn add(
        &mut self,
        label: u64,
        origin: Origin,
        streams: &[Numbered],
        addresses: Addresses,
    ) -> Option<Origin> {
        let call = PendingCall {
            origin,
            streams: if streams.is_empty() {
                vec![Numbered::default()]
            } else {
                streams.to_vec()
            },
            agents: Vec::new(),
            addresses,
            commands: 0,
            unseen: 0,
            transfers: BTreeSet::new(),
            bytes_moved: 0,
            has_returned: false,
        };
        self.calls.insert(label, call);
        let oldest = *self.calls.first_key_value()?.0;
        (self.calls.len() > MAX_CALLS).then(|| self.remove(oldest))?
    }

    pub fn command_made(&mut self, label: u64, is_copy: bool) {
        let Some(call) = self.calls.get_mut(&label) else {
            return;
        };
        call.commands += 1;
        call.unseen += 1;
        if is_copy && !matches!(call.addresses, Addresses::NoCopy) {
            self.copying.insert(label);
        }
    }

    /// Whether a launch on several GPUs has a kernel that has not yet shown which GPU it is for.
    pub fn awaits_kernel(&self, label: u64) -> bool {
        let awaits = |call: &PendingCall<_>| {
            call.streams.len() > 1 && call.agents.len() < call.commands as usize
        };
        self.calls.get(&label).is_some_and(awaits)
    }

    pub fn returned(&mut self, label: u64) -> Option<Origin> {
        let call = self.calls.get_mut(&label)?;
        call.has_returned = true;
        (call.commands == 0).then(|| self.remove(label))?
    }

    pub fn command_finished(&mut self, label: u64) -> Option<Origin> {
        let call = self.calls.get_mut(&label)?;
        call.commands = call.commands.saturating_sub(1);
        (call.commands == 0 && call.has_returned).then(|| self.remove(label))?
    }

    /// The origin and stream of a kernel that carries `label` and goes to the GPU `agent`.
    pub fn claim_kernel(&mut self, label: u64, agent: u64) -> Option<(Origin, Numbered)> {
        let call = self.calls.get_mut(&label)?;
        if !call.agents.contains(&agent) {
            call.agents.push(agent);
        }
        let index = call.agents.iter().position(|&known| known == agent)?;
        let stream = *call.streams.get(index).or(call.streams.first())?;
        let origin = call.origin.clone();
        call.unseen = call.unseen.saturating_sub(1);
        if call.unseen == 0 && call.transfers.is_empty() {
            self.copying.remove(&label);
        }
        self.pass_earlier(label, stream);
        Some((origin, stream))
    }

    /// The same for a transfer, which carries no label. `last_stream` is that of the submitting
    /// thread's previous work.
    pub fn claim_transfer(
        &mut self,
        transfer: Transfer,
        last_stream: Option<u64>,
    ) -> Option<(Origin, Numbered)> {
        let rank = |&label: &u64| {
            let call = self.calls.get(&label)?;
            let matching_ends = call.matching_ends(transfer)?;
            let stream = call.streams.first()?.id;
            let is_on_stream =
                last_stream.map_or(!self.served.contains(&stream), |last| last == stream);
            // Each launch of a graph repeats the same transfers.
            let is_waiting =
                !call.transfers.contains(&transfer) && (matching_ends > 0 || call.unseen > 0);
            // Within the worker's own stream, order decides.
            let likeness = if last_stream == Some(stream) {
                0
            } else {
                matching_ends
            };
            // The oldest call that waits, or else a further piece of the latest.
            let order = if is_waiting { u64::MAX - label } else { label };
            Some((is_on_stream, is_waiting, likeness, order, label))
        };
        let (.., label) = self.copying.iter().filter_map(rank).max()?;
        let call = self.calls.get_mut(&label)?;
        call.unseen = call.unseen.saturating_sub(1);
        call.transfers.insert(transfer);
        call.bytes_moved = call.bytes_moved.saturating_add(transfer.bytes);
        let claim = (call.origin.clone(), *call.streams.first()?);
        self.pass_earlier(label, claim.1);
        Some(claim)
    }

    /// A stream's work is submitted in order, so the calls before `label` have had all theirs.
    fn pass_earlier(&mut self, label: u64, stream: Numbered) {
        if self.served.insert(stream.id) && self.served.len() > MAX_CALLS {
            self.served.pop_first();
        }
        let is_on_stream = |earlier: &u64| {
            self.calls
                .get(earlier)
                .is_none_or(|call| call.streams.first() == Some(&stream))
        };
        // The null streams of all GPUs have one number.
        if stream.id != 0 {
            self.copying
                .extract_if(..label, is_on_stream)
                .for_each(drop);
        }
    }

    fn remove(&mut self, label: u64) -> Option<Origin> {
        self.copying.remove(&label);
        Some(self.calls.remove(&label)?.origin)
    }
}

impl<Origin> PendingCall<Origin> {
    /// How many of the transfer's two addresses are the call's; the other may be a staging buffer.
    /// `None` if the transfer can't be this call's.
    fn matching_ends(&self, transfer: Transfer) -> Option<u8> {
        let (source, destination, bytes) = match self.addresses {
            Addresses::Linear {
                source,
                destination,
                bytes,
            } => (source, destination, bytes),
            Addresses::Unknown { max_bytes } => return (transfer.bytes <= max_bytes).then_some(0),
            Addresses::NoCopy => return None,
        };
        let is_within = |address: u64, start| u8::from(address.wrapping_sub(start) < bytes);
        let ends =
            is_within(transfer.source, source) + is_within(transfer.destination, destination);
        (ends > 0 && self.bytes_moved < bytes && transfer.bytes <= bytes).then_some(ends)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ANY: Addresses = Addresses::Unknown {
        max_bytes: u64::MAX,
    };

    fn stream(id: u64) -> Numbered {
        Numbered {
            handle: id << 12,
            id,
        }
    }

    fn transfer(source: u64, destination: u64, bytes: u64) -> Transfer {
        Transfer {
            source,
            destination,
            bytes,
        }
    }

    /// Copies that have returned, each with its label for an origin.
    fn copies(calls: &[(u64, Addresses)]) -> PendingCalls<u64> {
        let mut pending = PendingCalls::new();
        for (label, &(id, addresses)) in (1..).zip(calls) {
            pending.add(label, label, &[stream(id)], addresses);
            pending.command_made(label, true);
            assert_eq!(pending.returned(label), None);
        }
        pending
    }

    #[test]
    fn the_pieces_of_equal_copies_go_to_each_in_turn() {
        let same = Addresses::Linear {
            source: 1000,
            destination: 5000,
            bytes: 200,
        };
        let mut pending = copies(&[(1, same), (2, same), (1, same)]);
        let mut owner = |offset: u64, stream| {
            let staged = transfer(9000, 5000 + offset, 100);
            pending
                .claim_transfer(staged, Some(stream))
                .map(|claim| claim.0)
        };
        let owners = [
            owner(0, 2),
            owner(0, 1),
            owner(100, 1),
            owner(0, 1),
            owner(100, 2),
            owner(300, 1),
        ];
        assert_eq!(owners, [Some(2), Some(1), Some(1), Some(3), Some(2), None]);
    }

    #[test]
    fn a_later_copy_of_the_same_memory_does_not_overtake_one_of_another_shape() {
        let linear = Addresses::Linear {
            source: 1000,
            destination: 5000,
            bytes: 200,
        };
        let mut pending = copies(&[(1, ANY), (1, linear), (2, linear)]);
        let mut owner = |stream| {
            pending
                .claim_transfer(transfer(1000, 5000, 200), stream)
                .unwrap()
                .0
        };
        assert_eq!([owner(Some(1)), owner(None), owner(Some(1))], [1, 3, 2]);
    }

    #[test]
    fn a_copy_that_a_kernel_did_takes_no_transfer() {
        let same = Addresses::Linear {
            source: 1000,
            destination: 5000,
            bytes: 200,
        };
        let mut pending = copies(&[(0, same), (0, same)]);
        assert_eq!(pending.claim_kernel(1, 7), Some((1, stream(0))));
        assert_eq!(
            pending
                .claim_transfer(transfer(1000, 5000, 200), None)
                .unwrap()
                .0,
            2
        );
    }

    #[test]
    fn each_launch_of_a_graph_gets_its_own_transfer() {
        let mut pending = copies(&[(1, ANY), (1, ANY)]);
        pending.command_made(1, true);
        let mut owner = || {
            pending
                .claim_transfer(transfer(1, 2, 3), Some(1))
                .unwrap()
                .0
        };
        assert_eq!([owner(), owner()], [1, 2]);
    }

    #[test]
    fn a_call_goes_when_its_commands_have_finished_or_it_is_the_oldest_of_too_many() {
        let mut pending = copies(&vec![(1, ANY); MAX_CALLS]);
        assert_eq!(pending.add(u64::MAX, 0, &[], Addresses::NoCopy), Some(1));
        assert_eq!(pending.returned(u64::MAX), Some(0));
        assert_eq!(pending.command_finished(2), Some(2));
        assert_eq!(pending.claim_kernel(2, 7), None);
    }
}
