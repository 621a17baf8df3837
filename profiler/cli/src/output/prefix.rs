//! Chooses the prefix of each process's files.

use std::collections::HashMap;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::{fs, io, iter};

use super::claim::{Claim, named};
use super::source::{Identity, Source};
use super::{DEFAULT_PREFIX, Writer, names, template};

impl Writer<'_> {
    pub(super) fn remembered_prefixes(&self) -> HashMap<PathBuf, u32> {
        let entries = self
            .session
            .into_iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten();
        let remembered = |entry: fs::DirEntry| {
            let pid = entry
                .file_name()
                .to_str()?
                .strip_prefix("prefix-")?
                .parse()
                .ok()?;
            Some((fs::read_link(entry.path()).ok()?, pid))
        };
        entries.filter_map(remembered).collect()
    }

    /// Finds a prefix that no other process has. On a clash, the pid joins it.
    pub(super) fn claim(
        &self,
        source: &Source,
        process: &Identity,
        taken: &mut HashMap<PathBuf, u32>,
    ) -> Result<(PathBuf, Option<Claim>), (PathBuf, io::Error)> {
        let template = template(self.settings, DEFAULT_PREFIX);
        let wanted = match self.session {
            None if !self.is_named() => source.own_prefix(),
            _ => self.base.join(names::expand(&template, process)),
        };
        // Ranks need not overlap in time, so the name is left to rank 0 without a look at the files.
        let as_rank_zero = Identity {
            rank: 0,
            pid: 0,
            parent_pid: 0,
            ..process.clone()
        };
        let is_rank_zeros =
            process.rank != 0 && wanted == self.base.join(names::expand(&template, &as_rank_zero));
        let with_pid = named(&wanted, process.pid);
        let numbered = (2..).map(|number| named(&with_pid, number));
        let mut candidates = iter::once(wanted)
            .filter(|_| !is_rank_zeros)
            .chain([with_pid.clone()])
            .chain(numbered);
        let (prefix, claim) = loop {
            let prefix = candidates.next().unwrap_or_default();
            match taken.get(&prefix) {
                Some(&pid) if pid == process.pid && self.session.is_some() => break (prefix, None),
                Some(_) => {}
                None => match Claim::try_new(prefix.clone(), self.since) {
                    Ok(Some(claim)) => break (prefix, Some(claim)),
                    Ok(None) => {}
                    Err(error) => return Err((prefix, error)),
                },
            }
        };
        self.session
            .map(|session| symlink(&prefix, session.join(format!("prefix-{}", process.pid))));
        taken.insert(prefix.clone(), process.pid);
        Ok((
            if self.dump > 1 {
                named(&prefix, format_args!("dump{}", self.dump))
            } else {
                prefix
            },
            claim,
        ))
    }
}
