//! Expresses a merge as keys of `coredns-custom`, where a platform's own Corefile cannot change.
//!
//! An import can only add lines, at one place. So it tries ways of adding them, and keeps the first that answers every
//! probe as the merged Corefile does.

mod difference;
mod own_block;
mod write;

use std::collections::{BTreeMap, BTreeSet};

use coreplan_analysis::Loaded;
use coreplan_analysis::search::{Probe, probes};
use coreplan_sources::{Error, Located};
use coreplan_syntax::{Shape, Tree, path};

use super::blocks::root_blocks;
use super::line::{Line, lay_out};
use super::overlay::Overlay;
use super::plan::Target;
use super::{changed_files, emit};
use crate::diff::change_of_reply;
use crate::query::Answer;
use difference::{Difference, difference};
use own_block::{own_block, zones_of};

pub(super) use own_block::take_back;

pub(super) struct Keys {
    /// The base's keys and the new ones.
    pub all: BTreeMap<String, String>,
    /// The platform's configuration with those keys.
    pub reached: Loaded,
}

fn refusal(message: impl Into<String>) -> Error {
    Error::new(message)
        .with_help("a Corefile of your own can do it: --emit corefile or configmap")
        .refusal()
}

pub(super) fn express(
    base: &Loaded,
    intended: &Loaded,
    overlays: &[Overlay],
    remove: bool,
) -> Result<Keys, Error> {
    let configuration = &base.configuration;
    let named = configuration
        .platform
        .filter(|_| configuration.alternatives.is_empty());
    let Some((platform, folder)) =
        named.and_then(|platform| Some((platform.spec.name, platform.spec.custom_folder?)))
    else {
        let error = Error::new("keys of `coredns-custom` depend on the platform that reads them");
        return Err(error.with_help("pass --platform with k3s, aks, gardener or doks"));
    };
    let before = configuration
        .custom
        .as_ref()
        .map(emit::data)
        .unwrap_or_default();
    let mut keys = before.clone();
    keys.extend(
        changed_files(base, intended)
            .filter_map(|(file, text)| Some((path::below(folder, file)?.into(), text))),
    );
    keys.extend(
        overlays
            .iter()
            .flat_map(|overlay| overlay.files.clone())
            .filter(|_| !remove),
    );
    let difference = difference(base, intended, platform)?;
    let stem = stem(overlays);
    let all_probes = probes(&[&base.servers, &intended.servers]);
    let mut obstacle = None;
    for way in [Way::AsItIs, Way::Overrides, Way::OwnBlocks] {
        let mut all = keys.clone();
        for (suffix, text) in way
            .texts(&difference, intended, &all_probes)
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
        {
            let key = all.entry(format!("{stem}.{suffix}")).or_default();
            *key = format!("{}\n{}", key.trim_end(), text.replace('\t', "    "))
                .trim_start_matches('\n')
                .into();
        }
        // A key whose blocks have only been made again, in another order, stays as it was.
        for (key, text) in &mut all {
            if let Some(old) = before
                .get(key)
                .filter(|old| *key == format!("{stem}.server") && blocks(old) == blocks(text))
            {
                text.clone_from(old);
            }
        }
        let file = |(key, text): (&String, &String)| {
            (
                path::join(folder, key),
                (configuration.container.prepare)(Located::preset(&format!("the key {key}"), text)),
            )
        };
        let reached = Loaded::new(configuration.with_files(all.iter().map(file)));
        match shortfall(&reached, intended, &difference, &all_probes) {
            None => {
                all.retain(|key, text| !text.trim().is_empty() || before.get(key) == Some(text));
                return Ok(Keys { all, reached });
            }
            found => obstacle = found,
        }
    }
    Err(refusal(format!(
        "no keys of `coredns-custom` do this on {platform}: {}",
        obstacle.unwrap_or_default()
    )))
}

/// The words of each server block, with the blocks in no order.
fn blocks(text: &str) -> BTreeSet<Vec<&str>> {
    let nodes = Tree::parse(&text.into(), Shape::Blocks).nodes;
    nodes
        .into_iter()
        .map(|node| text[node.range].split_whitespace().collect())
        .collect()
}

/// The name of the new keys, which may hold only these characters.
fn stem(overlays: &[Overlay]) -> String {
    let file = overlays.first().map_or("", |first| &first.name);
    let stem = path::file_name(file).split('.').next().unwrap_or_default();
    let stem: String = stem
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "-_".contains(*c))
        .collect();
    if stem.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        stem
    } else {
        "overlay".into()
    }
}

fn line(loaded: &Loaded, target: Target) -> Line {
    Line::new(target.node, loaded.located(target.source), false)
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// The keys that are there may do it already.
    AsItIs,
    Overrides,
    /// The names of `hosts` and the zones of `forward` get server blocks of their own.
    OwnBlocks,
}

impl Way {
    /// The texts of the `.override` key and of the `.server` key.
    fn texts(
        self,
        difference: &Difference,
        intended: &Loaded,
        all_probes: &[Probe],
    ) -> Vec<(&'static str, String)> {
        let mut overrides = Vec::new();
        let mut servers = lay_out(&difference.blocks);
        let root = root_blocks(&intended.servers.blocks).first().copied();
        let mut served = BTreeSet::new();
        for (line, span) in &difference.directives {
            let zones = root
                .filter(|_| self == Self::OwnBlocks)
                .map(|root| zones_of(root, *span))
                .unwrap_or_default();
            let unserved: Vec<String> = zones
                .iter()
                .filter(|zone| served.insert(zone.to_string()))
                .cloned()
                .collect();
            match root.filter(|_| !zones.is_empty()) {
                Some(_) if unserved.is_empty() => {}
                Some(root) => servers += &own_block(intended, root, &unserved, all_probes),
                None => overrides.push(line),
            }
        }
        if self == Self::AsItIs {
            Vec::new()
        } else {
            vec![("override", lay_out(overrides)), ("server", servers)]
        }
    }
}

/// How `reached` fails to do what `intended` does, if it does.
fn shortfall(
    reached: &Loaded,
    intended: &Loaded,
    difference: &Difference,
    all_probes: &[Probe],
) -> Option<String> {
    if let Err(error) = reached.require_start("CoreDNS would not start") {
        return Some(error.message().into());
    }
    // What changes no answer, such as `log`, shows only by being there.
    let directives = reached
        .servers
        .blocks
        .iter()
        .flat_map(|block| &block.written.directives);
    let present: Vec<Target> = directives
        .filter_map(|directive| Target::at(reached, directive.name().span))
        .collect();
    let given = difference
        .directives
        .iter()
        .map(|(line, _)| line)
        .chain(difference.blocks.iter().flat_map(Line::children));
    if let Some(absent) = given
        .filter(|line| line.name() != "import")
        .find(|line| !present.iter().any(|target| line.stands_as(target.node)))
    {
        return Some(format!("nothing imports `{}`", absent.words.join(" ")));
    }
    let differs = |probe: &&Probe| {
        change_of_reply(&probe.ask(&intended.servers), &probe.ask(&reached.servers)).is_some()
    };
    let probe = all_probes.iter().find(differs)?;
    let [ours, meant] = [reached, intended]
        .map(|loaded| Answer::new(loaded, &probe.query(), probe.ask(&loaded.servers)));
    let [got, wanted] = [&ours, &meant].map(|answer| {
        [
            vec![answer.headline().1],
            answer.answer.iter().map(ToString::to_string).collect(),
        ]
        .concat()
        .join("; ")
    });
    Some(format!(
        "{} {} would give \"{got}\", where the overlay means \"{wanted}\"",
        ours.name, ours.record_type
    ))
}
