//! The keys of `coreplan.toml`. The reader and the JSON Schema both follow this table.

use serde_json::{Value, json};

pub(super) const SEVERITIES: [&str; 3] = ["error", "warning", "note"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Switch,
    One(Item),
    List(Item),
    Table(Item),
    Entries,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Item {
    Text,
    /// It starts at the folder of the file.
    Path,
    Severity,
}

pub(super) type Key = (&'static str, Shape, &'static str);

use Item::{Path, Severity, Text};
use Shape::{Entries, List, One, Switch, Table};

/// The fields of [`crate::settings::Settings`], which may stand at the top and in each entry.
pub(super) const SETTINGS: &[Key] = &[
    (
        "coredns",
        One(Text),
        "The CoreDNS release: a version, an add-on version or an image reference.",
    ),
    (
        "platform",
        One(Text),
        "The platform, such as k3s or eks, with a Kubernetes version after @.",
    ),
    (
        "mount",
        Table(Path),
        "For a path in the container, the local file or folder that is exactly it.",
    ),
    ("env", Table(Text), "CoreDNS's environment variables."),
    (
        "resolv_conf",
        One(Path),
        "The local file that is CoreDNS's /etc/resolv.conf.",
    ),
    (
        "var",
        Table(Text),
        "Values for placeholders that are filled before CoreDNS reads the file.",
    ),
    (
        "rendered",
        Switch,
        "Whether what looks like a placeholder is plain text.",
    ),
    (
        "plugin",
        List(Text),
        "Out-of-tree plugins that the image contains.",
    ),
    (
        "server",
        One(Text),
        "CoreDNS's own IP[:PORT], where queries are sent.",
    ),
    (
        "cluster",
        List(Path),
        "Files of Services, EndpointSlices, Pods and Namespaces.",
    ),
    (
        "upstream",
        Table(Path),
        "For an upstream's IP[:PORT], the zone file of all that it knows.",
    ),
    (
        "closed_world",
        Switch,
        "Whether files, variables, plugins and upstreams that were not supplied do not exist.",
    ),
    ("ignore", List(Text), "Rules that report nothing."),
    (
        "severity",
        Table(Severity),
        "For a rule, a severity in place of its own.",
    ),
];

pub(super) const TOP: &[Key] = &[
    (
        "exclude",
        List(Text),
        "Patterns of files and folders that a search leaves out.",
    ),
    (
        "configuration",
        Entries,
        "Paths that have a name or settings of their own.",
    ),
];

pub(super) const ENTRY: &[Key] = &[
    ("name", One(Text), "Its name in reports and for --select."),
    (
        "paths",
        List(Path),
        "Files that are applied together, and folders to search.",
    ),
];

/// The JSON Schema of `coreplan.toml`.
pub fn schema() -> Value {
    let head =
        json!({ "$schema": "http://json-schema.org/draft-07/schema#", "title": "coreplan.toml" });
    joined(head, table(TOP))
}

fn joined(first: Value, second: Value) -> Value {
    [first, second]
        .iter()
        .filter_map(Value::as_object)
        .flatten()
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

fn table(own: &[Key]) -> Value {
    let property = |(name, shape, description): &Key| {
        (
            *name,
            joined(json!({ "description": description }), of(*shape)),
        )
    };
    let properties: Value = own.iter().chain(SETTINGS).map(property).collect();
    json!({ "type": "object", "additionalProperties": false, "properties": properties })
}

fn of(shape: Shape) -> Value {
    match shape {
        Switch => json!({ "type": "boolean" }),
        One(Severity) => json!({ "enum": SEVERITIES }),
        One(Text | Path) => json!({ "type": "string" }),
        List(item) => json!({ "type": "array", "items": of(One(item)) }),
        Table(item) => json!({ "type": "object", "additionalProperties": of(One(item)) }),
        Entries => {
            json!({ "type": "array", "items": joined(json!({ "required": ["paths"] }), table(ENTRY)) })
        }
    }
}
