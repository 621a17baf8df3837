//! Which memory instructions each of a wave's waits was for.
//!
//! A wave has counters of its unfinished accesses, and a wait lasts until one is down to some number. The
//! names and rules are those of AMD's manuals of the instruction sets.

use std::collections::BTreeMap;

/// An access that the wave has not waited for.
struct Access {
    line: usize,
    /// It may finish before earlier ones, so that only a wait for 0 says anything.
    may_overtake: bool,
}

/// Follows one wave.
pub struct Waits {
    generation: u64,
    /// By counter, the oldest first.
    unfinished: BTreeMap<&'static str, Vec<Access>>,
    /// The line of each wait that ended accesses, with theirs.
    pub found: Vec<(usize, Vec<usize>)>,
}

impl Waits {
    pub fn new(generation: u64) -> Self {
        Self {
            generation,
            unfinished: BTreeMap::new(),
            found: Vec::new(),
        }
    }

    /// Takes the wave's next instruction.
    pub fn add(&mut self, line: usize, text: &str) {
        let (name, operands) = text.split_once(' ').unwrap_or((text, ""));
        if name.starts_with("s_wait") {
            return self.wait(line, limits(name, operands));
        }
        let (counters, may_overtake) = self.counters_of(name, operands);
        for counter in counters.into_iter().flatten() {
            let accesses = self.unfinished.entry(counter).or_default();
            accesses.push(Access { line, may_overtake });
        }
    }

    fn wait(&mut self, line: usize, limits: Vec<(&str, usize)>) {
        let mut ended = Vec::new();
        for (counter, limit) in limits {
            if let Some(accesses) = self.unfinished.get_mut(counter)
                && (limit == 0 || !accesses.iter().any(|it| it.may_overtake))
            {
                let count = accesses.len().saturating_sub(limit);
                ended.extend(accesses.drain(..count).map(|it| it.line));
            }
        }
        ended.sort_unstable();
        ended.dedup();
        if !ended.is_empty() {
            self.found.push((line, ended));
        }
    }

    /// The counters that an instruction adds to, and whether it may overtake.
    fn counters_of(&self, name: &str, operands: &str) -> ([Option<&'static str>; 2], bool) {
        let begins = |starts: &[&str]| starts.iter().any(|it| name.starts_with(it));
        let by_generation = |[gfx9, gfx10, gfx12]: [&'static str; 3]| match self.generation {
            ..10 => Some(gfx9),
            10 | 11 => Some(gfx10),
            12.. => Some(gfx12),
        };
        let returns = operands.contains("glc") || operands.contains("_RETURN");
        let vector = by_generation(match name {
            _ if name.contains("_store") || name.contains("_atomic") && !returns => {
                ["vmcnt", "vscnt", "storecnt"]
            }
            _ if begins(&["image_sample", "image_gather"]) => ["vmcnt", "vmcnt", "samplecnt"],
            _ if begins(&["image_bvh"]) => ["vmcnt", "vmcnt", "bvhcnt"],
            _ => ["vmcnt", "vmcnt", "loadcnt"],
        });
        let (shared, scalar) = (
            ["lgkmcnt", "lgkmcnt", "dscnt"],
            ["lgkmcnt", "lgkmcnt", "kmcnt"],
        );
        if begins(&["global_", "buffer_", "tbuffer_", "scratch_", "image_"]) {
            ([vector, None], false)
        } else if begins(&["flat_"]) {
            ([vector, by_generation(shared)], true)
        } else if begins(&["ds_"]) {
            ([by_generation(shared), None], false)
        } else if begins(&[
            "s_load",
            "s_store",
            "s_buffer_",
            "s_atomic",
            "s_mem",
            "s_sendmsg",
        ]) {
            ([by_generation(scalar), None], !begins(&["s_sendmsg"]))
        } else {
            ([None; 2], false)
        }
    }
}

/// How many accesses of each counter may be left when a wait ends.
fn limits<'a>(name: &'a str, operands: &'a str) -> Vec<(&'a str, usize)> {
    let number = |text: &str| match text.strip_prefix("0x") {
        Some(digits) => usize::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    };
    let last = operands.split_whitespace().next_back().and_then(number);
    match (Vec::from_iter(name.split('_').skip(2)).as_slice(), last) {
        // `s_waitcnt_vscnt null, 0x1` and `s_wait_loadcnt 0x1`
        (&[counter], Some(limit)) => vec![(counter, limit)],
        // `s_wait_loadcnt_dscnt 0x100`
        (&[high, low], Some(both)) => vec![(high, both >> 8 & 0x3f), (low, both & 0x3f)],
        // `s_waitcnt vmcnt(1) lgkmcnt(0)`
        _ => {
            let limit = |part: &'a str| {
                let (counter, limit) = part.strip_suffix(')')?.split_once('(')?;
                Some((counter, number(limit)?))
            };
            operands.split_whitespace().filter_map(limit).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(generation: u64, program: &str) -> String {
        let mut waits = Waits::new(generation);
        for (line, text) in program.split("; ").enumerate() {
            waits.add(line, text);
        }
        format!("{:?}", waits.found)
    }

    #[test]
    fn a_wait_ends_all_but_the_latest_accesses_unless_one_may_overtake() {
        let in_order = "global_load_dword v1; global_store_dword v2; ds_read_b32 v3; v_add_f32 v1; \
            s_waitcnt vmcnt(1); s_waitcnt vmcnt(1); s_waitcnt vmcnt(0) lgkmcnt(0)";
        assert_eq!(found(9, in_order), "[(4, [0]), (6, [1, 2])]");
        let scalar = "ds_read_b32 v3; s_load_dword s0; s_waitcnt lgkmcnt(1); s_waitcnt lgkmcnt(0)";
        assert_eq!(found(9, scalar), "[(3, [0, 1])]");
        let flat = "flat_load_dword v1; s_waitcnt vmcnt(0) lgkmcnt(0)";
        assert_eq!(found(9, flat), "[(1, [0])]");
    }

    #[test]
    fn later_gpus_have_more_counters() {
        let gfx11 = "global_store_b32 v1; global_atomic_add_u32 v1 glc; global_atomic_add_u32 v2; \
            s_waitcnt vmcnt(0); s_waitcnt_depctr 0xfff; s_waitcnt_vscnt null, 0x0";
        assert_eq!(found(11, gfx11), "[(3, [1]), (5, [0, 2])]");
        let gfx12 = "global_load_b32 v1; global_load_b32 v2; ds_load_b32 v3; s_load_b32 s0; \
            s_wait_loadcnt_dscnt 0x100; s_wait_kmcnt 0x0; s_wait_loadcnt 0x0";
        assert_eq!(found(12, gfx12), "[(4, [0, 2]), (5, [3]), (6, [1])]");
    }
}
