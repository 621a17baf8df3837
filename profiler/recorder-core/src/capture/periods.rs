//! Where a moment falls among the collection periods.

use rocscope_session::Period;

#[derive(Debug, PartialEq, Eq)]
pub struct Position {
    /// When the window that is open began.
    pub window: Option<u64>,
    /// When that changes next; `None` after the last period.
    pub next_change: Option<u64>,
}

pub fn position(periods: &[Period], time: u64) -> Position {
    let mut start = 0u64;
    for period in periods {
        let cycle = period.delay.saturating_add(period.length).max(1);
        let end = start.saturating_add(cycle.saturating_mul(period.repeats));
        if time < end {
            let opens = (time - (time - start) % cycle).saturating_add(period.delay);
            let window = (time >= opens).then_some(opens);
            let next_change = window.map_or(opens, |opens| opens.saturating_add(period.length));
            return Position {
                window,
                next_change: Some(next_change),
            };
        }
        start = end;
    }
    Position {
        window: None,
        next_change: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_repeat_and_follow_each_other() {
        let twice = Period {
            delay: 10,
            length: 5,
            repeats: 2,
        };
        let endless = Period {
            delay: 0,
            length: 100,
            repeats: u64::MAX,
        };
        for (time, window, next) in [
            (0, None, 10),
            (10, Some(10), 15),
            (15, None, 25),
            (29, Some(25), 30),
            (30, Some(30), 130),
            (1030, Some(1030), 1130),
        ] {
            assert_eq!(
                position(&[twice, endless], time),
                Position {
                    window,
                    next_change: Some(next)
                }
            );
        }
        assert_eq!(
            position(&[twice], 30),
            Position {
                window: None,
                next_change: None
            }
        );
    }
}
