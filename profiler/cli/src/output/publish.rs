//! Gives each whole set of outputs a prefix that nobody else has, and moves it there.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rocscope_outputs::Format;

use super::manifest::{Entry, Manifest, Owner, SetLock};
use super::place::Place;
use super::prefix::{Prefix, shortest};
use super::source::is_kept_name;
use super::staging::{self, Staging};
use super::{Occasion, Writer, conversion};
use crate::run_id::{RunId, wall_clock};
use crate::say;

#[derive(PartialEq)]
enum Verdict {
    Free,
    Taken,
    /// Another rank has the name that all ranks want, and gives way to rank 0.
    OnLoan,
}

pub struct Publisher<'a> {
    occasion: &'a Occasion<'a>,
    formats: Vec<Format>,
    /// The prefixes that this pass has given out.
    taken: HashSet<Prefix>,
    /// The names in each folder, as they were before this pass.
    listings: HashMap<PathBuf, BTreeSet<OsString>>,
    /// The earlier runs of which a set was replaced.
    pub replaced_runs: HashSet<RunId>,
}

impl<'a> Publisher<'a> {
    pub fn new(writer: &'a Writer<'a>) -> Self {
        Self {
            occasion: &writer.occasion,
            formats: conversion::formats(writer.settings),
            taken: HashSet::new(),
            listings: HashMap::new(),
            replaced_runs: HashSet::new(),
        }
    }

    /// Returns the files. A set that is not `whole` never replaces another.
    pub fn publish(
        &mut self,
        staging: &Staging,
        place: &Place,
        whole: bool,
    ) -> io::Result<Vec<PathBuf>> {
        let files = staging.files()?;
        let (base, _lock) = self.claim(place)?;
        let prefix = match self.occasion.dump() {
            ..=1 => base,
            number => base.with(format_args!("dump{number}")),
        };
        let old = Manifest::read(&prefix).filter(|old| !old.files.is_empty());
        if old.is_none() && files.is_empty() {
            return Ok(Vec::new());
        }
        if old.is_some() && !whole {
            say!(
                "{}_* stays as it was written before",
                shortest(&prefix.path())
            );
            return Ok(Vec::new());
        }
        if let Some(entry) = files.iter().find(|entry| prefix.file(&entry.name).is_dir()) {
            let path = prefix.file(&entry.name);
            return Err(io::Error::other(format!("{} is a folder", shortest(&path))));
        }
        self.name_strangers(&prefix, &files, old.as_ref());
        self.replace(&prefix, old, staging, &files, &place.owner)?;
        // A format's folder is named once, and not each file in it.
        let mut names: Vec<_> = files
            .iter()
            .filter_map(|entry| entry.name.split('/').next())
            .collect();
        names.dedup();
        Ok(names.into_iter().map(|name| prefix.file(name)).collect())
    }

    fn claim(&mut self, place: &Place) -> io::Result<(Prefix, SetLock)> {
        // A process keeps the name that an earlier write of the same run gave it.
        let is_own = |prefix: &Prefix| {
            Manifest::read(prefix).is_some_and(|old| old.owner.is_same(&place.owner))
        };
        let own = place.candidates().take(3).find(is_own);
        for prefix in own.into_iter().chain(place.candidates()) {
            // Without the lock first, so that many ranks do not queue for a name that is gone.
            if self.taken.contains(&prefix) || self.judge(&prefix, place) == Verdict::Taken {
                continue;
            }
            let lock = SetLock::take(&prefix)?;
            match self.judge(&prefix, place) {
                Verdict::Taken => continue,
                Verdict::OnLoan => self.move_aside(&prefix)?,
                Verdict::Free => {}
            }
            self.taken.insert(prefix.clone());
            return Ok((prefix, lock));
        }
        Err(io::Error::other("no name is free"))
    }

    fn judge(&mut self, prefix: &Prefix, place: &Place) -> Verdict {
        let owner = &place.owner;
        let is_free = match Manifest::read(prefix).filter(|old| !old.files.is_empty()) {
            Some(old) if old.owner.is_same(owner) => true,
            None => !place.is_unique || self.outputs_at(prefix).is_empty(),
            Some(_) if place.is_unique => false,
            // What a conversion writes can be made again, but a recording cannot.
            Some(old) if !self.occasion.is_run() => {
                !old.has_recording() && old.is_from_before(self.occasion.started)
            }
            Some(old) if old.owner.is_peer(owner) => {
                let is_loan = owner.rank == Some(0)
                    && *prefix == place.wanted
                    && old.owner.family == owner.family;
                return if is_loan {
                    Verdict::OnLoan
                } else {
                    Verdict::Taken
                };
            }
            Some(old) => old.owner.run != owner.run && old.is_from_before(self.occasion.started),
        };
        if is_free {
            Verdict::Free
        } else {
            Verdict::Taken
        }
    }

    /// Renames the set at `prefix` as if it had found that name taken.
    fn move_aside(&mut self, prefix: &Prefix) -> io::Result<()> {
        let Some(set) = Manifest::read(prefix) else {
            return Ok(());
        };
        let place = Place {
            wanted: prefix.with(set.owner.pid),
            owner: set.owner.clone(),
            is_unique: true,
            has_pid: true,
        };
        let (aside, _lock) = self.claim(&place)?;
        self.taken.remove(&aside);
        set.rename(prefix, &aside)?;
        // What the rename has moved is no stranger to the next set.
        self.listings.remove(&prefix.folder);
        say!(
            "rank {}'s outputs are now {}_*",
            set.owner.rank.unwrap_or(0),
            shortest(&aside.path())
        );
        Ok(())
    }

    /// In an order in which a kill leaves no file of ours unlisted, and no mixture of two runs.
    fn replace(
        &mut self,
        prefix: &Prefix,
        old: Option<Manifest>,
        staging: &Staging,
        files: &[Entry],
        owner: &Owner,
    ) -> io::Result<()> {
        let written = if self.occasion.is_run() {
            wall_clock()
        } else {
            0
        };
        let mut manifest = Manifest {
            owner: owner.clone(),
            written,
            files: Vec::new(),
        };
        let (mut outdated, is_same) = (
            Vec::new(),
            old.as_ref().is_some_and(|old| old.owner.is_same(owner)),
        );
        match old {
            Some(old) if is_same && !self.occasion.is_run() => {
                let mut parts: HashSet<_> =
                    files.iter().map(|entry| Part::of(&entry.name)).collect();
                // A selection may leave a format with no file at all.
                parts.extend(
                    self.formats
                        .iter()
                        .map(|format| Part::Format(format.name())),
                );
                manifest = old;
                outdated.extend(
                    manifest
                        .files
                        .extract_if(.., |entry| parts.contains(&Part::of(&entry.name))),
                );
            }
            Some(old) => {
                self.replaced_runs
                    .extend((!is_same).then_some(old.owner.run));
                outdated = old.files;
            }
            None => {}
        }
        manifest.files.extend_from_slice(files);
        let count = manifest.files.len();
        manifest.files.extend_from_slice(&outdated);
        manifest.write(prefix)?;
        // Whoever reads an earlier write of the same process should never find a file missing.
        let names: HashSet<_> = files.iter().map(|entry| &entry.name).collect();
        let mut doomed = outdated
            .iter()
            .filter(|entry| !(is_same && names.contains(&entry.name)));
        doomed.try_for_each(|entry| entry.remove(prefix))?;
        files
            .iter()
            .try_for_each(|entry| entry.rename(&staging.prefix, prefix))?;
        manifest.files.truncate(count);
        if manifest.files.is_empty() {
            manifest.remove(prefix)
        } else if outdated.is_empty() {
            Ok(())
        } else {
            manifest.write(prefix)
        }
    }

    /// Points out files that look like part of the new set, but that are not ours to delete.
    fn name_strangers(&mut self, prefix: &Prefix, files: &[Entry], old: Option<&Manifest>) {
        if !self.occasion.is_run() {
            return;
        }
        let ours = files
            .iter()
            .chain(old.into_iter().flat_map(|old| &old.files));
        let ours: HashSet<_> = ours
            .filter_map(|entry| entry.name.split('/').next())
            .collect();
        for name in self.outputs_at(prefix) {
            let path = prefix.file(&name);
            if !ours.contains(name.as_str()) && path.exists() {
                say!(
                    "{} is not from this run; it stays, as rocscope did not write it or it has changed",
                    shortest(&path)
                );
            }
        }
    }

    /// What follows `prefix` in the names that outputs could have.
    fn outputs_at(&mut self, prefix: &Prefix) -> Vec<String> {
        let names = self.listing(&prefix.folder).range(prefix.with("").name..);
        let names = names.map_while(|name| prefix.strip(name));
        names
            .filter(|name| Format::of_file(name).is_some() || is_kept_name(name))
            .map(str::to_owned)
            .collect()
    }

    /// The first look at a folder also clears it of what killed writers have left.
    pub fn listing(&mut self, folder: &Path) -> &BTreeSet<OsString> {
        self.listings.entry(folder.into()).or_insert_with(|| {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let names: BTreeSet<_> = entries.map(|entry| entry.file_name()).collect();
            for name in names.iter().filter(|name| staging::is_abandoned(name)) {
                fs::remove_dir_all(folder.join(name)).ok();
            }
            names
        })
    }
}

/// The files that a later conversion of the same recording replaces together.
#[derive(PartialEq, Eq, Hash)]
enum Part<'a> {
    Format(&'static str),
    Statistics,
    Alone(&'a str),
}

impl<'a> Part<'a> {
    fn of(name: &'a str) -> Self {
        match Format::of_file(name) {
            Some(_) if name.ends_with("_stats.csv") => Self::Statistics,
            Some(format) => Self::Format(format.name()),
            None => Self::Alone(name),
        }
    }
}
