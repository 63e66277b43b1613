//! Looks through the input for what may supply a configuration's unknown files and variables.
//!
//! Something outside the input joins the two, such as a deploy script or a mount. So a file or a key
//! is taken to feed the configuration if it has the name that the configuration asks for.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use coreplan_coredns::Servers;
use coreplan_syntax::{Host, Lookup, path};
use glob::Pattern;
use regex::Regex;

use crate::carriers::config_map;
use crate::configuration::Configuration;
use crate::document::Node;
use crate::library::Library;
use crate::record::{Feed, Gap, GapKind};
use crate::sniff;
use crate::text::Located;

/// A variable in a tag, with any fields after it. A quoted string is matched only to pass over it.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""[^"]*"|'[^']*'|\|\s*\w+|\$?[A-Za-z_]\w*(?:\.\w+)*"#)
        .expect("the pattern is valid")
});
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)\{\{.*?\}\}|\{%.*?%\}|[$%]\{.*?\}|\$\(.*?\)|<%.*?%>")
        .expect("the pattern is valid")
});
static ENVIRONMENT_VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\$([\w.-]+)\}|\{%([\w.-]+)%\}").expect("the pattern is valid"));

#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "if", "else", "elif", "end", "endif", "for", "endfor", "in", "range", "with", "and", "or", "not",
    "is", "defined", "set", "true", "false", "include", "template", "default", "eq", "ne", "item",
];

/// The keys under which files of variables keep them, besides the top level.
const VARIABLE_HOLDERS: &[&str] = &[
    "vars",
    "data",
    "stringData",
    "substitute",
    "env",
    "variables",
    "config_items",
];

pub(super) fn find(
    library: &Library,
    configuration: &Configuration,
    servers: &Servers,
    gaps: &[Gap],
) -> Vec<Gap> {
    let mut found = files(library, configuration, servers);
    let names = variable_names(configuration, servers, gaps);
    if names.is_empty() {
        return found;
    }
    for file in library
        .searched()
        .iter()
        .filter(|file| may_hold_variables(file))
    {
        let Ok(text) = library.text(file) else {
            continue;
        };
        for name in &names {
            if !text
                .content()
                .contains(name.split('.').next().unwrap_or_default())
            {
                continue;
            }
            for feed in definitions(library, &text, name, configuration) {
                let what = format!("`{name}`, which may fill a placeholder of the configuration");
                let help = "give the file with --values, or the value with --var or --env";
                found.push(
                    Gap::at(GapKind::Candidate, feed.place.clone(), what, help).fed_by([feed]),
                );
            }
        }
    }
    found
}

/// Files and ConfigMap keys with the names of those that CoreDNS opens and that were not supplied.
fn files(library: &Library, configuration: &Configuration, servers: &Servers) -> Vec<Gap> {
    let container = &configuration.container;
    let instances = servers.blocks.iter().flat_map(|block| &block.plugins);
    let opened = instances
        .flat_map(|instance| &instance.stanzas)
        .flat_map(|stanza| &stanza.files);
    let mut wanted: BTreeSet<&str> = opened
        .filter(|file| file.exists.is_none())
        .map(|file| file.path.as_str())
        .collect();
    for import in servers.imports.iter().filter(|import| !import.is_snippet) {
        let was_read = servers
            .sources
            .iter()
            .any(|(_, source)| source.path == import.target);
        if !was_read && matches!(container.glob(&import.target), Lookup::Unknown(_)) {
            wanted.insert(&import.target);
        }
    }
    // The kubelet writes these two, whatever files of the same names the repository has.
    wanted.retain(|file| !["/etc/hosts", "/etc/resolv.conf"].contains(file));

    let mut gaps = Vec::new();
    for target in wanted {
        let Ok(pattern) = Pattern::new(path::file_name(target)) else {
            continue;
        };
        let folder = path::file_name(path::parent(target));
        // A pattern such as `*.conf` fits too many files, unless their folder has the same name too.
        let is_general = pattern.as_str().contains('*');
        let fits = |file: &str| {
            let parent = path::file_name(path::parent(file));
            pattern.matches(path::file_name(file)) && (!is_general || parent == folder)
                || parent == pattern.as_str()
        };
        let mut texts: Vec<Located> = library
            .searched()
            .iter()
            .filter(|file| fits(file))
            .filter_map(|file| library.text(file).ok())
            .collect();
        for map in configuration
            .objects
            .iter()
            .filter(|object| config_map::is_map(object))
        {
            let entries = map.get("data").map_or(&[][..], Node::entries).iter();
            let named = entries.filter(|(key, _)| {
                pattern.as_str() != "*" && key.as_str().is_some_and(|key| pattern.matches(key))
            });
            texts.extend(named.filter_map(|(_, value)| value.located()));
        }
        for text in texts {
            let what = format!("this file, which CoreDNS may read as {target}");
            let help = "say where the container has it with --mount PATH=LOCAL";
            gaps.push(
                Gap::at(GapKind::Candidate, text.first_line(), what, help)
                    .fed_by(Feed::lines(&text)),
            );
        }
    }
    gaps
}

/// The names, or paths of names, by which the placeholders and unknown variables get their values.
fn variable_names(
    configuration: &Configuration,
    servers: &Servers,
    gaps: &[Gap],
) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for gap in gaps.iter().filter(|gap| gap.kind == GapKind::Placeholder) {
        let written = gap
            .place
            .content()
            .get(gap.place.range.clone())
            .unwrap_or_default();
        let tags: Vec<&str> = TAG.find_iter(written).map(|tag| tag.as_str()).collect();
        let code = if tags.is_empty() {
            written.trim_matches(['_', '$']).to_string()
        } else {
            tags.join(" ")
        };
        for reference in REFERENCE.find_iter(&code).map(|found| found.as_str()) {
            let name = without_holders(reference);
            if name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && !KEYWORDS.contains(&name)
            {
                names.insert(name.to_string());
            }
        }
    }
    for (_, source) in servers.sources.iter() {
        for found in ENVIRONMENT_VARIABLE.captures_iter(&source.text.content) {
            let (_, [name]) = found.extract();
            if matches!(configuration.container.env(name), Lookup::Unknown(_)) {
                names.insert(name.into());
            }
        }
    }
    names
}

/// The path without the steps by which a Go template reaches its values, as in `$root.Cluster.Values.name`.
fn without_holders(mut reference: &str) -> &str {
    while let Some((first, rest)) = reference.split_once('.')
        && first.starts_with(|c: char| c == '$' || c.is_uppercase())
    {
        reference = rest;
    }
    reference
}

fn may_hold_variables(file: &str) -> bool {
    let name = path::file_name(file);
    let endings = ["env", "envrc", "ini", "properties", "sh", "toml"];
    sniff::has_yaml_name(file)
        || name
            .split('.')
            .skip(1)
            .any(|ending| endings.contains(&ending))
        || name == "Makefile"
}

/// Where `text` gives `name` a value.
fn definitions(
    library: &Library,
    text: &Located,
    name: &str,
    configuration: &Configuration,
) -> Vec<Feed> {
    let parsed = sniff::has_yaml_name(text.name())
        .then(|| library.objects(text.name(), &configuration.settings));
    let Some(Ok(documents)) = parsed else {
        let assigns = |feed: &Feed| {
            let line = &feed.place.content()[feed.place.range.clone()];
            let rest = line
                .trim_start()
                .trim_start_matches("export ")
                .strip_prefix(name);
            rest.is_some_and(|rest| rest.trim_start().starts_with(['=', ':', '?']))
        };
        let own_line = |feed: Feed| Feed {
            content: feed.place.content()[feed.place.range.clone()].trim().into(),
            ..feed
        };
        return Feed::lines(text)
            .into_iter()
            .filter(assigns)
            .map(own_line)
            .collect();
    };
    let mut feeds = Vec::new();
    for document in documents.iter() {
        document.walk("", &mut |key, node| {
            if VARIABLE_HOLDERS.contains(&key) || key.is_empty() && node.kind().is_empty() {
                feeds.extend(node.at(name).map(Feed::node));
            }
            true
        });
    }
    feeds
}
