//! The forms in which a merged configuration is printed.

use std::collections::BTreeMap;

use coreplan_analysis::Loaded;
use coreplan_sources::{Carrier, Error, Node, Value, yaml};
use coreplan_syntax::path;
use serde_json::json;

use super::Emit;
use super::layers::changed_files;

/// The keys of a ConfigMap, with their texts.
pub(super) type Data = BTreeMap<String, String>;

/// kubectl keeps a copy of the old ConfigMap here, and writes a new one itself.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The result in any form but `coredns-custom`.
pub(super) fn document(form: Emit, base: &Loaded, result: &Loaded) -> Result<String, Error> {
    let map = base.configuration.config_map.as_ref();
    let original = match form {
        Emit::Configmap | Emit::Patch => map.map(data).unwrap_or_default(),
        _ => Data::new(),
    };
    let mut keys = merged_keys(base, result, original.clone())?;
    let corefile = result.configuration.text();
    match form {
        Emit::Configmap => config_map(map, "coredns", &keys),
        Emit::Patch => {
            keys.retain(|key, text| original.get(key) != Some(text));
            Ok(patch(map, &keys))
        }
        Emit::Eks => {
            require_no_files(result)?;
            let mut values = eks_values(base)?;
            values["corefile"] = corefile.content().into();
            Ok(format!("{values:#}\n"))
        }
        Emit::Corefile | Emit::CorednsCustom => Ok(corefile.content().into()),
    }
}

/// `keys` with the merged texts. It is refused if a changed file is not among them.
fn merged_keys(base: &Loaded, result: &Loaded, mut keys: Data) -> Result<Data, Error> {
    let corefile = &base.configuration.corefile;
    let mut root_key = path::file_name(corefile);
    if !keys.contains_key(root_key) {
        root_key = "Corefile";
    }
    keys.insert(
        root_key.into(),
        result.configuration.text().content().into(),
    );
    for (file, text) in changed_files(base, result) {
        if file == corefile {
            continue;
        }
        let Some(key) = keys.get_mut(path::file_name(file)) else {
            return Err(Error::new(format!(
                "the overlay changes {file}, which this form cannot hold"
            ))
            .with_help("leave out --emit to change the base's own files")
            .refusal());
        };
        *key = text;
    }
    Ok(keys)
}

fn patch(map: Option<&Node>, keys: &Data) -> String {
    let mut metadata = json!({ "name": name(map, "coredns"), "namespace": namespace(map) });
    // With it, the API server refuses the patch if someone else has changed the map since.
    if let Some(version) = map.and_then(|map| map.str_at("metadata.resourceVersion")) {
        metadata["resourceVersion"] = version.into();
    }
    let patch =
        json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": keys });
    format!("{patch:#}\n")
}

/// The values that the add-on has already. It takes them as a whole, so any that are left out are reset.
fn eks_values(base: &Loaded) -> Result<serde_json::Value, Error> {
    let configuration = &base.configuration;
    let (Carrier::Eks, Some(values)) = (configuration.carrier, &configuration.values) else {
        return Ok(json!({}));
    };
    if !matches!(values.value, Value::Map(_)) {
        return Err(unknown_value(values));
    }
    let mut all = json!({});
    for (key, value) in values.entries() {
        let name = key.as_str().unwrap_or_default();
        all[name] = if name == "corefile" {
            json!("")
        } else {
            exact_json(value)?
        };
    }
    Ok(all)
}

/// A value that is to be copied. It is refused if a template or a reference leaves a part of it open.
fn exact_json(node: &Node) -> Result<serde_json::Value, Error> {
    match &node.value {
        Value::List(items) => items.iter().map(exact_json).collect(),
        Value::Map(entries) => entries
            .iter()
            .map(|(key, value)| Ok((key.as_str().unwrap_or_default(), exact_json(value)?)))
            .collect(),
        _ if node
            .located()
            .is_some_and(|text| !text.text().holes.is_empty()) =>
        {
            Err(unknown_value(node))
        }
        Value::Scalar(text, yaml::Style::Plain) => Ok(text
            .parse::<serde_json::Number>()
            .map_or_else(|_| node.to_json(), Into::into)),
        _ => Ok(node.to_json()),
    }
}

fn unknown_value(node: &Node) -> Error {
    Error::at(
        &node.place(),
        "this value is not known, so it cannot be copied into the result",
    )
    .with_help("leave out --emit to change the base's own files")
    .refusal()
}

/// The EKS add-on mounts the Corefile and nothing else.
pub(super) fn require_no_files(result: &Loaded) -> Result<(), Error> {
    let servers = &result.servers;
    let files = servers
        .blocks
        .iter()
        .flat_map(|block| &block.plugins)
        .flat_map(|instance| &instance.stanzas)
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
    match files
        .chain(imports)
        .find(|(file, span)| !is_in_every_pod(file) && !is_filler(*span))
    {
        Some((file, span)) => Err(Error::new(format!(
            "{}: the EKS add-on cannot mount {file}",
            result.location(span)
        ))
        .with_help("put its content in the Corefile")
        .refusal()),
        None => Ok(()),
    }
}

pub(super) fn data(map: &Node) -> Data {
    let entries = map.get("data").map_or(&[][..], Node::entries);
    entries
        .iter()
        .filter_map(|(key, value)| {
            Some((
                key.as_str()?.into(),
                value.as_str().unwrap_or_default().into(),
            ))
        })
        .collect()
}

fn name<'a>(map: Option<&'a Node>, usual: &'a str) -> &'a str {
    map.map(Node::name)
        .filter(|name| !name.is_empty())
        .unwrap_or(usual)
}

fn namespace(map: Option<&Node>) -> &str {
    map.and_then(Node::namespace).unwrap_or("kube-system")
}

/// A `coredns-custom` with these keys.
pub(super) fn custom(base: &Loaded, keys: &Data) -> Result<String, Error> {
    config_map(base.configuration.custom.as_ref(), "coredns-custom", keys)
}

/// A ConfigMap with `keys`, and all else that the author of `map` gave it. What the API server adds is left out.
fn config_map(map: Option<&Node>, usual_name: &str, keys: &Data) -> Result<String, Error> {
    let mut out = String::from("apiVersion: v1\nkind: ConfigMap\nmetadata:\n");
    out += &format!(
        "  name: {}\n  namespace: {}\n",
        scalar(name(map, usual_name)),
        scalar(namespace(map))
    );
    let field = |path: &str| map.and_then(|map| map.at(path));
    for key in ["labels", "annotations"] {
        out += &strings(key, field(&format!("metadata.{key}")), "  ");
    }
    for key in ["finalizers", "ownerReferences"] {
        if let Some(list) = field(&format!("metadata.{key}")) {
            out += &format!("  {key}: {}\n", exact_json(list)?);
        }
    }
    if let Some(flag) = field("immutable") {
        out += &format!("immutable: {}\n", exact_json(flag)?);
    }
    out += &strings("binaryData", field("binaryData"), "");
    out += if keys.is_empty() {
        "data: {}\n"
    } else {
        "data:\n"
    };
    for (key, text) in keys {
        out += &format!("  {}\n", entry(key, text, "  ", "\n"));
    }
    Ok(out)
}

/// The lines of a map of strings under `key`. An empty map has none.
fn strings(key: &str, map: Option<&Node>, indent: &str) -> String {
    let mut lines = String::new();
    for (name, value) in map.map_or(&[][..], Node::entries) {
        if let Some(name) = name.as_str().filter(|name| *name != LAST_APPLIED) {
            lines += &format!(
                "{indent}  {}: {}\n",
                scalar(name),
                scalar(value.as_str().unwrap_or_default())
            );
        }
    }
    if lines.is_empty() {
        lines
    } else {
        format!("{indent}{key}:\n{lines}")
    }
}

/// `text` in quotes, unless YAML is sure to read it as the same string. No truth value has more than five letters.
fn scalar(text: &str) -> String {
    let is_plain = text.len() > 5
        && text.starts_with(char::is_alphabetic)
        && text
            .chars()
            .all(|character| character.is_alphanumeric() || "-_./".contains(character));
    if is_plain {
        text.into()
    } else {
        json!(text).to_string()
    }
}

/// `KEY: |` and the text below it, for a map whose keys stand at `indent`. It has no final line ending.
pub(super) fn entry(key: &str, text: &str, indent: &str, ending: &str) -> String {
    let key = scalar(key);
    let lines: Vec<&str> = text.trim_start_matches('\u{feff}').lines().collect();
    let has_controls = lines
        .iter()
        .any(|line| line.contains(|character: char| character.is_control() && character != '\t'));
    let first = lines.iter().find(|line| !line.is_empty());
    if has_controls || first.is_none() {
        return format!("{key}: {}", json!(text));
    }
    let mut out = format!("{key}: |");
    if first.is_some_and(|line| line.starts_with([' ', '\t'])) {
        out += "2";
    }
    // These signs tell YAML how many line breaks the text ends in.
    if !text.ends_with('\n') {
        out += "-";
    } else if lines.last().is_some_and(|line| line.is_empty()) {
        out += "+";
    }
    for line in lines {
        out += ending;
        if !line.is_empty() {
            out += &format!("{indent}  {line}");
        }
    }
    out
}
