//! The name that a set of outputs asks for, and those that it falls back on.

use std::iter;
use std::path::Path;

use super::destination::template;
use super::manifest::Owner;
use super::prefix::Prefix;
use super::{Identity, Source, Writer, names};
use crate::run_id::RunId;

/// Where a set asks to be.
pub struct Place {
    pub wanted: Prefix,
    pub owner: Owner,
    /// The name is meant to be new in every run, so nothing that has it may be replaced.
    pub is_unique: bool,
    pub has_pid: bool,
}

impl Place {
    /// The prefixes to try, in order.
    pub fn candidates(&self) -> impl Iterator<Item = Prefix> {
        let with_pid = (!self.has_pid).then(|| self.wanted.with(self.owner.pid));
        let stem = with_pid.clone().unwrap_or_else(|| self.wanted.clone());
        iter::once(self.wanted.clone())
            .chain(with_pid)
            .chain((2..).map(move |number| stem.with(number)))
    }
}

impl Writer<'_> {
    pub(super) fn place_by_template(
        &self,
        default_prefix: &str,
        process: &Identity,
        sources: &[&Source],
    ) -> Place {
        let template = template(self.settings, default_prefix);
        let name = |process: Identity| self.base.join(names::expand(&template, &process));
        let wanted = name(process.clone());
        let has_pid = wanted
            != name(Identity {
                pid: !process.pid,
                ..process.clone()
            });
        let (parent_pid, group_id, session_id) =
            (!process.parent_pid, !process.group_id, !process.session_id);
        let has_other_id = wanted
            != name(Identity {
                parent_pid,
                group_id,
                session_id,
                ..process.clone()
            });
        let family = name(Identity {
            rank: Some(0),
            ..process.clone()
        });
        let mut place = self.place_at(&wanted, process, sources);
        place.owner.family = Prefix::new(&family).name.to_string_lossy().into();
        Place {
            is_unique: has_pid || has_other_id,
            has_pid,
            ..place
        }
    }

    pub(super) fn place_at(&self, wanted: &Path, process: &Identity, sources: &[&Source]) -> Place {
        // Pids repeat from run to run, and without a run's number only the time tells.
        let start = sources
            .first()
            .filter(|_| process.run == RunId::default())
            .map_or(0, |it| it.process.start);
        let mut processes: Vec<_> = sources
            .iter()
            .map(|it| (it.process.run, it.process.pid, start))
            .collect();
        processes.dedup();
        let owner = Owner {
            run: process.run,
            processes,
            pid: process.pid,
            rank: process.rank,
            world_size: process.world_size,
            family: String::new(),
            session: self
                .occasion
                .run
                .as_ref()
                .map(|run| run.session.to_string_lossy().into()),
        };
        Place {
            wanted: Prefix::new(wanted),
            owner,
            is_unique: false,
            has_pid: false,
        }
    }
}
