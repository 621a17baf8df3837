//! One event of a trace, as its JSON has it.
//!
//! The types of members differ between PyTorch's releases and between vendors, so each takes any JSON.

use std::borrow::Cow;
use std::fmt;

use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// A member, as far as it is a text or a whole number.
enum Scalar<'a> {
    Other,
    Whole(i64),
    Text(Cow<'a, str>),
}

impl<'de> Visitor<'de> for Scalar<'de> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any value")
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self, E> {
        Ok(Self::Whole(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self, E> {
        Ok(number.try_into().map_or(Self::Other, Self::Whole))
    }

    /// Tools that rewrite a trace may save `7` as `7.0`.
    fn visit_f64<E>(self, number: f64) -> Result<Self, E> {
        let is_whole = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
        Ok(if is_whole {
            Self::Whole(number as i64)
        } else {
            Self::Other
        })
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self, E> {
        Ok(Self::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self::Text(text.to_owned().into()))
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(Self::Other)
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(Self::Other)
    }

    fn visit_seq<S: SeqAccess<'de>>(self, items: S) -> Result<Self, S::Error> {
        IgnoredAny.visit_seq(items).map(|_| Self::Other)
    }

    fn visit_map<M: MapAccess<'de>>(self, members: M) -> Result<Self, M::Error> {
        IgnoredAny.visit_map(members).map(|_| Self::Other)
    }
}

/// It is empty if the member is missing, or no text.
#[derive(Default)]
pub struct Word<'a>(pub Cow<'a, str>);

impl<'de> Deserialize<'de> for Word<'de> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match deserializer.deserialize_any(Scalar::Other)? {
            Scalar::Text(text) => Self(text),
            Scalar::Whole(_) | Scalar::Other => Self::default(),
        })
    }
}

#[derive(Clone, Copy, Default)]
pub struct Whole(pub Option<i64>);

impl<'de> Deserialize<'de> for Whole {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(match deserializer.deserialize_any(Scalar::Other)? {
            Scalar::Whole(number) => Some(number),
            // Early releases quote their ids.
            Scalar::Text(text) => text.strip_suffix(".0").unwrap_or(&text).parse().ok(),
            Scalar::Other => None,
        }))
    }
}

impl Whole {
    #[inline]
    pub fn number(self) -> Option<u64> {
        self.0?.try_into().ok()
    }

    pub fn size(self) -> Option<u32> {
        self.0?.try_into().ok()
    }
}

/// A member's JSON, which keeps every digit of a timestamp. It is empty if the member is missing.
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

    pub fn dimensions(self) -> Option<[u32; 3]> {
        let sizes: [Whole; 3] =
            (!self.0.is_empty()).then(|| serde_json::from_str(self.0).ok())??;
        let [x, y, z] = sizes.map(Whole::size);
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
    ($object:ident, $keys:ident { $($field:ident $key:literal: $type:ty,)* }) => {
        #[derive(Default)]
        pub struct $object<'a> {
            $(pub $field: $type,)*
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
    phase "ph": Word<'a>,
    category "cat": Word<'a>,
    name "name": Member<'a>,
    pid "pid": Whole,
    tid "tid": Whole,
    time "ts": Member<'a>,
    duration "dur": Member<'a>,
    args "args": EventArguments<'a>,
});

object!(EventArguments, ArgumentKey {
    correlation "correlation": Whole,
    device "device": Whole,
    stream "stream": Whole,
    grid "grid": Member<'a>,
    block "block": Member<'a>,
    shared_memory "shared memory": Whole,
    registers "registers per thread": Whole,
    bytes "bytes": Whole,
    size "size": Whole,
    graph "graph id": Whole,
    graph_node "graph node id": Whole,
    from_device "fromDevice": Whole,
    to_device "toDevice": Whole,
    in_device "inDevice": Whole,
    awaited_stream "wait_on_stream": Whole,
    awaited_record "wait_on_cuda_event_record_corr_id": Whole,
    allocated "Bytes": Whole,
    address "Addr": Whole,
    allocator_device "Device Id": Whole,
    name "name": Member<'a>,
});

#[cfg(test)]
mod tests {
    use super::{Member, Whole};

    #[test]
    fn whole_numbers_may_have_quotes_or_a_point() {
        let numbers = ["7", "7.0", "\"7\"", "7.5", "[7]"]
            .map(|text| serde_json::from_str::<Whole>(text).unwrap().number());
        assert_eq!(numbers, [Some(7), Some(7), Some(7), None, None]);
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
