//! Spreads spans that may overlap over lanes in which they don't.

const MAX_LANES: usize = 64;

/// Spans that come in order of their ends get the fewest lanes, and an enclosing span gets a higher
/// lane than those inside it. In any order, each lane's spans follow each other in time.
#[derive(Default)]
pub struct Lanes {
    ends: Vec<u64>,
}

impl Lanes {
    /// The lowest lane that is free from `start` on. None if too many spans overlap.
    #[inline]
    pub fn place(&mut self, start: u64, end: u64) -> Option<usize> {
        if let Some(lane) = self.ends.iter().position(|&free| free <= start) {
            self.ends[lane] = end;
            return Some(lane);
        }
        (self.ends.len() < MAX_LANES).then(|| {
            self.ends.push(end);
            self.ends.len() - 1
        })
    }
}
