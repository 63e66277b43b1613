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
use super::layers::{self, Layered, Owner, changed_files};
use super::line::{Line, lay_out};
use super::overlay::Overlay;
use super::plan::Target;
use super::{emit, undo};
use crate::diff::change_of_reply;
use crate::query::Answer;
use difference::{Difference, difference};
use own_block::{StandIns, own_block, zones_of};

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

/// What the platform's Corefile would be with the overlays merged into it.
pub(super) fn add(base: &Loaded, overlays: &[Overlay]) -> Result<Layered, Error> {
    let Some(stand_ins) = StandIns::find(base, overlays) else {
        return layers::add(base, overlays);
    };
    let earlier = layers::add(&stand_ins.without, &[stand_ins.lines(base)])?;
    layers::add(&earlier.result, overlays)
}

/// What the configuration would be with the overlays taken out of its keys.
pub(super) fn take_out(base: &Loaded, overlays: &[Overlay]) -> Result<Layered, Error> {
    undo::require_nothing_lost(overlays)?;
    let mut undone;
    if let Some(stand_ins) = StandIns::find(base, overlays) {
        undone = layers::take_out(&stand_ins.without, overlays, Owner::Platform)?;
        undone.result = layers::add(&undone.result, &[stand_ins.other_lines(base)])?.result;
    } else {
        undone = layers::take_out(base, overlays, Owner::Platform)?;
    }
    undo::require_backends(base, &undone.result)?;
    Ok(undone)
}

/// The overlays' keys that are not Corefile text.
pub(super) fn files_of(overlays: &[Overlay]) -> Vec<(String, String)> {
    overlays
        .iter()
        .flat_map(|overlay| overlay.files.clone())
        .collect()
}

/// The keys that make the platform's configuration answer as `intended` does, with `files` among them.
pub(super) fn express(
    base: &Loaded,
    intended: &Loaded,
    overlays: &[Overlay],
    files: Vec<(String, String)>,
) -> Result<Keys, Error> {
    let configuration = &base.configuration;
    let platform = if configuration.alternatives.is_empty() {
        configuration.platform
    } else {
        None
    };
    let Some((platform, folder)) =
        platform.and_then(|platform| Some((platform.spec.name, platform.spec.custom_folder?)))
    else {
        let error = Error::new("keys of `coredns-custom` depend on the platform that reads them");
        return Err(error.with_help("pass --platform with k3s, aks, gardener, doks, lke or ovh"));
    };
    let inner_suffix = configuration
        .platform
        .map_or("override", |platform| platform.spec.inner_suffix);
    let before = configuration
        .custom
        .as_ref()
        .map(emit::data)
        .unwrap_or_default();
    let mut keys = before.clone();
    keys.extend(
        changed_files(base, intended)
            .into_iter()
            .filter_map(|(file, text)| Some((path::below(folder, file)?.into(), text))),
    );
    keys.extend(files);
    let difference = difference(base, intended, platform)?;
    let stem = stem(overlays);
    let all_probes = probes(&[&base.servers, &intended.servers]);
    let mut obstacle = None;
    for way in [Way::AsItIs, Way::Overrides, Way::OwnBlocks] {
        let mut all = keys.clone();
        for (suffix, text) in way
            .texts(inner_suffix, &difference, intended, &all_probes)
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
    Line::of_base(target.node, loaded.located(target.source))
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
    /// The texts of the key inside the main block, such as `.override`, and of the `.server` key.
    fn texts(
        self,
        inner_suffix: &'static str,
        difference: &Difference,
        intended: &Loaded,
        all_probes: &[Probe],
    ) -> Vec<(&'static str, String)> {
        if self == Self::AsItIs {
            return Vec::new();
        }
        let mut overrides = Vec::new();
        let mut servers = lay_out(&difference.blocks);
        let root = root_blocks(&intended.servers.blocks).first().copied();
        let mut served = BTreeSet::new();
        for (line, span) in &difference.directives {
            let zones = match root {
                Some(root) if self == Self::OwnBlocks => zones_of(root, *span),
                _ => Vec::new(),
            };
            if zones.is_empty() {
                overrides.push(line);
                continue;
            }
            let unserved: Vec<String> = zones
                .into_iter()
                .filter(|zone| served.insert(zone.clone()))
                .collect();
            if let Some(root) = root
                && !unserved.is_empty()
            {
                servers += &own_block(intended, root, &unserved, all_probes);
            }
        }

        vec![(inner_suffix, lay_out(overrides)), ("server", servers)]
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
