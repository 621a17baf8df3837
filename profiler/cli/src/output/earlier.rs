//! The sets that earlier runs of the same command left under other prefixes than this run's: those of
//! children, dumps and ranks.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::PathBuf;

use super::destination::DEFAULT_PREFIX;
use super::manifest::{self, Manifest, SetLock};
use super::place::Place;
use super::prefix::{Prefix, shortest};
use super::publish::Publisher;
use super::{Identity, Writer};
use crate::say;

const SET_ASIDE: &str = "earlier";

impl Writer<'_> {
    /// Removes the sets that would pass for part of the run whose own sets are at `places`.
    pub(super) fn remove_earlier_sets(
        &self,
        places: &[&Place],
        publisher: &mut Publisher,
    ) -> io::Result<()> {
        self.for_earlier_sets(places, publisher, |prefix, set| set.remove(prefix))
    }

    /// Removes the sets that `process` would have replaced.
    pub fn remove_earlier_outputs(&self, process: &Identity) -> io::Result<()> {
        let place = self.place_by_template(DEFAULT_PREFIX, process, &[]);
        self.remove_earlier_sets(&[&place], &mut Publisher::new(self))
    }

    /// For a run that wrote nothing: the sets that `process` would have replaced get a name that says what they are.
    pub fn disown_earlier_outputs(&self, process: &Identity) -> io::Result<()> {
        if self.settings.stream().is_some() {
            return Ok(());
        }
        let place = self.place_by_template(DEFAULT_PREFIX, process, &[]);
        self.for_earlier_sets(&[&place], &mut Publisher::new(self), |prefix, set| {
            let aside = prefix.with(SET_ASIDE);
            let is_in_the_way = |entry: &manifest::Entry| aside.file(&entry.name).exists();
            if !prefix.name.to_string_lossy().ends_with(SET_ASIDE)
                && !set.files.iter().any(is_in_the_way)
            {
                set.rename(prefix, &aside)?;
                say!(
                    "an earlier run's outputs are now {}_*",
                    shortest(&aside.path())
                );
            }
            Ok(())
        })
    }

    fn for_earlier_sets(
        &self,
        places: &[&Place],
        publisher: &mut Publisher,
        act: impl Fn(&Prefix, &Manifest) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut families = BTreeMap::<(&PathBuf, &String), Vec<&Place>>::new();
        for place in places.iter().filter(|place| !place.is_unique) {
            families
                .entry((&place.wanted.folder, &place.owner.family))
                .or_default()
                .push(place);
        }
        for ((folder, family), own) in families {
            let is_earlier = |set: &Manifest| {
                set.owner.family == *family
                    && set.owner.run != own[0].owner.run
                    && set.is_from_before(self.occasion.started)
            };
            // Of many ranks that share a folder, one looks at the sets that the others would not find.
            let looks_at_all = own.iter().any(|place| {
                place
                    .owner
                    .rank
                    .is_none_or(|rank| rank == self.first_rank())
            });
            let names = publisher.listing(folder).iter();
            let prefixes =
                names.filter_map(|name| Prefix::of_hidden(folder, name, manifest::EXTENSION));
            let is_near = |prefix: &Prefix| {
                own.iter().any(|place| {
                    place.wanted == *prefix || place.wanted.strip(&prefix.name).is_some()
                })
            };
            let earlier: Vec<_> = (prefixes.filter(|prefix| looks_at_all || is_near(prefix)))
                .filter_map(|prefix| {
                    Some((Manifest::read(&prefix).filter(is_earlier)?.owner, prefix))
                })
                .collect();
            // Ranks need not overlap in time, so another rank's set is an earlier run's only if that run is known.
            let is_of_this_job = |other: &manifest::Owner| {
                own.iter().any(|place| place.owner.is_peer(other))
                    && own.iter().all(|place| place.owner.rank != other.rank)
                    && other
                        .rank
                        .is_some_and(|rank| self.settings.selects_rank(rank))
            };
            let mut runs: HashSet<_> = publisher.replaced_runs.clone();
            runs.extend(
                earlier
                    .iter()
                    .filter(|(owner, _)| !is_of_this_job(owner))
                    .map(|(owner, _)| owner.run),
            );
            for (_, prefix) in earlier
                .iter()
                .filter(|(owner, _)| runs.contains(&owner.run))
            {
                let _lock = SetLock::take(prefix)?;
                Manifest::read(prefix)
                    .filter(is_earlier)
                    .map_or(Ok(()), |set| act(prefix, &set))?;
            }
        }
        Ok(())
    }

    fn first_rank(&self) -> u32 {
        let ranges = self
            .settings
            .profile_mpi_ranks
            .iter()
            .flat_map(|ranks| &ranks.0);
        ranges.map(|range| *range.start() as u32).min().unwrap_or(0)
    }
}
