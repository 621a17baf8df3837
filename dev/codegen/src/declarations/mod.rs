//! Turns the public items of a Rust file into C declarations, in the file's order.
//!
//! cbindgen translates each item. The conventions for what it can't express are described in
//! `abi/src/sdk/mod.rs`.

mod conventions;
mod items;

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use cbindgen::{Config, DocumentationStyle, Language, Layout, Style};

use crate::Result;
use items::Item;

pub struct Declarations {
    /// The first paragraph of the file's `//!` comment.
    pub summary: String,
    pub text: String,
}

/// Translates the file at `path`. `function_suffix` is the attribute macro that follows a prototype.
pub fn translate(path: &Path, function_suffix: &str) -> Result<Declarations> {
    translate_source(&fs::read_to_string(path)?, function_suffix)
        .map_err(|error| format!("{}: {error}", path.display()).into())
}

fn translate_source(source: &str, function_suffix: &str) -> Result<Declarations> {
    let file = syn::parse_file(source)?;
    let (unnamed, named): (Vec<_>, Vec<_>) = items::of(&file)?
        .into_iter()
        .partition(|item| conventions::is_unnamed(&item.name));

    let mut in_place = HashMap::new();
    for item in unnamed {
        in_place.insert(item.name.clone(), run_cbindgen(&item, function_suffix)?);
    }
    let mut text = String::new();
    for item in named {
        let declaration = run_cbindgen(&item, function_suffix)?;
        text += &conventions::apply(&declaration, &in_place);
        text.push('\n');
    }
    Ok(Declarations {
        summary: items::summary(&file),
        text,
    })
}

/// Given one item at a time, cbindgen neither reorders them nor repeats those of other headers.
fn run_cbindgen(item: &Item, function_suffix: &str) -> Result<String> {
    let mut config = Config {
        language: Language::C,
        style: Style::Both,
        no_includes: true,
        usize_is_size_t: true,
        documentation_style: DocumentationStyle::Cxx,
        line_length: 100,
        tab_width: 4,
        ..Config::default()
    };
    config.export.include = vec![item.name.clone()];
    config.function.postfix = Some(function_suffix.to_owned());
    config.function.args = Layout::Auto;
    // The runtimes' own headers have no typedef for these.
    for tag in ["hsa_agent_s", "ihipStream_t"] {
        config
            .export
            .rename
            .insert(tag.to_owned(), format!("struct {tag}"));
    }

    let source = tempfile::Builder::new().suffix(".rs").tempfile()?;
    fs::write(&source, &item.source)?;
    let mut text = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(&source)
        .generate()?
        .write(&mut text);
    let text = String::from_utf8(text)?;
    if !text.contains(&item.name) {
        return Err(format!("cbindgen can't express {}", item.name).into());
    }
    Ok(text.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::translate_source;

    fn c(rust: &str) -> String {
        let text = translate_source(rust, "API").unwrap().text;
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_c_block_replaces_or_removes_a_field() {
        let rust = "#[repr(C)] pub struct s {
            /// ```c
            /// int low : 4;
            /// int high : 28;
            /// ```
            pub bits: u32,
            /// ```c
            /// ```
            pub hidden: u32,
            pub kept: u8,
        }";
        assert_eq!(
            c(rust),
            "typedef struct s { int low : 4; int high : 28; uint8_t kept; } s;"
        );
    }

    #[test]
    fn camel_case_types_are_written_in_place() {
        let rust = "#[repr(C)] pub struct s { pub anonymous: Either }
            #[repr(C)] pub union Either { pub word: u16, pub halves: Halves }
            #[repr(C)] pub struct Halves { pub low: u8 }";
        let expected = "union { uint16_t word; struct { uint8_t low; } halves; };";
        assert_eq!(c(rust), format!("typedef struct s {{ {expected} }} s;"));
    }

    #[test]
    fn a_constant_joins_the_enum_before_it() {
        let rust = "c_enum! { pub enum e { A = 1, } } pub const B: e = A; pub const C: u8 = 2;";
        assert_eq!(c(rust), "typedef enum e { A = 1, B = A, } e; #define C 2");
    }

    #[test]
    fn a_prototype_ends_with_the_attribute() {
        let rust = r#"unsafe extern "C-unwind" { pub fn f(size: usize) -> c_int; }"#;
        assert_eq!(c(rust), "int f(size_t size) API;");
    }

    #[test]
    fn an_item_that_c_cant_express_is_an_error() {
        let error = translate_source("pub const TEXT: &str = \"\";", "")
            .err()
            .unwrap();
        assert_eq!(error.to_string(), "cbindgen can't express TEXT");
    }
}
