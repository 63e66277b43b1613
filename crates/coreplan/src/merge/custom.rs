//! Expresses a merge as keys of `coredns-custom`, where a platform's own Corefile cannot change.
//!
//! An import can only add lines, at one place. So it tries ways of adding them, and keeps the first that answers every
//! probe as the merged Corefile does.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use coreplan_carriers::located::Lowered;
use coreplan_carriers::{Error, Located};
use coreplan_coredns::dns::name;
use coreplan_coredns::plugin::Role;
use coreplan_coredns::plugins::forward::Forward;
use coreplan_coredns::plugins::hosts::Hosts;
use coreplan_coredns::server::{Act, Block};
use coreplan_syntax::edit::{indentation, line_ending};
use coreplan_syntax::{Edit, SourceId, Span, path};

use super::blocks::root_blocks;
use super::directives::is_repeatable;
use super::overlay::{Line, Overlay, lay_out};
use super::plan::Target;
use super::{changed_files, emit};
use crate::Answer;
use crate::change::line_edits;
use crate::loaded::Loaded;
use crate::search::{Probe, probes};

pub(super) struct Keys {
    /// The base's keys and the new ones.
    pub all: BTreeMap<String, String>,
    /// The platform's configuration with those keys.
    pub reached: Loaded,
}

/// What the merge did to the platform's own text.
#[derive(Default)]
struct Difference {
    /// New or changed in the root block.
    directives: Vec<(Line, Span)>,
    blocks: Vec<Line>,
}

fn refusal(message: impl Into<String>) -> Error {
    Error::new(message).with_help("a Corefile of your own can do it: --emit corefile or configmap").refusal()
}

pub(super) fn express(base: &Loaded, intended: &Loaded, overlays: &[Overlay], remove: bool) -> Result<Keys, Error> {
    let configuration = &base.configuration;
    let named = configuration.platform.filter(|_| configuration.alternatives.is_empty());
    let Some((platform, folder)) = named.and_then(|it| Some((it.spec.name, it.spec.custom_folder?))) else {
        let error = Error::new("keys of `coredns-custom` depend on the platform that reads them");
        return Err(error.with_help("pass --platform with k3s, aks, gardener or doks"));
    };
    let mut keys = configuration.custom.as_ref().map(emit::data).unwrap_or_default();
    keys.extend(
        changed_files(base, intended).filter_map(|(file, text)| Some((path::below(folder, file)?.into(), text))),
    );
    keys.extend(overlays.iter().flat_map(|overlay| overlay.files.clone()).filter(|_| !remove));
    let difference = difference(base, intended, platform)?;
    let stem = stem(overlays.first().map_or("", |first| &first.name));
    let all_probes = probes(&[&base.servers, &intended.servers]);
    let mut obstacle = None;
    for way in [Way::AsItIs, Way::Overrides, Way::OwnBlocks] {
        let mut all = keys.clone();
        for (suffix, text) in
            way.texts(&difference, intended, &all_probes).into_iter().filter(|(_, text)| !text.is_empty())
        {
            let key = all.entry(format!("{stem}.{suffix}")).or_default();
            *key = format!("{}\n{}", key.trim_end(), text.replace('\t', "    ")).trim_start_matches('\n').into();
        }
        let file = |(key, text): (&String, &String)| {
            (
                path::join(folder, key),
                (configuration.container.prepare)(Located::preset(&format!("the key {key}"), text)),
            )
        };
        let reached = Loaded::new(configuration.with_files(all.iter().map(file)));
        match shortfall(&reached, intended, &difference, &all_probes) {
            None => return Ok(Keys { all, reached }),
            found => obstacle = found,
        }
    }
    Err(refusal(format!("no keys of `coredns-custom` do this on {platform}: {}", obstacle.unwrap_or_default())))
}

/// A key's name may hold only these characters.
fn stem(file: &str) -> String {
    let stem = path::file_name(file).split('.').next().unwrap_or_default();
    let stem: String = stem.chars().filter(|c| c.is_ascii_alphanumeric() || "-_".contains(*c)).collect();
    if stem.starts_with(|c: char| c.is_ascii_alphanumeric()) { stem } else { "overlay".into() }
}

fn line(loaded: &Loaded, target: Target) -> Line {
    Line::new(target.node, loaded.located(target.source), false)
}

fn difference(base: &Loaded, intended: &Loaded, platform: &str) -> Result<Difference, Error> {
    let tops = |loaded| -> Vec<Target> {
        let tree = Loaded::tree(loaded, SourceId::ROOT);
        tree.nodes.iter().map(|node| Target { source: SourceId::ROOT, tree, node }).collect()
    };
    let (old, new) = (tops(base), tops(intended));
    let root = root_blocks(&intended.servers.blocks).first().map(|block| block.head());
    let mut difference = Difference::default();
    let fixed = |words: &[&str]| {
        refusal(format!("`coredns-custom` cannot change or remove {platform}'s own `{}`", words.join(" ")))
    };
    for was in &old {
        let now = new.iter().find(|now| now.words() == was.words()).ok_or_else(|| fixed(&was.words()))?;
        let is_root = root.is_some_and(|root| now.span().contains(root));
        let stands_in =
            |target: Target, parent: &Target| parent.children().any(|it| line(intended, target).stands_as(it.node));
        let changed: Vec<Target> = now.children().filter(|child| !stands_in(*child, was)).collect();
        // A repeatable directive may still be outdone by one that is imported ahead of it.
        let is_outdone =
            |name: &str| (is_repeatable(name) || name == "hosts") && changed.iter().any(|it| it.node.name() == name);
        let is_kept = |child: &Target| now.children().any(|it| line(base, *child).stands_as(it.node));
        if let Some(lost) = was.children().find(|child| !is_kept(child) && !is_outdone(child.node.name())) {
            return Err(fixed(&lost.words()));
        }
        if !is_root && !changed.is_empty() {
            return Err(fixed(&was.words()));
        }
        difference.directives.extend(changed.into_iter().map(|child| (line(intended, child), child.span())));
    }
    let added = new.iter().filter(|now| old.iter().all(|was| was.words() != now.words()));
    difference.blocks.extend(added.map(|block| line(intended, *block)));
    Ok(difference)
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
    fn texts(self, difference: &Difference, intended: &Loaded, all_probes: &[Probe]) -> Vec<(&'static str, String)> {
        let (mut overrides, mut servers) = (Vec::new(), lay_out(&difference.blocks));
        let (root, mut served) = (root_blocks(&intended.servers.blocks).first().copied(), BTreeSet::new());
        for (line, span) in &difference.directives {
            let zones = root.filter(|_| self == Self::OwnBlocks).map(|root| zones_of(root, *span)).unwrap_or_default();
            let unserved: Vec<String> = zones.iter().filter(|zone| served.insert(zone.to_string())).cloned().collect();
            match root.filter(|_| !zones.is_empty()) {
                Some(_) if unserved.is_empty() => {}
                Some(root) => servers += &own_block(intended, root, &unserved, all_probes),
                None => overrides.push(line),
            }
        }
        if self == Self::AsItIs { Vec::new() } else { vec![("override", lay_out(overrides)), ("server", servers)] }
    }
}

/// The zones that hold all that the `forward` or the inline hosts entries at `span` answer for.
fn zones_of(root: &Block, span: Span) -> Vec<String> {
    let routes = root.plugin::<Forward>().into_iter().flat_map(|forward| &forward.routes);
    let forwarded =
        routes.filter(|route| span.contains(route.span) && route.from != ".").map(|route| route.from.clone());
    let hosts = root.plugin::<Hosts>().filter(|hosts| span.contains(hosts.span));
    let entries = || hosts.into_iter().flat_map(|hosts| &hosts.inline.entries);
    let names = entries().map(|entry| entry.name.trim_start_matches("*.").to_string());
    let addresses =
        entries().filter(|_| hosts.is_some_and(|hosts| !hosts.no_reverse)).filter_map(|it| it.address.clone().ok());
    forwarded.chain(names).chain(addresses.map(name::reverse)).collect()
}

/// A block for `zones`, with those of the root block's directives that such queries meet.
fn own_block(intended: &Loaded, root: &Block, zones: &[String], all_probes: &[Probe]) -> String {
    let wanted: HashSet<&str> = zones.iter().map(String::as_str).collect();
    let inside =
        all_probes.iter().filter(|probe| name::ancestors(&name::key(&probe.name)).any(|it| wanted.contains(it)));
    let steps = inside.flat_map(|probe| probe.ask(&intended.servers).trace).filter(|step| step.depth == 0);
    let acts: BTreeSet<(Span, bool)> = steps.filter_map(|step| Some((step.span?, step.act == Act::Passed))).collect();
    let mut lines = Vec::new();
    for directive in &root.written.directives {
        let found = Target::at(intended, directive.name().span).zip(root.instance(&directive.name().text));
        let Some((target, instance)) = found else { continue };
        let is_needed = match instance.plugin.role() {
            Role::Setting => instance.spec.name == "bind",
            Role::Observer => instance.spec.name != "loop",
            Role::Filter => {
                !is_repeatable(instance.spec.name) || acts.iter().any(|(at, _)| target.span().contains(*at))
            }
            Role::Backend => acts.iter().any(|(at, passed)| !passed && target.span().contains(*at)),
        };
        lines.extend(is_needed.then(|| line(intended, target)));
    }
    let port = root.keys.iter().find(|key| key.zone == ".").map_or(53, |key| key.port);
    let keys: String = zones.iter().map(|zone| format!("{}:{port} ", zone.trim_end_matches('.'))).collect();
    let body: String = lay_out(&lines).lines().map(|line| format!("\t{line}\n")).collect();
    format!("{keys}{{\n{body}}}\n")
}

/// How `reached` fails to do what `intended` does, if it does.
fn shortfall(reached: &Loaded, intended: &Loaded, difference: &Difference, all_probes: &[Probe]) -> Option<String> {
    if let Err(error) = reached.require_start("CoreDNS would not start") {
        return Some(error.message().into());
    }
    // What changes no answer, such as `log`, shows only by being there.
    let directives = reached.servers.blocks.iter().flat_map(|block| &block.written.directives);
    let present: Vec<Target> = directives.filter_map(|directive| Target::at(reached, directive.name().span)).collect();
    let given =
        difference.directives.iter().map(|(line, _)| line).chain(difference.blocks.iter().flat_map(Line::children));
    if let Some(absent) =
        given.filter(|line| line.name() != "import").find(|line| !present.iter().any(|it| line.stands_as(it.node)))
    {
        return Some(format!("nothing imports `{}`", absent.words.join(" ")));
    }
    all_probes.iter().find_map(|probe| {
        let [ours, meant] = [reached, intended].map(|it| Answer::new(it, &probe.query(), probe.ask(&it.servers)));
        let essence = |it: &Answer| {
            let records: BTreeSet<String> = it.answer.iter().chain(&it.unverified).cloned().collect();
            (it.outcome, it.rcode.clone(), records, it.forwarded.clone())
        };
        let (name, kind, got, wanted) = (&ours.name, &ours.record_type, ours.headline().1, meant.headline().1);
        (essence(&ours) != essence(&meant))
            .then(|| format!("{name} {kind} would give \"{got}\", where the overlay means \"{wanted}\""))
    })
}

impl Keys {
    /// The edits that give the base's own `coredns-custom` these keys.
    pub fn edits(&self, base: &Loaded) -> Result<Lowered, Error> {
        let data = base.configuration.custom.as_ref().and_then(|map| map.get("data"));
        let Some((data, (first, _))) = data.and_then(|data| Some((data, data.entries().first()?))) else {
            let error = Error::at(&base.configuration.home, "this ConfigMap has no keys to add to");
            return Err(error.with_help("pass --emit coredns-custom").refusal());
        };
        let content = first.source.content();
        let (indent, ending) = (indentation(content, first.range.start), line_ending(content));
        let folder = base.configuration.platform.and_then(|platform| platform.spec.custom_folder).unwrap_or_default();
        let (before, mut edits) =
            (base.configuration.custom.as_ref().map(emit::data).unwrap_or_default(), Lowered::new());
        for (key, text) in self.all.iter().filter(|(key, text)| before.get(*key) != Some(text)) {
            if let Some(old) = base.configuration.container.located(&path::join(folder, key)) {
                edits.extend(line_edits(old.content(), text).into_iter().map(|edit| (old.clone(), edit)));
                continue;
            }
            let entry = match content[data.range.start..].starts_with('{') {
                true => format!("{}: {}, ", serde_json::json!(key), serde_json::json!(text)),
                false => format!("{}{ending}{indent}", emit::entry(key, text, indent, ending)),
            };
            edits.push((first.source.clone(), Edit::insert(first.range.start, entry)));
        }
        Ok(edits)
    }
}
