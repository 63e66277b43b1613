//! The forms in which a merged configuration is printed.

use std::collections::BTreeMap;

use coreplan_analysis::Loaded;
use coreplan_sources::{Error, Node};
use coreplan_syntax::path;
use serde_json::json;

use super::{Emit, changed_files};

/// Any form but `coredns-custom`.
pub(super) fn document(form: Emit, base: &Loaded, result: &Loaded) -> Result<String, Error> {
    let configuration = &base.configuration;
    let corefile = result.configuration.text();
    let map = configuration.config_map.as_ref();
    let mut keys: BTreeMap<String, String> = match (form, map) {
        (Emit::Configmap | Emit::Patch, Some(map)) => data(map),
        _ => BTreeMap::new(),
    };
    let original = keys.clone();
    let root_key =
        Some(path::file_name(&configuration.corefile)).filter(|key| keys.contains_key(*key));
    keys.insert(
        root_key.unwrap_or("Corefile").into(),
        corefile.content().into(),
    );
    for (file, text) in
        changed_files(base, result).filter(|(file, _)| *file != configuration.corefile)
    {
        let Some(key) = keys.get_mut(path::file_name(file)) else {
            let error = Error::new(format!(
                "the overlay changes {file}, which this form cannot hold"
            ));
            return Err(error
                .with_help("leave out --emit to change the base's own files")
                .refusal());
        };
        *key = text;
    }
    let (name, namespace) = names(map, "coredns");
    Ok(match form {
        Emit::Configmap => config_map(name, namespace, &keys),
        Emit::Patch => {
            keys.retain(|key, text| original.get(key) != Some(text));
            let mut metadata = json!({ "name": name, "namespace": namespace });
            // With it, the API server refuses the patch if someone else has changed the map since.
            if let Some(version) = map.and_then(|map| map.str_at("metadata.resourceVersion")) {
                metadata["resourceVersion"] = version.into();
            }
            format!(
                "{:#}\n",
                json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": keys })
            )
        }
        Emit::Eks => {
            refuse_files(result)?;
            format!("{:#}\n", json!({ "corefile": corefile.content() }))
        }
        Emit::Corefile | Emit::CorednsCustom => corefile.content().into(),
    })
}

/// The add-on mounts the Corefile and nothing else.
fn refuse_files(result: &Loaded) -> Result<(), Error> {
    let servers = &result.servers;
    let stanzas = servers
        .blocks
        .iter()
        .flat_map(|block| &block.plugins)
        .flat_map(|instance| &instance.stanzas);
    let files = stanzas
        .flat_map(|stanza| &stanza.files)
        .map(|file| (&file.path, file.span));
    let imports = servers
        .imports
        .iter()
        .filter(|import| !import.is_snippet)
        .map(|import| (&import.target, import.span));
    let is_in_every_pod = |file: &str| {
        matches!(file, "/etc/resolv.conf" | "/etc/hosts") || file.starts_with("/etc/ssl/")
    };
    // `hosts NAME ZONE { … }` names a file only to get to its zones.
    let is_filler = |span| {
        result
            .node(span)
            .is_some_and(|(_, node)| node.name() == "hosts" && node.arguments().len() > 1)
    };
    let Some((file, span)) = files
        .chain(imports)
        .find(|(file, span)| !is_in_every_pod(file) && !is_filler(*span))
    else {
        return Ok(());
    };
    let error = Error::new(format!(
        "{}: the EKS add-on cannot mount {file}",
        result.location(span)
    ));
    Err(error.with_help("put its content in the Corefile").refusal())
}

pub(super) fn data(map: &Node) -> BTreeMap<String, String> {
    let entries = map.get("data").map_or(&[][..], Node::entries).iter();
    entries
        .filter_map(|(key, value)| {
            Some((
                key.as_str()?.into(),
                value.as_str().unwrap_or_default().into(),
            ))
        })
        .collect()
}

fn names<'a>(map: Option<&'a Node>, usual: &'a str) -> (&'a str, &'a str) {
    let name = map.map(Node::name).filter(|name| !name.is_empty());
    (
        name.unwrap_or(usual),
        map.and_then(Node::namespace).unwrap_or("kube-system"),
    )
}

pub(super) fn custom(base: &Loaded, keys: &BTreeMap<String, String>) -> String {
    let (name, namespace) = names(base.configuration.custom.as_ref(), "coredns-custom");
    config_map(name, namespace, keys)
}

fn config_map(name: &str, namespace: &str, keys: &BTreeMap<String, String>) -> String {
    let entries: String = keys
        .iter()
        .map(|(key, text)| format!("\n  {}", entry(key, text, "  ", "\n")))
        .collect();
    let name = word(name);
    let namespace = word(namespace);
    let entries = if keys.is_empty() { " {}" } else { &entries };
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  namespace: {namespace}\ndata:{entries}\n"
    )
}

/// Quoted, unless YAML is sure to read it as the same string.
fn word(text: &str) -> String {
    let is_plain = text.len() > 5
        && text.starts_with(char::is_alphabetic)
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "-_.".contains(c));
    if is_plain {
        text.into()
    } else {
        json!(text).to_string()
    }
}

/// `KEY: |` and the text below it, for a map whose keys stand at `indent`. It has no final line ending.
pub(super) fn entry(key: &str, text: &str, indent: &str, ending: &str) -> String {
    let lines = || text.trim_start_matches('\u{feff}').trim_end().lines();
    let is_literal = lines().next().is_some()
        && lines().all(|line| !line.contains(|c: char| c.is_control() && c != '\t'));
    if !is_literal {
        return format!("{}: {}", word(key), json!(text));
    }
    let first_is_indented = lines()
        .find(|line| !line.is_empty())
        .is_some_and(|line| line.starts_with([' ', '\t']));
    let body: String = lines()
        .map(|line| {
            if line.is_empty() {
                ending.into()
            } else {
                format!("{ending}{indent}  {line}")
            }
        })
        .collect();
    format!(
        "{}: |{}{body}",
        word(key),
        if first_is_indented { "2" } else { "" }
    )
}
