//! Edits that a server which is told to reload will not take up.

pub mod delivery;

use std::collections::HashMap;

use coreplan_analysis::{Loaded, Location};
use coreplan_coredns::dns::{RData, name};
use coreplan_coredns::plugins::auto::Auto;
use coreplan_coredns::plugins::file::{File, Placed};
use coreplan_coredns::server::{Block, Instance};
use coreplan_coredns::setup::{Stanza, Value};
use coreplan_sources::{Carrier, Node};
use coreplan_syntax::{SourceId, Span, path};

use super::cause::data_sources;
use super::edits::Edits;
use super::{Cause, ChangeClass, Diff, Difference, NEW, OLD, Sides};

/// `diff` holds the changes of answer that were found between the two sides.
pub fn find(sides: Sides, diff: &Diff) -> Vec<Difference> {
    if diff.changes.is_empty() && diff.settings.is_empty() || restarts(sides) {
        return Vec::new();
    }
    let new = sides[NEW];
    let has_reload = sides[OLD]
        .servers
        .blocks
        .iter()
        .any(|block| block.instance("reload").is_some());
    if let Some(edit) = Edits::new(sides).all.first() {
        // A new Corefile comes with a reload or a restart, either of which reads every file again.
        let file = &sides[edit.side].servers.sources[edit.span.source].path;
        let frozen = sub_path(new, file).filter(|_| has_reload);
        return Vec::from_iter(
            frozen.map(|mount| frozen_mount(sides[edit.side].location(edit.span), mount)),
        );
    }
    let mut found = Vec::new();
    for source in changed_data(sides) {
        let file = &new.servers.sources[source].path;
        if let Some(mount) = sub_path(new, file).filter(|_| is_watched(new, file)) {
            found.push(frozen_mount(
                Location::new(new.located(source).first_line()),
                mount,
            ));
        }
    }
    if found.is_empty() {
        found.extend(same_serials(sides, diff));
    }
    found
}

/// Whether the change replaces the pods, which then read everything afresh.
pub fn restarts(sides: Sides) -> bool {
    let [old, new] = sides.map(|side| &side.configuration);
    // The chart puts a checksum of the Corefile on its pods.
    if new.carrier == Carrier::Helm || old.release.release != new.release.release {
        return true;
    }
    let is_hashed = |map: &Node| {
        new.origin
            .generated
            .iter()
            .any(|generated| generated.is_hashed && generated.name == map.name())
    };
    match (&old.workload, &new.workload) {
        (Some(before), Some(after)) => {
            let maps = after.config_maps(&new.objects);
            before.pod.to_json() != after.pod.to_json()
                || after.is_rolled_by_annotation()
                || maps.iter().filter_map(|(_, map)| *map).any(is_hashed)
        }
        _ => new.config_map.iter().any(is_hashed),
    }
}

/// The `subPath` by which the container gets `file`, if it has one.
fn sub_path<'a>(loaded: &'a Loaded, file: &str) -> Option<&'a Node> {
    let mounts = loaded
        .configuration
        .workload
        .as_ref()?
        .container
        .items_at("volumeMounts")
        .iter();
    let covering = mounts
        .filter_map(|mount| Some((path::below(mount.str_at("mountPath")?, file)?.len(), mount)));
    covering.min_by_key(|(depth, _)| *depth)?.1.get("subPath")
}

fn frozen_mount(edited: Location, sub_path: &Node) -> Difference {
    let text = format!(
        "the kubelet never updates the `subPath` mount at {}",
        Location::new(sub_path.place())
    );
    let cause =
        Cause::new(text, edited).note("restart the pods, or mount the ConfigMap as a folder");
    Difference::without_witness(
        ChangeClass::Unapplied,
        "the running pods keep the old file",
        cause,
    )
}

/// The hosts and zone files of the new side whose words differ from those of the old.
fn changed_data(sides: Sides) -> Vec<SourceId> {
    let old: HashMap<&str, &str> = sides[OLD]
        .servers
        .sources
        .iter()
        .map(|(_, source)| (source.path.as_str(), &*source.text.content))
        .collect();
    let differs = |id: &SourceId| {
        let source = &sides[NEW].servers.sources[*id];
        old.get(source.path.as_str()).is_some_and(|text| {
            text.split_whitespace()
                .ne(source.text.content.split_whitespace())
        })
    };
    data_sources(sides[NEW]).filter(differs).collect()
}

/// Whether a plugin reads `file` again while it runs.
fn is_watched(loaded: &Loaded, file: &str) -> bool {
    loaded
        .servers
        .blocks
        .iter()
        .flat_map(|block| &block.plugins)
        .any(|instance| {
            let mut readers = instance
                .stanzas
                .iter()
                .filter(|stanza| stanza.files.iter().any(|used| used.path == file));
            readers.any(|stanza| reloads(instance, stanza))
        })
}

fn reloads(instance: &Instance, stanza: &Stanza) -> bool {
    let interval = stanza
        .option("reload")
        .and_then(|option| option.args.first()?.duration());
    let can_reload = instance
        .spec
        .options
        .iter()
        .any(|option| option.name == "reload");
    can_reload && interval != Some(0) && stanza.option("no_reload").is_none()
}

/// The SOA record of each zone that is reloaded when its serial changes, by its block and its name.
fn watched_zones(loaded: &Loaded) -> Vec<((usize, &str), &Placed)> {
    let mut found = Vec::new();
    for block in &loaded.servers.blocks {
        let of_file = block.plugin::<File>().map(|file| &file.0);
        let of_auto = block.plugin::<Auto>().map(|auto| &auto.zone_set);
        for (origin, zone) in of_file
            .into_iter()
            .chain(of_auto)
            .flat_map(|set| &set.zones)
        {
            if let Some(records) = zone
                .records()
                .filter(|_| waits_for_serial(block, zone.span))
            {
                found.push(((block.index, origin.as_str()), &records.soa));
            }
        }
    }
    found
}

fn waits_for_serial(block: &Block, line: Span) -> bool {
    block.plugins.iter().any(|instance| {
        let mut own = instance
            .stanzas
            .iter()
            .filter(|stanza| stanza.span.contains(line));
        own.any(|stanza| reloads(instance, stanza) && stanza.option("reload_by_mtime").is_none())
    })
}

fn serial(soa: &Placed) -> Option<u32> {
    match &soa.record.data {
        RData::SOA(soa) => Some(soa.serial),
        _ => None,
    }
}

/// Zones whose answers change under the same serial.
fn same_serials(sides: Sides, diff: &Diff) -> Vec<Difference> {
    let old: HashMap<_, _> = watched_zones(sides[OLD]).into_iter().collect();
    let changed = changed_data(sides);
    let mut found = Vec::new();
    for (zone, soa) in watched_zones(sides[NEW]) {
        let mut witnesses = diff
            .changes
            .iter()
            .filter_map(|change| change.witness.as_ref());
        let is_affected = witnesses.any(|witness| name::is_in(&witness.name, zone.1));
        let Some(number) = serial(soa)
            .filter(|number| old.get(&zone).and_then(|soa| serial(soa)) == Some(*number))
        else {
            continue;
        };
        if is_affected && changed.contains(&soa.span.source) {
            let text = format!("the zone's records changed, and its SOA serial is still {number}");
            let cause = Cause::new(text, sides[NEW].location(soa.span)).note("raise the serial");
            found.push(Difference::without_witness(
                ChangeClass::Unapplied,
                "the running server keeps the old zone",
                cause,
            ));
        }
    }
    found
}
