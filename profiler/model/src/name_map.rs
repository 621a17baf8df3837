//! A map from names that cannot grow without limit, whatever a program calls its ranges.

use std::cell::Cell;
use std::sync::Arc;

use rocscope_sync::short;
use rustc_hash::FxHashMap;

const MAX_NAMES: usize = 1 << 18;
const MAX_TEXT: usize = 32 << 20;

/// Stands for the names that a full map has no room for.
const OTHER_NAMES: &str = "(other names)";

/// A map from names. It holds 262,144 of them, or 32 MB.
pub struct NameMap<T> {
    entries: Vec<(Arc<str>, T)>,
    places: FxHashMap<Arc<str>, usize>,
    /// A guess at a name's place by its address, since a source gives the very same text again and again.
    recent: [Cell<u32>; 32],
    text: usize,
}

impl<T> Default for NameMap<T> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            places: FxHashMap::default(),
            recent: Default::default(),
            text: 0,
        }
    }
}

impl<T> NameMap<T> {
    fn is_full(&self) -> bool {
        self.entries.len() >= MAX_NAMES || self.text >= MAX_TEXT
    }

    #[inline(always)]
    fn find(&self, name: &str) -> Option<usize> {
        let recent = &self.recent[name.as_ptr().addr() / 8 % self.recent.len()];
        let guess = recent.get() as usize;
        match self.entries.get(guess) {
            Some((known, _)) if short::equal(known.as_bytes(), name.as_bytes()) => Some(guess),
            _ => (self.places.get(name).copied()).inspect(|&place| recent.set(place as u32)),
        }
    }

    fn add(&mut self, name: &str, value: T) -> usize {
        let (name, place) = (Arc::<str>::from(name), self.entries.len());
        self.text += name.len();
        self.places.insert(name.clone(), place);
        self.entries.push((name, value));
        place
    }

    #[inline(always)]
    pub fn get(&self, name: &str) -> Option<&T> {
        Some(&self.entries[self.find(name)?].1)
    }

    /// The value that [`Self::update`] changed for `name`.
    #[inline]
    pub fn get_or_other(&self, name: &str) -> Option<&T> {
        self.get(name).or_else(|| self.get(OTHER_NAMES))
    }

    /// Adds a name that is not there. If the map is full, it forgets the others.
    pub fn remember(&mut self, name: &str, value: T) {
        if self.is_full() {
            *self = Self::default();
        }
        self.add(name, value);
    }

    /// Changes the value of `name`, which `new` makes from the name if there is none. If the map is
    /// full, the name is `(other names)`.
    #[inline]
    pub fn update<R>(
        &mut self,
        name: &str,
        new: impl FnOnce(&str) -> T,
        change: impl FnOnce(&mut T) -> R,
    ) -> R {
        let place = self.find(name).unwrap_or_else(|| match self.is_full() {
            false => self.add(name, new(name)),
            true => {
                (self.find(OTHER_NAMES)).unwrap_or_else(|| self.add(OTHER_NAMES, new(OTHER_NAMES)))
            }
        });
        change(&mut self.entries[place].1)
    }

    /// In the order in which they came.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.entries.iter().map(|(name, value)| (&**name, value))
    }
}

#[cfg(test)]
mod tests {
    use super::{MAX_TEXT, NameMap, OTHER_NAMES};

    #[test]
    fn names_that_come_at_one_address_are_told_apart() {
        let (mut names, mut name) = (NameMap::default(), String::with_capacity(8));
        for text in ["one", "two", "one", "on", "two", "two"] {
            text.clone_into(&mut name);
            names.update(&name, |_| 0, |count| *count += 1);
        }
        let counts: Vec<_> = names.iter().collect();
        assert_eq!(counts, [("one", &2), ("two", &3), ("on", &1)]);
    }

    #[test]
    fn a_full_map_pools_new_names_or_forgets_old_ones() {
        let (mut names, long) = (NameMap::default(), "x".repeat(MAX_TEXT));
        for name in ["early", &long, "late", "later", "early"] {
            names.update(name, |_| 0, |count| *count += 1);
        }
        let found = ["early", "late", OTHER_NAMES].map(|name| names.get(name).copied());
        assert_eq!(found, [Some(2), None, Some(2)]);
        names.remember("fresh", 7);
        assert_eq!(names.iter().collect::<Vec<_>>(), [("fresh", &7)]);
    }
}
