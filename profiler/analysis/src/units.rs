//! Numbers as people read them.

use std::fmt;

/// Nanoseconds, shown as `1.23 ms`.
#[derive(Clone, Copy)]
pub struct Time(pub u64);

/// Shown as `4.50 MiB`.
#[derive(Clone, Copy)]
pub struct Bytes(pub u64);

/// A part and its whole, shown as `12.3%`.
#[derive(Clone, Copy)]
pub struct Percent(pub u64, pub u64);

/// With three significant digits, in the first unit in which those are enough.
fn scaled(out: &mut fmt::Formatter<'_>, amount: u64, step: f64, units: &[&str]) -> fmt::Result {
    let (mut value, mut unit) = (amount as f64, 0);
    while value >= 999.5 && unit + 1 < units.len() {
        (value, unit) = (value / step, unit + 1);
    }
    let decimals = match unit {
        0 => 0,
        _ => usize::from(value < 99.95) + usize::from(value < 9.995),
    };
    out.pad(&format!("{value:.decimals$} {}", units[unit]))
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        scaled(out, self.0, 1000.0, &["ns", "us", "ms", "s"])
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        scaled(out, self.0, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
    }
}

impl Percent {
    pub fn fraction(self) -> f64 {
        self.0 as f64 / self.1.max(1) as f64
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&format!("{:.1}%", 100.0 * self.fraction()))
    }
}

/// Such as `1 rank` or `2 ranks`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_have_three_digits() {
        let times = [0, 999, 1000, 9996, 999_600, 61_230_000, 7_200_000_000_000];
        assert_eq!(
            times.map(|it| Time(it).to_string()),
            [
                "0 ns", "999 ns", "1.00 us", "10.0 us", "1.00 ms", "61.2 ms", "7200 s"
            ]
        );
        assert_eq!(Bytes(9 << 19).to_string(), "4.50 MiB");
    }
}
