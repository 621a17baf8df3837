//! Fills a prefix with the libraries, the command, the headers, and the Python modules and scripts.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::cargo::cargo;
use crate::workspace::{Product, ProductKind, Workspace, items};
use crate::{command, files, host, link, repository, target};

#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Dev,
    Release,
}

/// A static archive or an executable that Cargo made.
pub struct Artifact {
    pub path: PathBuf,
    pub has_debug_info: bool,
}

impl Profile {
    pub fn new(is_dev: bool) -> Self {
        if is_dev { Self::Dev } else { Self::Release }
    }

    /// The prefix that the tests use.
    pub fn prefix(self) -> PathBuf {
        target().join(match self {
            Self::Dev => "prefix-dev",
            Self::Release => "prefix",
        })
    }
}

/// Builds the named crates and what they need, or all when none is named.
pub fn build(profile: Profile, crates: &[&str], prefix: &Path) -> Result<()> {
    let workspace = &Workspace::load()?;
    let mut products = Vec::new();
    for product in &workspace.products {
        if crates.is_empty() {
            add_after_its_needs(workspace, product, &mut products)?;
        }
    }
    for name in crates {
        add_after_its_needs(workspace, workspace.product(name)?, &mut products)?;
    }

    let _lock = host::lock(prefix)?;

    let artifacts = compile(&products, profile)?;
    for product in products {
        let artifact = artifacts.get(&product.id).with_context(|| {
            format!("{} must have `crate-type = [\"staticlib\"]`", product.name)
        })?;
        match &product.kind {
            ProductKind::Library(library) => link::link(workspace, library, artifact, prefix)?,
            ProductKind::Command => command::install(&artifact.path, prefix)?,
        }
    }
    let modules = prefix.join("lib/python3/site-packages");
    for (folder, name) in [("roctx", "roctx"), ("profiler/cli", "rocpd")] {
        let package = repository().join(folder).join("python").join(name);
        files::mirror(&package, &modules.join(name))?;
    }
    let scripts = repository().join("profiler/cli/scripts");
    files::mirror(&scripts, &prefix.join("share/rocprofiler-sdk"))?;
    files::mirror(&repository().join("headers"), &prefix.join("include"))
}

fn add_after_its_needs<'a>(
    workspace: &'a Workspace,
    product: &'a Product,
    order: &mut Vec<&'a Product>,
) -> Result<()> {
    if order.iter().any(|added| added.id == product.id) {
        return Ok(());
    }
    if let ProductKind::Library(library) = &product.kind {
        for soname in &library.needs {
            add_after_its_needs(workspace, workspace.provider(soname)?.0, order)?;
        }
    }
    order.push(product);
    Ok(())
}

/// Runs Cargo once for all products, and returns their artifacts by package id.
fn compile(products: &[&Product], profile: Profile) -> Result<HashMap<String, Artifact>> {
    let mut artifacts = HashMap::new();
    if products.is_empty() {
        return Ok(artifacts);
    }
    let mut command = cargo();
    command.args(["build", "--message-format=json-render-diagnostics"]);
    command.args((profile == Profile::Release).then_some("--release"));
    command.args(
        products
            .iter()
            .flat_map(|product| ["--package", &product.name]),
    );

    let rustflags = env::var("RUSTFLAGS").unwrap_or_default();
    let flags_ask_for_debug_info = rustflags
        .split_whitespace()
        .any(|flag| flag == "-g" || flag.contains("debuginfo="));
    for line in host::output(command.stderr(Stdio::inherit()))?.lines() {
        let message: Value = serde_json::from_str(line)?;
        let archive = items(&message["filenames"])
            .filter_map(Value::as_str)
            .find(|file| file.ends_with(".a"));
        if let (Some(id), Some(path)) = (
            message["package_id"].as_str(),
            archive.or(message["executable"].as_str()),
        ) {
            let has_debug_info = flags_ask_for_debug_info || message["profile"]["debuginfo"] != 0;
            artifacts.insert(
                id.into(),
                Artifact {
                    path: path.into(),
                    has_debug_info,
                },
            );
        }
    }
    Ok(artifacts)
}
