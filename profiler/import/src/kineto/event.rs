//! One event of a trace, as its JSON has it.
//!
//! The types of members differ between PyTorch's releases and between vendors. So members stay text
//! until they are used, which also keeps every digit of a timestamp.

use std::borrow::Cow;
use std::fmt;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// A member's JSON. It is empty if the member is missing.
#[derive(Clone, Copy, Default)]
pub struct Member<'a>(pub &'a str);

impl<'de> Deserialize<'de> for Member<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| Self(raw.get()))
    }
}

impl<'a> Member<'a> {
    #[inline]
    pub fn text(self) -> Cow<'a, str> {
        let inside = self.0.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        let inside = inside.unwrap_or(self.0);
        match inside.contains('\\') {
            true => serde_json::from_str::<String>(self.0).map_or(inside.into(), Cow::Owned),
            false => inside.into(),
        }
    }

    /// Early releases quote their ids, and tools that rewrite a trace may save `7` as `7.0`.
    #[inline]
    pub fn signed(self) -> Option<i64> {
        let text = self.0.trim_matches('"');
        text.strip_suffix(".0").unwrap_or(text).parse().ok()
    }

    #[inline]
    pub fn number(self) -> Option<u64> {
        self.signed()?.try_into().ok()
    }

    pub fn size(self) -> Option<u32> {
        self.signed()?.try_into().ok()
    }

    pub fn dimensions(self) -> Option<[u32; 3]> {
        let sizes: [Member; 3] =
            (!self.0.is_empty()).then(|| serde_json::from_str(self.0).ok())??;
        let [x, y, z] = sizes.map(Member::size);
        Some([x?, y?, z?])
    }

    /// From microseconds, without rounding through a float.
    #[inline]
    pub fn nanoseconds(self) -> Option<u64> {
        let text = self.0.trim_matches('"');
        let (digits, exponent) = match text.bytes().position(|it| it | 0x20 == b'e') {
            Some(at) => (&text[..at], text[at + 1..].parse::<i8>().ok()?),
            None => (text, 0),
        };
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        if whole.is_empty() {
            return None;
        }
        let places = whole.len() as i64 + i64::from(exponent) + 3;
        let mut digits = (whole.bytes().chain(fraction.bytes())).chain(std::iter::repeat(b'0'));
        let mut value = 0i64;
        for digit in digits.by_ref().take(places.max(0) as usize) {
            let digit = char::from(digit).to_digit(10)?;
            value = value.checked_mul(10)?.checked_add(digit.into())?;
        }
        let rounds_up = places >= 0 && digits.next() >= Some(b'5');
        value.checked_add(rounds_up.into()).map(|it| it as u64)
    }
}

/// Declares an object of which some members matter. Unlike serde's own, it allows a key twice, as
/// PyTorch writes some.
macro_rules! object {
    ($object:ident, $keys:ident { $($field:ident $key:literal: $type:ident,)* }) => {
        #[derive(Default)]
        pub struct $object<'a> {
            $(pub $field: $type<'a>,)*
        }

        #[derive(Deserialize)]
        #[serde(field_identifier)]
        #[allow(non_camel_case_types)]
        enum $keys {
            $(#[serde(rename = $key)] $field,)*
            #[serde(other)]
            Other,
        }

        impl<'de> Visitor<'de> for $object<'de> {
            type Value = Self;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("an object")
            }

            fn visit_unit<E>(self) -> Result<Self, E> {
                Ok(self)
            }

            fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
                while let Some(key) = map.next_key()? {
                    match key {
                        $($keys::$field => self.$field = map.next_value()?,)*
                        $keys::Other => map.next_value::<IgnoredAny>().map(drop)?,
                    }
                }
                Ok(self)
            }
        }

        impl<'de> Deserialize<'de> for $object<'de> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(Self::default())
            }
        }
    };
}

object!(TraceEvent, EventKey {
    phase "ph": Member,
    category "cat": Member,
    name "name": Member,
    pid "pid": Member,
    tid "tid": Member,
    time "ts": Member,
    duration "dur": Member,
    args "args": EventArguments,
});

object!(EventArguments, ArgumentKey {
    correlation "correlation": Member,
    device "device": Member,
    stream "stream": Member,
    grid "grid": Member,
    block "block": Member,
    shared_memory "shared memory": Member,
    registers "registers per thread": Member,
    bytes "bytes": Member,
    size "size": Member,
    graph "graph id": Member,
    graph_node "graph node id": Member,
    from_device "fromDevice": Member,
    to_device "toDevice": Member,
    in_device "inDevice": Member,
    awaited_stream "wait_on_stream": Member,
    awaited_record "wait_on_cuda_event_record_corr_id": Member,
    allocated "Bytes": Member,
    address "Addr": Member,
    allocator_device "Device Id": Member,
    name "name": Member,
});

#[cfg(test)]
mod tests {
    use super::Member;

    #[test]
    fn whole_numbers_may_have_quotes_or_a_point() {
        let numbers = ["7", "7.0", "\"7\"", "7.5"].map(|text| Member(text).number());
        assert_eq!(numbers, [Some(7), Some(7), Some(7), None]);
        assert_eq!(Member("[3.0, \"2\", 1]").dimensions(), Some([3, 2, 1]));
    }

    #[test]
    fn times_keep_every_digit() {
        for (text, nanoseconds) in [
            ("1712867402348628.123", Some(1_712_867_402_348_628_123)),
            ("7", Some(7000)),
            ("6.88", Some(6880)),
            ("0.0004", Some(0)),
            ("2.4039999999", Some(2404)),
            ("1.5e-2", Some(15)),
            ("1.2E+3", Some(1_200_000)),
            ("9e-9", Some(0)),
            ("\"12\"", Some(12_000)),
            ("-1", None),
            ("1e30", None),
            ("null", None),
            ("true", None),
            ("", None),
        ] {
            assert_eq!(Member(text).nanoseconds(), nanoseconds, "{text}");
        }
    }
}
