//! The command line. It is small, and a parser crate would slow every first build.

use anyhow::{Result, ensure};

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
    pub fn option(&mut self, name: &str) -> Result<Option<String>> {
        let Some(position) = self.0.iter().position(|word| word == name) else {
            return Ok(None);
        };
        ensure!(position + 1 < self.0.len(), "{name} needs a value");
        Ok(self.0.drain(position..position + 2).next_back())
    }

    pub fn rest(&self) -> Vec<&str> {
        self.0.iter().map(String::as_str).collect()
    }
}
