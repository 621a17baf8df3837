//! Joining the start and the end of a migration, a fault or an eviction into one record.

use super::record::*;
use rocscope_abi::sdk::*;
use std::collections::VecDeque;

/// The driver reports no end for some starts. Past this many, the oldest is given up.
const MAX_OPEN: usize = 1024;

pub struct Pairs {
    starts: VecDeque<Record>,
}

impl Pairs {
    pub const fn new() -> Self {
        Self {
            starts: VecDeque::new(),
        }
    }

    /// Forgets the starts that `may_end` doesn't vouch for.
    pub fn retain(&mut self, may_end: impl Fn(&Record) -> bool) {
        self.starts.retain(may_end);
    }

    /// Returns the pair that `event` completes. An end belongs to the latest start that fits it.
    pub fn observe(&mut self, event: Record) -> Option<Record> {
        if matches!(event, Record::Dropped(_)) {
            // Their ends may be among the missing, and later ones would be mistaken for them.
            self.starts.clear();
        } else if is_start(&event) {
            if self.starts.len() == MAX_OPEN {
                self.starts.pop_front();
            }
            self.starts.try_reserve(1).ok()?;
            self.starts.push_back(event);
        } else {
            let mut starts = self.starts.iter().enumerate().rev();
            let (index, pair) =
                starts.find_map(|(index, start)| Some((index, join(start, &event)?)))?;
            self.starts.remove(index);
            return Some(pair);
        }
        None
    }
}

fn is_start(event: &Record) -> bool {
    match event {
        Record::MigrateEvent(event) => event.operation != ROCPROFILER_KFD_EVENT_PAGE_MIGRATE_END,
        Record::FaultEvent(event) => matches!(
            event.operation,
            ROCPROFILER_KFD_EVENT_PAGE_FAULT_START_READ_FAULT
                | ROCPROFILER_KFD_EVENT_PAGE_FAULT_START_WRITE_FAULT
        ),
        Record::QueueEvent(event) => !matches!(
            event.operation,
            ROCPROFILER_KFD_EVENT_QUEUE_RESTORE | ROCPROFILER_KFD_EVENT_QUEUE_RESTORE_RESCHEDULED
        ),
        _ => false,
    }
}

/// Migrations and evictions keep their start's number for the operation.
fn join(start: &Record, end: &Record) -> Option<Record> {
    match (start, end) {
        (Record::MigrateEvent(start), Record::MigrateEvent(end)) => {
            let key = |it: &MigrateEvent| {
                (
                    it.pid,
                    it.start_address.get(),
                    it.end_address.get(),
                    it.src_agent.handle,
                    it.dst_agent.handle,
                )
            };
            (key(start) == key(end) && start.timestamp <= end.timestamp).then_some(())?;
            Some(Record::Migration(Migration {
                operation: rocprofiler_kfd_page_migrate_operation_t::from_raw(
                    start.operation as i32,
                )?,
                start_timestamp: start.timestamp,
                end_timestamp: end.timestamp,
                pid: start.pid,
                start_address: start.start_address,
                end_address: start.end_address,
                src_agent: start.src_agent,
                dst_agent: start.dst_agent,
                prefetch_agent: start.prefetch_agent,
                preferred_agent: start.preferred_agent,
                error_code: end.error_code,
                ..Default::default()
            }))
        }
        (Record::FaultEvent(start), Record::FaultEvent(end)) => {
            let key = |it: &FaultEvent| (it.pid, it.address.get(), it.agent_id.handle);
            (key(start) == key(end) && start.timestamp <= end.timestamp).then_some(())?;
            let wrote = start.operation == ROCPROFILER_KFD_EVENT_PAGE_FAULT_START_WRITE_FAULT;
            let migrated = end.operation == ROCPROFILER_KFD_EVENT_PAGE_FAULT_END_PAGE_MIGRATED;
            Some(Record::Fault(Fault {
                operation: match (wrote, migrated) {
                    (false, true) => ROCPROFILER_KFD_PAGE_FAULT_READ_FAULT_MIGRATED,
                    (false, false) => ROCPROFILER_KFD_PAGE_FAULT_READ_FAULT_UPDATED,
                    (true, true) => ROCPROFILER_KFD_PAGE_FAULT_WRITE_FAULT_MIGRATED,
                    (true, false) => ROCPROFILER_KFD_PAGE_FAULT_WRITE_FAULT_UPDATED,
                },
                start_timestamp: start.timestamp,
                end_timestamp: end.timestamp,
                pid: start.pid,
                agent_id: start.agent_id,
                address: start.address,
                ..Default::default()
            }))
        }
        (Record::QueueEvent(start), Record::QueueEvent(end)) => {
            let key = |it: &QueueEvent| (it.pid, it.agent_id.handle);
            let restored = end.operation == ROCPROFILER_KFD_EVENT_QUEUE_RESTORE;
            (restored && key(start) == key(end) && start.timestamp <= end.timestamp)
                .then_some(())?;
            Some(Record::Eviction(Eviction {
                operation: rocprofiler_kfd_queue_operation_t::from_raw(start.operation as i32)?,
                start_timestamp: start.timestamp,
                end_timestamp: end.timestamp,
                pid: start.pid,
                agent_id: start.agent_id,
                ..Default::default()
            }))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::events::parse::parse;

    /// The start of the pair that the line completes.
    fn observe(pairs: &mut Pairs, line: &str) -> Option<u64> {
        let event = parse(line.as_bytes(), |id| rocprofiler_agent_id_t {
            handle: id.into(),
        });
        match pairs.observe(event.unwrap())? {
            Record::Fault(fault) => Some(fault.start_timestamp),
            Record::Eviction(eviction) => Some(eviction.start_timestamp),
            _ => unreachable!(),
        }
    }

    #[test]
    fn an_end_takes_the_latest_start_of_its_own_gpu() {
        let pairs = &mut Pairs::new();
        let lines = [
            "9 1 -7 a 0",
            "9 2 -7 a 1",
            "9 3 -7 b 0",
            "a 4 -7 a R",
            "a 5 -7 a",
            "a 6 -7 a",
            "a 7 -7 a",
        ];
        assert_eq!(
            lines.map(|line| observe(pairs, line)),
            [None, None, None, None, Some(2), Some(1), None]
        );
    }

    #[test]
    fn nothing_is_paired_across_dropped_events() {
        let pairs = &mut Pairs::new();
        assert_eq!(
            ["9 1 -7 a 0", "e 2 -7 2", "a 3 -7 a"].map(|line| observe(pairs, line)),
            [None; 3]
        );
    }

    #[test]
    fn starts_without_an_end_do_not_pile_up() {
        let pairs = &mut Pairs::new();
        for page in 0..=MAX_OPEN {
            observe(pairs, &format!("7 {page} -7 @{page:x}(a) R"));
        }
        assert_eq!(
            ["8 9999 -7 @0(a) M", "8 9999 -7 @1(a) M"].map(|line| observe(pairs, line)),
            [None, Some(1)]
        );
    }
}
