//! `CLOCK_BOOTTIME` for the price of one `rdtsc`.
//!
//! Each thread reads the kernel's clock once in a short window and extrapolates with the time-stamp
//! counter in between. So the result follows NTP's corrections and suspends, and needs no
//! calibration delay, shared cache line or background thread.

use crate::sys;
use ::atomic::Atomic;
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed, Ordering::SeqCst, compiler_fence};

/// How long one anchor serves. NTP slews by at most 500 ppm, or 250 ns in this time.
const WINDOW_NS: u64 = 500_000;
/// A rate is measured over at least this long.
const RATE_SPAN_NS: u64 = 2_000_000;
/// A clock reading that took longer than this was interrupted, and is no use as an anchor.
const MAX_READING_TICKS: u64 = 600;
/// Rates are nanoseconds for each tick, with this many bits of fraction.
const RATE_SHIFT: u32 = 32;

/// The kernel's `CLOCK_BOOTTIME`, in nanoseconds.
pub fn boottime_ns() -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the pointer is valid, and with this clock the call can't fail.
    unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &raw mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

#[inline(always)]
fn ticks() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction.
    return unsafe { std::arch::x86_64::_rdtsc() };
    #[cfg(not(target_arch = "x86_64"))]
    0
}

/// The kernel keeps `tsc` as its clock source only while the counter is steady and equal on all cores.
fn kernel_trusts_ticks() -> bool {
    #[derive(Clone, Copy, PartialEq, bytemuck::NoUninit)]
    #[repr(u8)]
    enum Source {
        Unknown,
        Ticks,
        Other,
    }
    static SOURCE: Atomic<Source> = Atomic::new(Source::Unknown);
    if SOURCE.load(Relaxed) == Source::Unknown {
        let path = c"/sys/devices/system/clocksource/clocksource0/current_clocksource";
        let mut name = [0u8; 4];
        // SAFETY: the path is a C string, and the read fits the array.
        sys::keeping_errno(|| unsafe {
            let file = libc::open(path.as_ptr(), libc::O_RDONLY | libc::O_CLOEXEC);
            if file >= 0 {
                libc::read(file, name.as_mut_ptr().cast(), name.len());
                libc::close(file);
            }
        });
        SOURCE.store(
            if &name == b"tsc\n" {
                Source::Ticks
            } else {
                Source::Other
            },
            Relaxed,
        );
    }
    SOURCE.load(Relaxed) == Source::Ticks
}

#[derive(Clone, Copy, Default)]
struct Reading {
    ticks: u64,
    ns: u64,
}

/// Measures the counter's rate, and believes it when two spans in a row agree.
#[derive(Clone, Copy, Default)]
struct RateMeter {
    span_start: Reading,
    measured: u64,
    confirmed: bool,
}

impl RateMeter {
    fn observe(&mut self, reading: Reading) -> Option<u64> {
        let span_ns = reading.ns.saturating_sub(self.span_start.ns);
        if span_ns >= RATE_SPAN_NS {
            let span_ticks = reading.ticks.wrapping_sub(self.span_start.ticks).max(1);
            let rate = ((u128::from(span_ns) << RATE_SHIFT) / u128::from(span_ticks)) as u64;
            self.confirmed = rate.abs_diff(self.measured) < rate / 2_000;
            (self.span_start, self.measured) = (reading, rate);
        }
        self.confirmed.then_some(self.measured)
    }
}

/// A number that a signal handler may change. The compiler moves a `Cell`'s loads past a fence.
#[derive(Default)]
struct SignalCell(AtomicU64);

impl SignalCell {
    #[inline(always)]
    fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }
}

/// One thread's clock. It never runs backwards, and a signal handler may read it at any moment.
#[derive(Default)]
pub struct ThreadClock {
    anchor_ticks: SignalCell,
    anchor_ns: SignalCell,
    /// Zero while there is no usable anchor.
    window_ticks: SignalCell,
    rate: SignalCell,
    /// No estimate from an earlier anchor was later than this.
    floor_ns: Cell<u64>,
    anchoring: Cell<bool>,
    meter: Cell<RateMeter>,
}

impl ThreadClock {
    /// Nanoseconds of `CLOCK_BOOTTIME`.
    #[inline(always)]
    pub fn now(&self) -> u64 {
        let anchor_ticks = self.anchor_ticks.get();
        compiler_fence(SeqCst);
        let elapsed = ticks().wrapping_sub(anchor_ticks);
        let in_window = elapsed < self.window_ticks.get();
        let estimate = self.anchor_ns.get() + (elapsed.wrapping_mul(self.rate.get()) >> RATE_SHIFT);
        compiler_fence(SeqCst);
        // A signal handler may have moved the anchor between those reads.
        if in_window && anchor_ticks == self.anchor_ticks.get() {
            estimate
        } else {
            self.anchor()
        }
    }

    /// The kernel's clock, once it has passed the estimates. They lead it by some nanoseconds at most.
    fn reading_after_floor(&self) -> (u64, u64) {
        loop {
            let (before, ns) = (ticks(), boottime_ns());
            // A clock that is further behind has been set back, as when a process is restored.
            if !(1..=WINDOW_NS).contains(&self.floor_ns.get().saturating_sub(ns)) {
                return (before, ns);
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn anchor(&self) -> u64 {
        if !kernel_trusts_ticks() {
            return boottime_ns();
        }
        let elapsed = ticks().wrapping_sub(self.anchor_ticks.get());
        let estimated = elapsed
            .min(self.window_ticks.get())
            .wrapping_mul(self.rate.get());
        let estimate = self.anchor_ns.get() + (estimated >> RATE_SHIFT);
        self.floor_ns.update(|floor| floor.max(estimate));
        if self.anchoring.replace(true) {
            return self.reading_after_floor().1;
        }
        compiler_fence(SeqCst);
        self.window_ticks.set(0);
        compiler_fence(SeqCst);

        let (before, ns) = self.reading_after_floor();
        let taken = ticks().wrapping_sub(before);
        if taken <= MAX_READING_TICKS {
            let reading = Reading {
                ticks: before.wrapping_add(taken / 2),
                ns,
            };
            let mut meter = self.meter.get();
            if let Some(rate) = meter.observe(reading) {
                self.anchor_ticks.set(reading.ticks);
                self.anchor_ns.set(ns);
                self.rate.set(rate);
                compiler_fence(SeqCst);
                self.window_ticks
                    .set((WINDOW_NS << RATE_SHIFT).checked_div(rate).unwrap_or(0));
            }
            self.meter.set(meter);
        }
        compiler_fence(SeqCst);
        self.anchoring.set(false);
        ns
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stays_within_a_microsecond_of_the_kernel_and_never_runs_backwards() {
        let clock = ThreadClock::default();
        let end = boottime_ns() + 20 * RATE_SPAN_NS;
        let mut previous = 0;
        while previous < end {
            let (before, now, after) = (boottime_ns(), clock.now(), boottime_ns());
            assert!(
                before <= now + 1_000 && now <= after + 1_000,
                "{before} {now} {after}"
            );
            assert!(now >= previous);
            previous = now;
        }
    }

    #[test]
    fn an_estimate_that_leads_the_kernel_is_never_taken_back() {
        let clock = ThreadClock::default();
        let (end, mut previous) = (boottime_ns() + 20 * RATE_SPAN_NS, 0);
        while previous < end {
            let (anchor, now) = (clock.anchor_ticks.get(), clock.now());
            assert!(now >= previous, "{now} after {previous}");
            if clock.anchor_ticks.get() != anchor {
                clock.rate.set(clock.rate.get() * 11 / 10);
            }
            previous = now;
        }
    }

    #[test]
    fn a_rate_is_believed_only_after_two_spans_agree() {
        let mut meter = RateMeter::default();
        let mut observe = |ticks_m: u64, ms: u64| {
            meter.observe(Reading {
                ticks: ticks_m * 1_000_000,
                ns: ms * 1_000_000,
            })
        };
        let half = Some(1 << (RATE_SHIFT - 1));
        assert_eq!(observe(7, 1_000), None);
        assert_eq!(observe(13, 1_003), None);
        assert_eq!(observe(19, 1_006), half);
        assert_eq!(observe(21, 1_007), half);
        // A suspend: the clock went on while the counter stood still.
        assert_eq!(observe(25, 61_009), None);
        assert_eq!(observe(31, 61_012), None);
        assert_eq!(observe(37, 61_015), half);
    }
}
