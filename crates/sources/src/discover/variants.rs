//! The configurations that one template gives with several sets of values. Equal ones are kept once.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Discovery, Unreadable};
use crate::configuration::{Carrier, Configuration, Origin};
use crate::container::Content;
use crate::record::Feed;
use crate::rendering::fingerprint;
use crate::text::Located;

/// How many sets of values a name lists.
const MOST_LABELS: usize = 3;

/// What is deployed with one set of values.
pub(super) struct Variant {
    pub labels: Vec<Label>,
    pub found: Discovery,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Label {
    /// The file of values or the host. It is empty for the defaults.
    pub name: String,
    /// What else tells it from others of that name, such as its playbook. It is never shown.
    pub route: String,
}

/// Joins the variants that are equal. If several are left, their names tell their values.
pub(super) fn merged(variants: Vec<Variant>) -> Discovery {
    let mut kept: Vec<Variant> = Vec::new();
    let mut positions: HashMap<Vec<u64>, usize> = HashMap::new();
    for variant in variants {
        let unread = variant
            .found
            .unread
            .iter()
            .map(|unread| match &unread.cause {
                Unreadable::Gap(gap) => {
                    fingerprint(Vec::from_iter(gap.feeds.iter().map(|feed| &feed.content)))
                }
                Unreadable::Invalid(fault) => fingerprint(&fault.message),
            });
        let key: Vec<u64> = variant
            .found
            .configurations
            .iter()
            .map(essence)
            .chain(unread)
            .collect();
        let Some(equal) = positions.get(&key).map(|at| &mut kept[*at]) else {
            positions.insert(key, kept.len());
            kept.push(variant);
            continue;
        };
        equal.labels.extend(variant.labels);
        for (ours, theirs) in equal
            .found
            .configurations
            .iter_mut()
            .zip(variant.found.configurations)
        {
            ours.record.files.extend(theirs.record.files);
        }
    }
    let differ = kept
        .iter()
        .filter(|variant| !variant.found.configurations.is_empty())
        .count()
        > 1;
    let mut all = Discovery::default();
    for Variant {
        mut labels,
        mut found,
    } in kept
    {
        labels.sort();
        let mut names: Vec<&str> = labels.iter().map(|label| label.name.as_str()).collect();
        names.dedup();
        let mut counts: HashMap<String, usize> = HashMap::new();
        for configuration in &mut found.configurations {
            let map = configuration
                .config_map
                .as_ref()
                .map_or("", |map| map.name());
            let subject = format!("{}:{map}", configuration.name);
            let number = counts
                .entry(subject.clone())
                .and_modify(|count| *count += 1)
                .or_default();
            configuration.origin = Arc::new(Origin {
                deployments: labels
                    .iter()
                    .map(|Label { name, route }| format!("{subject}:{number}:{route}:{name}"))
                    .collect(),
                ..Origin::clone(&configuration.origin)
            });
            if differ && !names[0].is_empty() {
                configuration.name = format!("{}:{}", configuration.name, listed(&names));
            }
        }
        all.append(found);
    }
    all
}

fn listed(labels: &[&str]) -> String {
    if labels.len() <= MOST_LABELS {
        return labels.join("+");
    }
    format!("{}+{}-more", labels[0], labels.len() - 1)
}

/// A fingerprint of all that decides how a configuration behaves.
fn essence(configuration: &Configuration) -> u64 {
    let with_bases = |text: &Located| {
        let bases: Vec<&str> = text
            .text()
            .holes
            .iter()
            .map(|hole| hole.need.basis())
            .collect();
        fingerprint((text.content(), bases))
    };
    let mut texts: Vec<u64> = configuration
        .release
        .stated
        .iter()
        .map(with_bases)
        .collect();
    for mount in &configuration.container.mounts {
        match &mount.content {
            Content::File(text) => texts.push(with_bases(text)),
            Content::Keys(keys) => texts.extend(keys.values().map(with_bases)),
            _ => {}
        }
    }
    let record = &configuration.record;
    let mut nodes = Vec::from_iter(
        [
            &configuration.config_map,
            &configuration.custom,
            &configuration.values,
        ]
        .into_iter()
        .flatten(),
    );
    // Beyond its values and its version, an add-on only says which cluster it is for.
    if configuration.carrier != Carrier::Eks {
        nodes.extend(record.documents.iter().map(|(document, _)| document));
    }
    if let Some(workload) = &configuration.workload {
        nodes.push(&workload.object);
        nodes.extend(
            configuration
                .objects
                .iter()
                .filter(|object| object.kind() == "Service"),
        );
    }
    let nodes: Vec<String> = nodes
        .into_iter()
        .map(|node| Feed::node(node).content)
        .collect();
    let feeds: Vec<&str> = record
        .gaps
        .iter()
        .flat_map(|gap| &gap.feeds)
        .map(|feed| feed.content.as_str())
        .collect();
    let release = configuration.release.release.to_string();
    fingerprint((&configuration.name, release, texts, nodes, feeds))
}
