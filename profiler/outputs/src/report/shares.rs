//! Divides the page's room among the processes.

/// A process needs less room on the page than this many times its source's size.
const MARGIN: u64 = 2;

/// Small processes get what they can need, and the others equal parts of the rest. So a program's
/// many helpers don't crowd it out.
pub fn divide(mut room: usize, sizes: impl Iterator<Item = u64>) -> std::vec::IntoIter<usize> {
    let needs =
        sizes.map(|size| usize::try_from(size.saturating_mul(MARGIN)).unwrap_or(usize::MAX));
    let mut needs: Vec<_> = needs.zip(0..).collect();
    needs.sort_unstable();
    let (count, mut shares) = (needs.len(), vec![0; needs.len()]);
    for (served, (need, process)) in needs.into_iter().enumerate() {
        shares[process] = need.min(room / (count - served));
        room -= shares[process];
    }
    shares.iter_mut().for_each(|share| *share += room / count);
    shares.into_iter()
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_small_processes_leave_goes_to_the_large_ones() {
        let divide = |sizes: &[u64]| super::divide(100, sizes.iter().copied()).collect::<Vec<_>>();
        assert_eq!(divide(&[900, 5, u64::MAX, 0]), [45, 10, 45, 0]);
        assert_eq!(divide(&[10, 0]), [60, 40]);
        assert_eq!(divide(&[]), [0; 0]);
    }
}
