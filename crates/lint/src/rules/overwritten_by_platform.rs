use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_coredns::world::hosts_lines;
use coreplan_sources::{Carrier, Node};
use coreplan_syntax::{SourceId, Span};

use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "overwritten-by-platform",
    severity: Severity::Note,
    summary: "An edit to a Corefile that the platform writes again.",
    explanation: "Most platforms put their own Corefile back, at a restart, an upgrade or within minutes. The note \
        stands at the first line that is not the platform's. It is a warning if the ConfigMap has the label \
        `addonmanager.kubernetes.io/mode: Reconcile`, with which the add-on manager undoes every edit.",
    cure: "Make the change where the platform reads it, such as `coredns-custom`.",
    example: r#"
=== {"platform": "k3s"}
--- coredns.yaml
kind: ConfigMap
metadata: {name: coredns}
data:
  Corefile: |
    .:53 {
        kubernetes cluster.local in-addr.arpa ip6.arpa
        forward . 10.0.0.53 # fires
    }
"#,
    check: Check::Always(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    reconciled(loaded)
        .or_else(|| edited(loaded))
        .into_iter()
        .collect()
}

fn edited(loaded: &Loaded) -> Option<Problem> {
    let configuration = &loaded.configuration;
    if configuration.carrier != Carrier::ConfigMap {
        return None;
    }
    let spec = configuration.platform?.spec;
    let way = spec.lasting_way?;
    let map = configuration.config_map.as_ref()?;
    let is_elsewhere = map
        .namespace()
        .is_some_and(|namespace| namespace != spec.namespace);
    if ![spec.config_map, "coredns"].contains(&map.name()) || is_elsewhere {
        return None;
    }
    let lines = |text| {
        hosts_lines(text)
            .map(|(range, words)| (range, words.filter(|word| *word != "{").collect::<Vec<_>>()))
    };
    let stock: HashSet<_> = spec
        .corefiles
        .iter()
        .flat_map(|corefile| lines(&corefile.text))
        .map(|(_, words)| words)
        .collect();
    // The cluster's domain is the platform's to fill in.
    let is_edit = |words: &Vec<&str>| {
        words.first().is_some_and(|word| *word != "kubernetes") && !stock.contains(words)
    };
    let (range, _) =
        lines(loaded.located(SourceId::ROOT).content()).find(|(_, words)| is_edit(words))?;
    let message = format!(
        "{} writes this ConfigMap again, and edits such as this line are then lost",
        spec.name
    );
    let problem = Problem::new(Span::new(SourceId::ROOT, range), message).help(way);
    Some(match reconcile_label(map) {
        Some(label) => problem
            .label(label, "the add-on manager puts it back within minutes")
            .severity(Severity::Warning),
        None => problem,
    })
}

/// The label by which the add-on manager claims an object, and undoes all changes to it.
fn reconcile_label(map: &Node) -> Option<&Node> {
    let mode = map
        .at("metadata.labels")?
        .get("addonmanager.kubernetes.io/mode");
    mode.filter(|mode| mode.as_str() == Some("Reconcile"))
}

/// A ConfigMap of the add-on manager that holds something of the user's.
fn reconciled(loaded: &Loaded) -> Option<Problem> {
    let configuration = &loaded.configuration;
    if let Some(label) = configuration.custom.as_ref().and_then(reconcile_label) {
        let message = "with this label the add-on manager resets or deletes the ConfigMap, so its keys do not last";
        return Some(
            Problem::new(label, message)
                .severity(Severity::Warning)
                .help("write `EnsureExists`, or remove the label"),
        );
    }
    // In a dump, an annotation holds the object as the add-on manager last applied it.
    let map = configuration.config_map.as_ref()?;
    let label = reconcile_label(map)?;
    let applied = map
        .at("metadata.annotations")?
        .get("kubectl.kubernetes.io/last-applied-configuration")?;
    let applied: serde_json::Value = serde_json::from_str(applied.as_str()?).ok()?;
    let words = |text| hosts_lines(text).map(|(range, words)| (range, words.collect::<Vec<_>>()));
    let original: HashSet<_> = words(applied["data"]["Corefile"].as_str()?)
        .map(|(_, line)| line)
        .collect();
    let mut lines = words(loaded.located(SourceId::ROOT).content());
    let (range, _) = lines.find(|(_, line)| !line.is_empty() && !original.contains(line))?;
    let message =
        "the add-on manager did not write this line, and takes it out again within minutes";
    let problem = Problem::new(Span::new(SourceId::ROOT, range), message)
        .label(label, "this makes it the add-on manager's");
    Some(
        problem
            .severity(Severity::Warning)
            .help("make the change in the add-on's own manifest, or where your platform reads it"),
    )
}
