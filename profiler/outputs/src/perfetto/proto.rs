//! The little of Protocol Buffers, and of Perfetto's messages, that a trace of slices needs.

use crate::support::text::Put;
use crate::support::varint::{put_varint, put_varint_after};

const VARINT: u64 = 0;
const FIXED64: u64 = 1;
const BYTES: u64 = 2;

/// Appends the fields of a message to a buffer.
pub struct Message<'a>(pub &'a mut Vec<u8>);

impl Message<'_> {
    #[inline(always)]
    pub fn number(&mut self, field: u64, value: u64) -> &mut Self {
        match (field << 3 | VARINT, value) {
            (tag @ ..0x80, ..0x80) => self.0.extend_from_slice(&[tag as u8, value as u8]),
            (tag @ ..0x80, _) => put_varint_after(self.0, |_| [tag as u8], value),
            (tag, _) => {
                put_varint(self.0, tag);
                put_varint(self.0, value);
            }
        }
        self
    }

    /// A message of two numbers, each given with its field. Most of a trace is these.
    #[inline(always)]
    pub fn pair(
        &mut self,
        field: u64,
        (key_field, key): (u64, u64),
        (value_field, value): (u64, u64),
    ) {
        let head = [
            field << 3 | BYTES,
            key_field << 3 | VARINT,
            key,
            value_field << 3 | VARINT,
        ];
        if head.iter().all(|&it| it < 0x80) {
            let [tag, key_tag, key, value_tag] = head.map(|it| it as u8);
            put_varint_after(
                self.0,
                |length| [tag, 3 + length, key_tag, key, value_tag],
                value,
            );
        } else {
            self.message(field, |it| {
                it.number(key_field, key).number(value_field, value);
            });
        }
    }

    pub fn fixed64(&mut self, field: u64, value: u64) -> &mut Self {
        put_varint(self.0, field << 3 | FIXED64);
        self.0.extend(value.to_le_bytes());
        self
    }

    pub fn double(&mut self, field: u64, value: f64) -> &mut Self {
        self.fixed64(field, value.to_bits())
    }

    pub fn text(&mut self, field: u64, text: impl Put) -> &mut Self {
        self.message(field, |inner| text.put(inner.0))
    }

    /// Leaves one byte for the length, which is enough for nearly every message.
    #[inline(always)]
    pub fn message(&mut self, field: u64, fill: impl FnOnce(&mut Message)) -> &mut Self {
        let length_at = self.open::<2>(field);
        fill(&mut Message(self.0));
        match self.0.len() - length_at - 1 {
            length @ ..0x80 => self.0[length_at] = length as u8,
            length => widen(self.0, length_at, 1, length),
        }
        self
    }

    /// Like [`Self::message`], with two bytes for the length. A varint may be longer than it needs to be.
    #[inline(always)]
    pub fn long_message(&mut self, field: u64, fill: impl FnOnce(&mut Message)) -> &mut Self {
        let length_at = self.open::<3>(field);
        fill(&mut Message(self.0));
        match self.0.len() - length_at - 2 {
            length @ ..0x4000 => self.0[length_at..][..2]
                .copy_from_slice(&[length as u8 | 0x80, (length >> 7) as u8]),
            length => widen(self.0, length_at, 2, length),
        }
        self
    }

    /// Appends a message's tag and `N - 1` bytes for its length, and returns where those are.
    #[inline(always)]
    fn open<const N: usize>(&mut self, field: u64) -> usize {
        let (tag, mut bytes) = (field << 3 | BYTES, [0; N]);
        if tag < 0x80 {
            bytes[0] = tag as u8;
            self.0.extend_from_slice(&bytes);
        } else {
            put_varint(self.0, tag);
            self.0.extend_from_slice(&bytes[1..]);
        }
        self.0.len() - (N - 1)
    }
}

#[cold]
fn widen(out: &mut Vec<u8>, length_at: usize, room: usize, length: usize) {
    let mut bytes = Vec::new();
    put_varint(&mut bytes, length as u64);
    out.splice(length_at..length_at + room, bytes);
}

pub const TRACE_PACKET: u64 = 1;

pub mod packet {
    pub const TIMESTAMP: u64 = 8;
    pub const SEQUENCE_ID: u64 = 10;
    pub const TRACK_EVENT: u64 = 11;
    pub const INTERNED_DATA: u64 = 12;
    pub const SEQUENCE_FLAGS: u64 = 13;
    pub const TRACK_DESCRIPTOR: u64 = 60;

    pub const FLAG_STATE_CLEARED: u64 = 1;
    pub const FLAG_NEEDS_STATE: u64 = 2;
}

pub mod event {
    pub const CATEGORY_IIDS: u64 = 3;
    pub const DEBUG_ANNOTATIONS: u64 = 4;
    pub const TYPE: u64 = 9;
    pub const NAME_IID: u64 = 10;
    pub const TRACK_UUID: u64 = 11;
    pub const COUNTER_VALUE: u64 = 30;
    pub const DOUBLE_COUNTER_VALUE: u64 = 44;
    pub const FLOW_IDS: u64 = 47;

    pub const TYPE_BEGIN: u64 = 1;
    pub const TYPE_END: u64 = 2;
    pub const TYPE_INSTANT: u64 = 3;
    pub const TYPE_COUNTER: u64 = 4;
}

pub mod annotation {
    pub const NAME_IID: u64 = 1;
    pub const BOOL: u64 = 2;
    pub const UINT: u64 = 3;
    pub const INT: u64 = 4;
    pub const DOUBLE: u64 = 5;
    pub const STRING: u64 = 6;
    pub const NAME: u64 = 10;
    pub const STRING_IID: u64 = 17;
}

pub mod interned {
    pub const CATEGORIES: u64 = 1;
    pub const EVENT_NAMES: u64 = 2;
    pub const ANNOTATION_NAMES: u64 = 3;
    pub const ANNOTATION_STRINGS: u64 = 29;

    /// The fields of each of those.
    pub const IID: u64 = 1;
    pub const NAME: u64 = 2;
}

pub mod track {
    pub const UUID: u64 = 1;
    pub const NAME: u64 = 2;
    pub const PROCESS: u64 = 3;
    pub const THREAD: u64 = 4;
    pub const PARENT_UUID: u64 = 5;
    pub const COUNTER: u64 = 8;

    /// The field of `COUNTER`, and its value for bytes.
    pub const UNIT: u64 = 3;
    pub const UNIT_BYTES: u64 = 3;

    /// The fields of `PROCESS` and `THREAD`.
    pub const PID: u64 = 1;
    pub const TID: u64 = 2;
    pub const THREAD_NAME: u64 = 5;
    pub const PROCESS_NAME: u64 = 6;
}
