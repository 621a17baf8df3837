//! A map from names that cannot grow without limit, whatever a program calls its ranges.

use rustc_hash::FxHashMap;

const MAX_NAMES: usize = 1 << 18;
const MAX_TEXT: usize = 32 << 20;

/// Stands for the names that a full map has no room for.
const OTHER_NAMES: &str = "(other names)";

/// A map from names. It holds 262,144 of them, or 32 MB.
pub struct NameMap<T> {
    map: FxHashMap<Box<str>, T>,
    text: usize,
}

impl<T> Default for NameMap<T> {
    fn default() -> Self {
        Self {
            map: FxHashMap::default(),
            text: 0,
        }
    }
}

impl<T> NameMap<T> {
    fn is_full(&self) -> bool {
        self.map.len() >= MAX_NAMES || self.text >= MAX_TEXT
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<&T> {
        self.map.get(name)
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
        self.text += name.len();
        self.map.insert(name.into(), value);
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
        if let Some(value) = self.map.get_mut(name) {
            return change(value);
        }
        if !self.is_full() {
            self.text += name.len();
            return change(self.map.entry(name.into()).or_insert(new(name)));
        }
        match self.map.get_mut(OTHER_NAMES) {
            Some(value) => change(value),
            None => change(
                self.map
                    .entry(OTHER_NAMES.into())
                    .or_insert(new(OTHER_NAMES)),
            ),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.map.iter().map(|(name, value)| (&**name, value))
    }
}

#[cfg(test)]
mod tests {
    use super::{MAX_TEXT, NameMap, OTHER_NAMES};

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
