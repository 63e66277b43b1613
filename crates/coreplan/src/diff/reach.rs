//! The names whose replies an edit can change, so that the search can leave the others out.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use coreplan_analysis::search::{Purpose, Scope, may_reenter};
use coreplan_coredns::Servers;
use coreplan_coredns::server::{Block, Listener};

use super::cause::data_files;
use super::edits::Edits;
use super::expectations::Expectations;
use super::{NEW, OLD, Sides, declarations};

/// Each block is asked about each edited zone, so the search covers every name once there are more zones than this.
const MAX_ZONES: usize = 64;

pub fn scope(sides: Sides, edits: &Edits, expectations: &Expectations) -> Scope {
    let mut scope = Scope::new(Purpose::Comparison);
    scope.borders.clone_from(&expectations.zones);
    scope.patterns = expectations
        .patterns
        .iter()
        .map(declarations::matcher)
        .collect();
    if let Some(zones) = edited_zones(sides, edits)
        && have_same_surroundings(sides, &zones)
        && (zones.is_empty() || !sides.iter().any(|side| may_lead_to(&side.servers, &zones)))
    {
        scope.zones = zones;
    }
    scope
}

/// The zones of the edited blocks, if they are few and known, and do not hold every name anyway.
fn edited_zones(sides: Sides, edits: &Edits) -> Option<Vec<String>> {
    let mut zones = BTreeSet::new();
    for side in [OLD, NEW] {
        for block in edits.by_block[side]
            .keys()
            .map(|at| &sides[side].servers.blocks[*at])
        {
            if block.written.keys.iter().any(|key| key.unknown.is_some()) {
                return None;
            }
            zones.extend(block.keys.iter().map(|key| key.zone.to_lowercase()));
        }
    }
    let is_narrow = zones.len() <= MAX_ZONES && !zones.contains(".");
    is_narrow.then(|| zones.into_iter().collect())
}

/// Whether all that a block outside `zones` can depend on is the same.
pub fn have_same_surroundings(sides: Sides, zones: &[String]) -> bool {
    let [old, new] = sides.map(|side| &side.servers);
    let [before, after] = [&old.world, &new.world];
    old.release == new.release
        && old.gaps.is_empty()
        && new.gaps.is_empty()
        && sides[OLD].configuration.pod_port == sides[NEW].configuration.pod_port
        && (before.address, &before.service_addresses) == (after.address, &after.service_addresses)
        && (before.closed, &before.image, &before.upstreams)
            == (after.closed, &after.image, &after.upstreams)
        && listeners(old, zones) == listeners(new, zones)
        && files(old) == files(new)
        && data_files(sides[OLD]).collect::<BTreeSet<_>>() == data_files(sides[NEW]).collect()
        && before.cluster == after.cluster
}

/// Each listener, with the views that it tries in turn for each zone but `zones`.
fn listeners<'s>(servers: &'s Servers, zones: &[String]) -> BTreeSet<impl Ord + use<'s>> {
    let describe = |listener: &'s Listener| {
        let others = listener
            .zones
            .iter()
            .filter(|(zone, _)| !zones.contains(zone));
        let views = others.map(|(zone, rivals)| {
            (
                zone,
                Vec::from_iter(rivals.iter().map(|(block, _)| &servers.blocks[*block].view)),
            )
        });
        let bind = listener
            .bind
            .as_ref()
            .map(|bind| (&bind.text, bind.address));
        (
            listener.transport,
            bind,
            listener.port,
            listener.recovers,
            BTreeMap::from_iter(views),
        )
    };
    servers.listeners.iter().map(describe).collect()
}

/// What the plugins found at each path that they opened.
fn files(servers: &Servers) -> BTreeMap<&str, (Option<bool>, Option<&str>)> {
    let sources = servers.sources.iter();
    let texts = HashMap::<_, _>::from_iter(
        sources.map(|(_, source)| (&source.path, &*source.text.content)),
    );
    let plugins = servers.blocks.iter().flat_map(|block| &block.plugins);
    let opened = plugins
        .flat_map(|instance| &instance.stanzas)
        .flat_map(|stanza| &stanza.files);
    opened
        .map(|file| {
            (
                file.path.as_str(),
                (file.exists, texts.get(&file.path).copied()),
            )
        })
        .collect()
}

/// Whether a query for a name outside `zones` may enter the server again under a name inside them.
fn may_lead_to(servers: &Servers, zones: &[String]) -> bool {
    let leads_there = |block: &Block| {
        let reenters = may_reenter(servers, block);
        block.plugins.iter().any(|instance| {
            let plugin = &instance.plugin;
            let looks_up = instance.spec.asks_server
                && zones.iter().any(|zone| plugin.may_look_up(servers, zone));
            // A rule that tests records may point a CNAME anywhere.
            looks_up
                || !plugin.record_tests().is_empty()
                || reenters && !plugin.choices(servers).is_empty()
        })
    };
    servers.blocks.iter().any(leads_there)
}
