//! One line of the driver's, as a record.
//!
//! Every line starts `NUMBER NANOSECONDS -PID`. Addresses and lengths count pages of 4 KiB, and are in
//! hexadecimal like the GPUs' ids. Whatever a later driver adds after the known fields is ignored.

use super::record::*;
use rocscope_abi::sdk::*;

// The driver's numbers for its events.
pub const MIGRATE_START: u32 = 5;
pub const MIGRATE_END: u32 = 6;
pub const FAULT_START: u32 = 7;
pub const FAULT_END: u32 = 8;
pub const QUEUE_EVICTION: u32 = 9;
pub const QUEUE_RESTORE: u32 = 10;
pub const UNMAP: u32 = 11;
pub const DROPPED: u32 = 14;

const PAGE_BYTES: u64 = 4096;

/// The number of the event that `line` reports.
pub fn number(line: &[u8]) -> Option<u32> {
    Cursor(line).hex()
}

/// `None` if the line is malformed, or reports something that the ABI has no record for. `agent`
/// turns the driver's id of a GPU, or 0 for the host, into ours.
pub fn parse(line: &[u8], agent: impl Fn(u32) -> rocprofiler_agent_id_t) -> Option<Record> {
    let line = &mut Cursor(line);
    let number = line.hex()?;
    let timestamp = line.skip(" ")?.decimal()?;
    let pid = line.skip(" -")?.decimal()?;
    let record = match number {
        MIGRATE_START | MIGRATE_END => {
            let (start_address, end_address) = line.pages()?;
            let mut event = MigrateEvent {
                operation: ROCPROFILER_KFD_EVENT_PAGE_MIGRATE_END,
                timestamp,
                pid,
                start_address,
                end_address,
                src_agent: agent(line.skip(" ")?.hex()?),
                dst_agent: agent(line.skip("->")?.hex()?),
                ..Default::default()
            };
            if number == MIGRATE_START {
                event.prefetch_agent = agent(line.skip(" ")?.hex()?);
                event.preferred_agent = agent(line.skip(":")?.hex()?);
                let trigger =
                    line.trigger(ROCPROFILER_KFD_EVENT_PAGE_MIGRATE_TTM_EVICTION as u32)?;
                event.operation =
                    rocprofiler_kfd_event_page_migrate_operation_t::from_raw(trigger)?;
            } else {
                line.trigger(u32::MAX)?;
                // Older drivers give no error code.
                event.error_code = line.skip(" ").map_or(Some(0), Cursor::signed)?;
            }
            Record::MigrateEvent(event)
        }
        FAULT_START | FAULT_END => Record::FaultEvent(FaultEvent {
            timestamp,
            pid,
            address: page_address(line.skip(" @")?.hex()?)?,
            agent_id: agent(line.skip("(")?.hex()?),
            operation: match (number, line.skip(") ")?.letter()?) {
                (FAULT_START, b'R') => ROCPROFILER_KFD_EVENT_PAGE_FAULT_START_READ_FAULT,
                (FAULT_START, b'W') => ROCPROFILER_KFD_EVENT_PAGE_FAULT_START_WRITE_FAULT,
                (FAULT_END, b'M') => ROCPROFILER_KFD_EVENT_PAGE_FAULT_END_PAGE_MIGRATED,
                (FAULT_END, b'U') => ROCPROFILER_KFD_EVENT_PAGE_FAULT_END_PAGE_UPDATED,
                _ => return None,
            },
            ..Default::default()
        }),
        QUEUE_EVICTION | QUEUE_RESTORE => Record::QueueEvent(QueueEvent {
            timestamp,
            pid,
            agent_id: agent(line.skip(" ")?.hex()?),
            operation: if number == QUEUE_EVICTION {
                let trigger =
                    line.trigger(ROCPROFILER_KFD_EVENT_QUEUE_EVICT_CRIU_RESTORE as u32)?;
                rocprofiler_kfd_event_queue_operation_t::from_raw(trigger)?
            } else {
                // A restore that took place has no letter, a NUL or a 0, by the driver's version.
                match line.skip(" ").and_then(Cursor::letter) {
                    Some(b'R') => ROCPROFILER_KFD_EVENT_QUEUE_RESTORE_RESCHEDULED,
                    None | Some(0 | b'0') => ROCPROFILER_KFD_EVENT_QUEUE_RESTORE,
                    Some(_) => return None,
                }
            },
            ..Default::default()
        }),
        UNMAP => {
            let (start_address, end_address) = line.pages()?;
            let agent_id = agent(line.skip(" ")?.hex()?);
            let trigger =
                line.trigger(ROCPROFILER_KFD_EVENT_UNMAP_FROM_GPU_UNMAP_FROM_CPU as u32)?;
            let operation = rocprofiler_kfd_event_unmap_from_gpu_operation_t::from_raw(trigger)?;
            Record::Unmap(Unmap {
                operation,
                timestamp,
                pid,
                agent_id,
                start_address,
                end_address,
                ..Default::default()
            })
        }
        DROPPED => Record::Dropped(Dropped {
            operation: ROCPROFILER_KFD_EVENT_DROPPED_EVENTS,
            timestamp,
            pid,
            count: line.skip(" ")?.decimal()?,
            ..Default::default()
        }),
        _ => return None,
    };
    matches!(line.0, [] | [b' ', ..]).then_some(record)
}

fn page_address(page: u64) -> Option<rocprofiler_address_t> {
    page.checked_mul(PAGE_BYTES).map(rocprofiler_address_t::new)
}

/// What is left of a line.
struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    fn skip(&mut self, text: &str) -> Option<&mut Self> {
        self.0 = self.0.strip_prefix(text.as_bytes())?;
        Some(self)
    }

    fn letter(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn digits<T: TryFrom<u64>>(&mut self, radix: u32) -> Option<T> {
        let count = self
            .0
            .iter()
            .take_while(|&&byte| char::from(byte).is_digit(radix))
            .count();
        let digits = str::from_utf8(self.0.split_off(..count)?).ok()?;
        u64::from_str_radix(digits, radix).ok()?.try_into().ok()
    }

    fn hex<T: TryFrom<u64>>(&mut self) -> Option<T> {
        self.digits(16)
    }

    fn decimal<T: TryFrom<u64>>(&mut self) -> Option<T> {
        self.digits(10)
    }

    fn signed(&mut self) -> Option<i32> {
        let sign = if self.skip("-").is_some() { -1 } else { 1 };
        Some(sign * self.decimal::<i32>()?)
    }

    /// The driver numbers its triggers as the ABI does its operations, up to `last`.
    fn trigger(&mut self, last: u32) -> Option<u32> {
        self.skip(" ")?.decimal().filter(|&trigger| trigger <= last)
    }

    /// ` @FIRST(COUNT)`
    fn pages(&mut self) -> Option<(rocprofiler_address_t, rocprofiler_address_t)> {
        let first: u64 = self.skip(" @")?.hex()?;
        let count = self.skip("(")?.hex()?;
        self.skip(")")?;
        page_address(first).zip(page_address(first.checked_add(count)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::events::pairs::Pairs;

    const LINES: [&str; 11] = [
        "5 1000 -42 @7f0000123(200) 0->9c41 ffffffff:0 1",
        "6 2000 -42 @7f0000123(200) 0->9c41 1 -12",
        "6 2000 -42 @7f0000123(200) 0->9c41 1",
        "7 3000 -42 @7f0000123(9c41) W",
        "8 4000 -42 @7f0000123(9c41) M",
        "9 5000 -42 9c41 5",
        "a 6000 -42 9c41 R",
        "a 6000 -42 9c41 \0",
        "a 6000 -42 9c41",
        "b 7000 -42 @10(2) 9c41 2",
        "e 8000 -42 17",
    ];

    fn read(line: impl AsRef<[u8]>) -> Option<Record> {
        parse(line.as_ref(), |id| rocprofiler_agent_id_t {
            handle: id.into(),
        })
    }

    #[test]
    fn every_drivers_spelling_is_read_and_later_fields_are_ignored() {
        for line in LINES {
            assert!(read(line).is_some(), "{line}");
        }
        assert!(read("9 5000 -42 9c41 5 7 more").is_some());
        let error_code = |line| match read(line) {
            Some(Record::MigrateEvent(event)) => Some(event.error_code),
            _ => None,
        };
        assert_eq!([LINES[1], LINES[2]].map(error_code), [Some(-12), Some(0)]);
    }

    #[test]
    fn malformed_lines_are_refused() {
        for line in [
            "",
            "1 vm fault",
            "9 5000 42 9c41 1",
            "9 5000 -42 9c41 6",
            "9 5000 -42 9c41 1x",
            "9 5000 -42 100000000 1",
            "9 99999999999999999999 -42 9c41 1",
            "5 1000 -42 @1(1) 0->1 0:0 4",
            "7 3000 -42 @1(9c41) M",
            "7 3000 -42 @10000000000000(9c41) R",
            "a 6000 -42 9c41 X",
            "b 7000 -42 @1(ffffffffffffffff) 9c41 0",
            "b 7000 -42 @1(1) 9c41 3",
        ] {
            assert!(read(line).is_none(), "{line}");
        }
    }

    /// Whatever a damaged line becomes must be a record that tools can name and measure.
    #[test]
    fn mutated_lines_give_sound_records_or_none() {
        const ALPHABET: &[u8] = b"0123456789abcdef -@():>RWMU\0\xff";
        let mut state = 0x9e37_79b9_7f4a_7c15_u64;
        let mut below = |limit: usize| {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
            (state % limit as u64) as usize
        };
        let mut pairs = Pairs::new();
        let (mut accepted, mut paired) = (0, 0);
        for _ in 0..100_000 {
            let mut line = LINES[below(LINES.len())].as_bytes().to_vec();
            for _ in 0..=below(3) {
                let start = below(line.len() + 1);
                let end = line.len().min(start + below(3));
                let byte = ALPHABET[below(ALPHABET.len())];
                line.splice(
                    start..end,
                    std::iter::repeat_n(byte, [0, 1, 1, 14][below(4)]),
                );
            }
            let Some(record) = read(&line) else { continue };
            accepted += 1;
            for record in [Some(record), pairs.observe(record)].into_iter().flatten() {
                let (operation, from, to) = match record {
                    Record::MigrateEvent(it) => (
                        it.operation as i32,
                        it.start_address.get(),
                        it.end_address.get(),
                    ),
                    Record::Unmap(it) => (
                        it.operation as i32,
                        it.start_address.get(),
                        it.end_address.get(),
                    ),
                    Record::FaultEvent(it) => (it.operation as i32, 0, 0),
                    Record::QueueEvent(it) => (it.operation as i32, 0, 0),
                    Record::Dropped(it) => (it.operation as i32, 0, 0),
                    Record::Migration(it) => {
                        (it.operation as i32, it.start_timestamp, it.end_timestamp)
                    }
                    Record::Fault(it) => {
                        (it.operation as i32, it.start_timestamp, it.end_timestamp)
                    }
                    Record::Eviction(it) => {
                        (it.operation as i32, it.start_timestamp, it.end_timestamp)
                    }
                };
                paired += usize::from(matches!(
                    record,
                    Record::Migration(_) | Record::Fault(_) | Record::Eviction(_)
                ));
                let named = operation_name(record.domain(), operation).is_some();
                assert!(named && from <= to, "{}", line.escape_ascii());
            }
        }
        assert!(accepted > 1000 && paired > 100, "{accepted} {paired}");
    }
}
