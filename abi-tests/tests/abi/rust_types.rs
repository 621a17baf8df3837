//! Layouts and enum values in the `abi` crate, checked by compiling assertions against it.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::{env, fs};

use rocscope_abi_tests::{host, repository, target};

use crate::{facts, files_under};

/// A public struct, union or enum.
struct Declared {
    /// Its path within the crate, whose modules export everything flat.
    path: String,
    /// The names of its fields or variants.
    members: BTreeSet<String>,
}

/// Reads the crate's types from its source, which rustfmt keeps regular.
fn declarations() -> BTreeMap<String, Declared> {
    let root = repository().join("abi/src");
    let mut declared = BTreeMap::new();
    for file in files_under(&root) {
        let relative = file.strip_prefix(&root).unwrap().to_str().unwrap();
        let module = relative.split(['/', '.']).next().unwrap();
        let source = fs::read_to_string(&file).unwrap().replace("r#", "");
        let mut lines = source.lines().map(str::trim);
        while let Some(line) = lines.next() {
            let words: Vec<_> = line.split(' ').collect();
            let ["pub", "struct" | "union" | "enum", name, "{"] = words[..] else {
                continue;
            };
            let members = (lines.by_ref().take_while(|line| *line != "}"))
                .filter_map(|line| {
                    line.trim_start_matches("pub ")
                        .split([':', ' ', ','])
                        .next()
                })
                .map(String::from)
                .collect();
            let path = format!("{module}::{name}");
            declared.insert(name.to_owned(), Declared { path, members });
        }
    }
    declared
}

/// Rust may leave out what only C needs, such as aliases and the members of anonymous unions.
fn assertions() -> Vec<String> {
    let declared = declarations();
    let mut assertions = Vec::new();
    for (name, rows) in facts::layouts() {
        let Some(Declared { path, members }) = declared.get(name) else {
            continue;
        };
        assertions.push(format!("size_of::<{path}>() == {}", rows[0]["sizeof"]));
        assertions.push(format!("align_of::<{path}>() == {}", rows[0]["alignof"]));
        for row in rows {
            let (field, offset, size) = (row["field"], row["offset"], row["size"]);
            if members.contains(field) && row["bit_size"].is_empty() {
                assertions.extend([
                    format!("offset_of!({path}, r#{field}) == {offset}"),
                    format!("size_at(|value: &{path}| &raw const value.r#{field}) == {size}"),
                ]);
            }
        }
    }
    for (name, rows) in facts::enums() {
        let Some(Declared { path, members }) = declared.get(name) else {
            continue;
        };
        let module = path.split("::").next().unwrap();
        assertions.push(format!("size_of::<{path}>() == {}", rows[0]["sizeof"]));
        for row in rows.iter().filter(|row| members.contains(row["name"])) {
            assertions.push(format!(
                "{module}::{} as i64 == {}",
                row["name"], row["value"]
            ));
        }
    }
    assertions
}

#[test]
fn rust_agrees_with_the_tables() {
    let assertions = assertions();
    assert!(
        assertions.len() > 2000,
        "only {} assertions",
        assertions.len()
    );

    let package = target().join("abi-checks/rust");
    fs::create_dir_all(package.join("src")).unwrap();
    let manifest = format!(
        "[package]\nname = 'checks'\nedition = '2024'\n[workspace]\n[dependencies]\nrocscope-abi.path = {:?}\n",
        repository().join("abi")
    );
    let mut source = String::from(
        "use {core::mem::offset_of, rocscope_abi::*};\n\
         const fn size_at<T, F>(_: fn(&T) -> *const F) -> usize { size_of::<F>() }\n",
    );
    source.extend(
        assertions
            .iter()
            .map(|assertion| format!("const _: () = assert!({assertion});\n")),
    );
    fs::write(package.join("Cargo.toml"), manifest).unwrap();
    fs::write(package.join("src/lib.rs"), source).unwrap();

    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args([
        "check",
        "--offline",
        "--quiet",
        "--message-format=short",
        "--target-dir=target",
    ]);
    host::output(cargo.current_dir(package)).unwrap_or_else(|error| panic!("{error}"));
}
