//! The language on its own. What plugins make of it is checked against recordings of CoreDNS, in `tests/conformance`.

mod edits;
mod expansion;
mod properties;

use coreplan_syntax::{Braces, Dialect, Expanded, MemoryHost, Text, expand};

const fn dialect(is_new: bool) -> Dialect {
    Dialect {
        snippets: is_new,
        limits_wildcards: is_new,
        variables_in_directive_names: is_new,
        imports_in_sub_blocks: is_new,
        imports_empty_files: is_new,
        guards_import_cycles: is_new,
    }
}

const FILES: &[(&str, &str)] = &[
    ("one.conf", "log"),
    ("two.conf", "\u{feff}errors\r\n"),
    ("empty", ""),
    ("cycle", "import cycle"),
    ("zones/a", "a {\nimport b\n}"),
    ("zones/b", "whoami"),
];
const VARIABLES: &[(&str, &str)] = &[
    ("TWO", "a b"),
    ("NEXT", "{$TWO}"),
    ("SELF", "x{$SELF}"),
    ("NAME", "log"),
];

fn read(text: &Text, dialect: Dialect, braces: Braces) -> Expanded {
    let host = MemoryHost {
        files: FILES
            .iter()
            .map(|(name, text)| (format!("/etc/{name}"), Text::from(*text)))
            .collect(),
        env: VARIABLES
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect(),
        working_directory: "/".into(),
    };
    expand("/etc/Corefile", text, &host, dialect, braces)
}
