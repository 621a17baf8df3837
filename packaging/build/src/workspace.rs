//! What the crates of the workspace say about themselves.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{cargo, host, repository};

/// The crate whose binary is installed as `rocscope` and `rocprofv3`.
const COMMAND_CRATE: &str = "rocscope-cli";

pub struct Workspace {
    /// The crates that put a file in the prefix.
    pub products: Vec<Product>,
}

pub struct Product {
    pub name: String,
    /// Cargo's package id.
    pub id: String,
    pub folder: PathBuf,
    pub kind: ProductKind,
}

pub enum ProductKind {
    Library(SharedLibrary),
    Command,
}

/// A crate's `[package.metadata.shared-library]`.
pub struct SharedLibrary {
    pub soname: String,
    /// The linker's version script.
    pub exports: PathBuf,
    /// SONAMEs of the libraries of ours that it links.
    pub needs: Vec<String>,
    /// A subfolder of `lib/`, for libraries that nobody links.
    pub directory: Option<String>,
    /// It neither raises nor catches a panic, so it can do without Rust's unwinding routine.
    pub never_panics: bool,
}

impl Workspace {
    pub fn load() -> Result<Self> {
        let metadata = host::output(cargo().args(["metadata", "--no-deps", "--format-version=1"]))?;
        let metadata: Value = serde_json::from_str(&metadata)?;
        let mut products = Vec::new();
        for package in items(&metadata["packages"]) {
            let product = Product::parse(package);
            products.extend(product.with_context(|| format!("in {}", package["manifest_path"]))?);
        }
        Ok(Self { products })
    }

    /// Finds a product by its crate's name, with or without `rocscope-`, or by its folder.
    pub fn product(&self, name: &str) -> Result<&Product> {
        let matches = |product: &&Product| {
            product.name == name
                || product.name.strip_prefix("rocscope-") == Some(name)
                || product.folder == repository().join(name)
        };
        self.products.iter().find(matches).with_context(|| {
            let names: Vec<_> = self
                .products
                .iter()
                .map(|product| product.name.as_str())
                .collect();
            format!(
                "`{name}` builds no library or command; these do: {}",
                names.join(", ")
            )
        })
    }

    pub fn provider(&self, soname: &str) -> Result<(&Product, &SharedLibrary)> {
        self.products
            .iter()
            .find_map(|product| match &product.kind {
                ProductKind::Library(library) if library.soname == soname => {
                    Some((product, library))
                }
                _ => None,
            })
            .with_context(|| format!("no crate builds {soname}"))
    }
}

impl Product {
    fn parse(package: &Value) -> Result<Option<Self>> {
        let name = text(package, "name")?;
        let mut folder = PathBuf::from(text(package, "manifest_path")?);
        folder.pop();
        let table = &package["metadata"]["shared-library"];
        let has_binary = items(&package["targets"]).any(|target| target["kind"][0] == "bin");
        let kind = if table.is_object() {
            ProductKind::Library(SharedLibrary {
                soname: text(table, "soname")?,
                exports: folder.join(text(table, "exports")?),
                needs: items(&table["needs"])
                    .filter_map(Value::as_str)
                    .map(From::from)
                    .collect(),
                directory: text(table, "directory").ok(),
                never_panics: table["never-panics"] == true,
            })
        } else if name == COMMAND_CRATE && has_binary {
            ProductKind::Command
        } else {
            return Ok(None);
        };
        Ok(Some(Self {
            name,
            id: text(package, "id")?,
            folder,
            kind,
        }))
    }
}

impl SharedLibrary {
    pub fn path(&self, prefix: &Path) -> PathBuf {
        prefix
            .join("lib")
            .join(self.directory.as_deref().unwrap_or(""))
            .join(&self.soname)
    }

    /// The name that `-l` looks for, if it isn't the SONAME itself.
    pub fn unversioned_name(&self) -> Option<String> {
        self.soname
            .split_once(".so.")
            .map(|(stem, _)| format!("{stem}.so"))
    }
}

pub fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn text(object: &Value, key: &str) -> Result<String> {
    object[key]
        .as_str()
        .map(String::from)
        .with_context(|| format!("`{key}` must be a string"))
}
