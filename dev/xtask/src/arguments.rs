//! The command line. It is small, and a parser crate would slow every first build.

use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};

pub struct Arguments(Vec<String>);

impl Arguments {
    pub fn from_environment() -> Self {
        Self(std::env::args().skip(1).collect())
    }

    /// Removes `name`, and says whether it was there.
    pub fn flag(&mut self, name: &str) -> bool {
        self.0.extract_if(.., |word| word == name).count() > 0
    }

    /// Removes `name VALUE`.
    fn option(&mut self, name: &str) -> Result<Option<String>> {
        let Some(position) = self.0.iter().position(|word| word == name) else {
            return Ok(None);
        };
        ensure!(position + 1 < self.0.len(), "{name} needs a value");
        Ok(self.0.drain(position..position + 2).next_back())
    }

    pub fn path(&mut self, name: &str) -> Result<Option<PathBuf>> {
        Ok(self.option(name)?.map(path::absolute).transpose()?)
    }

    pub fn count(&mut self, name: &str, default: u64) -> Result<u64> {
        let count = self
            .option(name)?
            .map_or(Some(default), |text| text.parse().ok());
        count
            .filter(|&count| count > 0)
            .with_context(|| format!("{name} needs a positive number"))
    }

    /// The words after the command, once its options have been removed.
    pub fn operands(&self) -> Result<Vec<&str>> {
        let operands = self.rest().split_off(1);
        let unknown = operands.iter().find(|word| word.starts_with('-'));
        ensure!(
            unknown.is_none(),
            "unknown option {}",
            unknown.unwrap_or(&"")
        );
        Ok(operands)
    }

    pub fn rest(&self) -> Vec<&str> {
        self.0.iter().map(String::as_str).collect()
    }
}
