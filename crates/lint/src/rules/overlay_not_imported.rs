use std::collections::{BTreeSet, HashSet};

use coreplan_analysis::Loaded;
use coreplan_coredns::suggest::one_of;
use coreplan_sources::{Located, Node};
use coreplan_syntax::path;

use super::reading::{deployed, has_gaps, stanzas};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "overlay-not-imported",
    severity: Severity::Warning,
    summary: "A key of `coredns-custom` that CoreDNS never reads.",
    explanation: "A key counts only if an `import` of the Corefile matches its name, or a plugin names it as a file. \
        Any other is ignored without a line in the log. So is the whole ConfigMap, in a namespace other than CoreDNS's \
        own.",
    cure: "End the key in `.server` for whole blocks, or in `.override` for lines inside the main block.",
    example: r#"
=== {"platform": "k3s"}
--- custom.yaml
kind: ConfigMap
metadata: {name: coredns-custom}
data:
  corp.conf: | # fires
    corp.internal:53 {
        forward . 10.0.0.53
    }
"#,
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let Some(custom) = &loaded.configuration.custom else {
        return Vec::new();
    };
    if has_gaps(loaded) {
        return Vec::new();
    }
    if let Some(problem) = elsewhere(loaded, custom) {
        return vec![problem];
    }
    let keys = custom.get("data").map_or(&[][..], Node::entries);
    let files = stanzas(loaded)
        .flat_map(|(_, stanza)| &stanza.files)
        .map(|file| path::file_name(&file.path));
    let mut named: HashSet<&str> = files.collect();
    let sources = || loaded.servers.sources.iter();
    named.extend(sources().map(|(_, source)| path::file_name(&source.path)));
    // A volume's `items` can give a key another name, so what was read is also known by its place.
    let start = |text: &Located| {
        (
            text.first_line().file().to_string(),
            text.first_line().range.start,
        )
    };
    let read: HashSet<_> = sources().map(|(id, _)| start(loaded.located(id))).collect();
    let is_read = |value: &Node| {
        value
            .located()
            .is_none_or(|text| read.contains(&start(&text)))
    };
    // A file that only an unread key names is not the cause.
    let unread = keys
        .iter()
        .filter(|(_, value)| !is_read(value))
        .filter_map(|(_, value)| value.as_str());
    named.extend(
        unread
            .flat_map(str::split_whitespace)
            .filter(|word| word.contains('/'))
            .map(path::file_name),
    );
    let problem = |(key, value): &(Node, Node)| {
        let name = key
            .as_str()
            .filter(|name| deployed::is_plain(name) && !named.contains(name))?;
        let has_words = value
            .as_str()?
            .lines()
            .map(str::trim)
            .any(|line| !line.is_empty() && !line.starts_with('#'));
        if !has_words || is_read(value) {
            return None;
        }
        let message =
            format!("nothing in the Corefile reads the key `{name}`, so it has no effect");
        Some(Problem::new(key, message).help(how_to_import(loaded, name)))
    };
    keys.iter().filter_map(problem).collect()
}

/// A pod can mount only the ConfigMaps of its own namespace.
fn elsewhere(loaded: &Loaded, custom: &Node) -> Option<Problem> {
    let configuration = &loaded.configuration;
    let own = match configuration
        .workload
        .as_ref()
        .map(|workload| &workload.object)
        .or(configuration.config_map.as_ref())
    {
        Some(object) => object.namespace()?,
        None => "kube-system",
    };
    let written = custom.at("metadata.namespace")?;
    let name = written.as_str().filter(|namespace| {
        *namespace != own
            && !namespace.is_empty()
            && [*namespace, own].into_iter().all(deployed::is_plain)
    })?;
    let message = format!("CoreDNS runs in `{own}`, so it never reads a ConfigMap in `{name}`");
    Some(Problem::new(written, message).help(format!("write `namespace: {own}`")))
}

fn how_to_import(loaded: &Loaded, key: &str) -> String {
    let targets = loaded
        .servers
        .imports
        .iter()
        .filter(|import| !import.is_snippet && import.via.is_none());
    let endings: BTreeSet<_> = targets
        .filter_map(|import| path::file_name(&import.target).strip_prefix('*'))
        .collect();
    if endings.iter().any(|ending| key.ends_with(ending)) {
        "mount the ConfigMap, with this key, in the folder that the Corefile imports from".into()
    } else if endings.is_empty() {
        "add an `import` for it to the Corefile, which has none".into()
    } else {
        format!(
            "this Corefile imports only keys that end in {}",
            one_of(endings)
        )
    }
}
