//! Changes that leave clients with no server, which no simulated query shows.

use std::collections::HashSet;

use coreplan_analysis::{Loaded, Location};
use coreplan_coredns::server::Protocol;
use coreplan_coredns::zones::Transport;
use coreplan_lint::{RuleId, Severity};
use coreplan_sources::{Node, PortMapping, Workload};
use coreplan_syntax::Grade;

use super::edits::Edits;
use super::{Cause, Diff, Difference, NEW, Note, OLD, Sides};
use crate::project::Project;

/// The rules whose errors say that the pods never become ready.
const POD_RULES: [RuleId; 4] = [
    RuleId::ProbeWithoutPlugin,
    RuleId::Rbac,
    RuleId::BindCapability,
    RuleId::FileNotMounted,
];

/// Why this version serves nobody, if it does not.
pub fn outage(loaded: &Loaded) -> Option<Difference> {
    newcomer(loaded).or_else(|| no_replicas(loaded))
}

/// Why a configuration that is new would not serve. It may well have no replicas yet.
pub fn newcomer(loaded: &Loaded) -> Option<Difference> {
    let Some(failure) = loaded.failure() else {
        return failing_pod(loaded);
    };
    let summary = if failure.grade == Grade::Fatal {
        "CoreDNS would not start"
    } else {
        "CoreDNS would exit"
    };
    let mut cause = Cause::new(&failure.message, loaded.location(failure.span));
    cause.notes.extend(failure.help.clone());
    Some(Difference::broken(summary, cause))
}

fn failing_pod(loaded: &Loaded) -> Option<Difference> {
    // The whole check, which knows what is ignored, is too slow to run on every configuration.
    if POD_RULES
        .iter()
        .all(|rule| rule.rule().problems(loaded).is_empty())
    {
        return None;
    }
    let mut findings = coreplan_lint::findings(loaded).into_iter();
    let finding = findings
        .find(|finding| finding.severity == Severity::Error && POD_RULES.contains(&finding.rule))?;
    let mut cause = Cause::new(finding.message, finding.location);
    cause.notes.extend(finding.help);
    Some(Difference::broken("the pods would not serve", cause))
}

fn no_replicas(loaded: &Loaded) -> Option<Difference> {
    let count = loaded
        .configuration
        .replicas()
        .filter(|count| count.as_str() == Some("0"))?;
    let cause = Cause::new("the number of replicas is 0", Location::new(count.place()));
    Some(Difference::broken("no pod would run", cause))
}

/// Neither side serves, as far as can be told. An edit to such a configuration is still not harmless.
pub fn still_down(sides: Sides, outage: Difference) -> Diff {
    let grades = sides.map(|side| side.failure().map(|failure| failure.grade));
    let stops_sooner = matches!(
        grades,
        [None, Some(_)] | [Some(Grade::Crash), Some(Grade::Fatal)]
    );
    if stops_sooner {
        return Diff::of([outage]);
    }
    let text = format!(
        "CoreDNS runs neither before nor after: {}",
        outage.cause.text
    );
    let mut diff = Diff::default();
    if let Some(edit) = Edits::new(sides).all.first() {
        let cause = Cause::new(&edit.text, sides[edit.side].location(edit.span)).note(&text);
        diff.changes.push(Difference::unverified(cause));
    }
    diff.gaps.push(Note::new(text, outage.cause.location));
    diff
}

/// A workload that is still there, though the ConfigMap that it ran on is not.
pub fn abandoned(before: &Loaded, new: &Project) -> Option<Difference> {
    let old = &before.configuration;
    let workload = old.workload.as_ref()?;
    let mut strays = new
        .found
        .strays
        .iter()
        .filter(|stray| stray.workload.is_same_as(workload));
    let stray = strays.find(|stray| is_same_file(&stray.workload.object, &workload.object))?;
    let name = lost_map(workload, &old.objects, &stray.workload, &stray.objects)?;
    let mut maps = new
        .found
        .configurations
        .iter()
        .filter_map(|configuration| configuration.config_map.as_ref());
    let has_moved = !stray.is_built
        && maps.any(|map| {
            Some(map.name()) == name.as_str() && map.may_share_namespace(&workload.object)
        });
    Some(missing_map(name, stray.may_lack_objects || has_moved))
}

/// Compares the ends of the paths, since the two sides may stand in different folders.
fn is_same_file(one: &Node, other: &Node) -> bool {
    let name = |node: &Node| coreplan_syntax::path::file_name(node.source.name()).to_string();
    name(one) == name(other)
}

/// The name of a ConfigMap that the pod needs and the input lacks, where it had all that it needed before.
fn lost_map<'a>(
    old: &Workload,
    old_objects: &[Node],
    new: &'a Workload,
    new_objects: &'a [Node],
) -> Option<&'a Node> {
    let had = old.config_maps(old_objects);
    let is_lost = |(reference, map): &(&Node, Option<&Node>)| {
        let was_missing = had.iter().any(|(earlier, map)| {
            map.is_none() && earlier.str_at("name") == reference.str_at("name")
        });
        map.is_none() && !was_missing && reference.str_at("optional") != Some("true")
    };
    let has = new.config_maps(new_objects);
    let count =
        |maps: &[(&Node, Option<&Node>)]| maps.iter().filter(|(_, map)| map.is_some()).count();
    // A further volume may be for a map that is kept elsewhere. That is a gap, and no loss.
    if count(&has) >= count(&had) {
        return None;
    }
    has.into_iter().find(is_lost)?.0.get("name")
}

fn missing_map(name: &Node, may_be_elsewhere: bool) -> Difference {
    let text = format!(
        "the ConfigMap `{}`, which this pod mounts, is no longer applied with it",
        name.as_str().unwrap_or_default()
    );
    let cause = Cause::new(text, Location::new(name.place()));
    if may_be_elsewhere {
        Difference::unverified(cause)
    } else {
        Difference::broken("the pods would not start", cause)
    }
}

/// What the new side has lost on the way from a client to the server: its workload, a ConfigMap or a port.
pub fn lost_way(sides: Sides, new_project: &Project) -> Option<Difference> {
    let [old, new] = sides.map(|side| &side.configuration);
    // Files that a build no longer puts together are still found side by side.
    if old.origin.is_kustomized
        && !new.origin.is_kustomized
        && let Some(change) = abandoned(sides[OLD], new_project)
    {
        return Some(change);
    }
    match (&old.workload, &new.workload) {
        (Some(workload), None) => {
            let is_elsewhere = new_project
                .found
                .strays
                .iter()
                .any(|stray| stray.workload.is_same_as(workload));
            let text = format!(
                "the {} `{}` no longer runs this Corefile",
                workload.object.kind(),
                workload.object.name()
            );
            let place = workload
                .object
                .at("metadata.name")
                .unwrap_or(&workload.object)
                .place();
            let cause = Cause::new(text, Location::new(place));
            let gone = if is_elsewhere || !new.record.gaps.is_empty() {
                Difference::unverified(cause)
            } else {
                Difference::broken("no pod would run", cause)
            };
            return abandoned(sides[OLD], new_project).or(Some(gone));
        }
        (Some(before), Some(after)) => {
            if let Some(name) = lost_map(before, &old.objects, after, &new.objects) {
                return Some(missing_map(name, !new.record.gaps.is_empty()));
            }
        }
        (None, _) => {}
    }
    lost_port(sides)
}

fn lost_port(sides: Sides) -> Option<Difference> {
    let open: HashSet<_> = served_ports(sides[NEW])
        .map(|mapping| (mapping.published, mapping.protocol == Protocol::Udp))
        .collect();
    let mut closed: Vec<&PortMapping> = served_ports(sides[OLD]).collect();
    closed
        .retain(|mapping| !open.contains(&(mapping.published, mapping.protocol == Protocol::Udp)));
    let lost = closed
        .into_iter()
        .min_by_key(|mapping| mapping.protocol != Protocol::Udp)?;
    let protocol = if lost.protocol == Protocol::Udp {
        "UDP"
    } else {
        "TCP"
    };
    let same_port = sides[NEW]
        .configuration
        .ports
        .iter()
        .filter(|mapping| mapping.published == lost.published);
    let now = same_port.min_by_key(|mapping| mapping.protocol != lost.protocol);
    let text = format!(
        "{protocol} port {} no longer leads to a port that CoreDNS serves",
        lost.published
    );
    let cause = Cause::new(text, Location::new(now.unwrap_or(lost).place.clone()));
    // Unknown text may hold the missing listener, and what was not followed may hold the Service.
    let new = sides[NEW];
    let has_unknown_keys = new
        .servers
        .blocks
        .iter()
        .flat_map(|block| &block.written.keys)
        .any(|key| key.unknown.is_some());
    if has_unknown_keys || !new.servers.gaps.is_empty() || !new.configuration.record.gaps.is_empty()
    {
        return Some(Difference::unverified(cause));
    }
    Some(Difference::broken(
        &format!("clients would not reach it over {protocol}"),
        cause,
    ))
}

/// The ports of Services, or of Compose, behind which CoreDNS listens.
fn served_ports(loaded: &Loaded) -> impl Iterator<Item = &PortMapping> {
    loaded.configuration.ports.iter().filter(|mapping| {
        loaded.servers.listeners.iter().any(|listener| {
            let speaks = match listener.transport {
                Transport::Dns => true,
                Transport::Quic | Transport::Https3 => mapping.protocol == Protocol::Udp,
                _ => mapping.protocol == Protocol::Tcp,
            };
            let address = listener.bind.as_ref().and_then(|bind| bind.address);
            speaks
                && Some(listener.port) == mapping.target
                && !address.is_some_and(|address| address.is_loopback())
        })
    })
}
