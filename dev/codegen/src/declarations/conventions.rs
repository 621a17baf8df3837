//! Rewrites cbindgen's output where C says something that Rust can't.

use std::collections::HashMap;

/// Whether a type has a CamelCase name, and so is written in place of its uses.
pub fn is_unnamed(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase) && !name.contains('_')
}

/// `unnamed` holds the definitions of the types that are written in place.
pub fn apply(declaration: &str, unnamed: &HashMap<String, String>) -> String {
    let mut text = String::new();
    let mut lines = declaration.lines();
    while let Some(line) = lines.next() {
        let code = line.trim_start();
        let indent = &line[..line.len() - code.len()];
        let mut emit = |line: &str| text += &format!("{indent}{line}\n");

        if code == "/// ```c" {
            for line in lines
                .by_ref()
                .map(str::trim_start)
                .take_while(|line| *line != "/// ```")
            {
                emit(line.trim_start_matches("/// "));
            }
            // Drop the declaration that the block replaces.
            lines.find(|line| line.ends_with(';') || line.starts_with("#define"));
        } else if let Some((ty, field)) = code.split_once(' ')
            && let Some(definition) = unnamed.get(ty)
        {
            in_place(&apply(definition, unnamed), field)
                .lines()
                .for_each(emit);
        } else {
            emit(code);
        }
    }
    text
}

/// Turns `typedef struct Name { .. } Name;` into `struct { .. } field;`.
fn in_place(definition: &str, field: &str) -> String {
    let keyword = if definition.contains("typedef union") {
        "union"
    } else {
        "struct"
    };
    let start = definition.find("{\n").expect("a definition has a body");
    let end = definition.rfind('}').expect("a definition has a body");
    let field = if field == "anonymous;" {
        ";".to_owned()
    } else {
        format!(" {field}")
    };
    format!("{keyword} {}{field}", &definition[start..=end])
}
