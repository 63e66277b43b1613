//! The zones and names that each backend was written for.

use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::plugin::Coverage;
use coreplan_coredns::plugins::file::{Placed, Zone};
use coreplan_coredns::plugins::forward::Route;
use coreplan_coredns::plugins::hosts::Hosts;
use coreplan_coredns::plugins::template::Template;
use coreplan_coredns::server::{Block, Instance};
use coreplan_coredns::setup::Stanza;
use coreplan_coredns::zones::Zones;
use coreplan_syntax::Span;

use super::names;

/// One directive of a backend, or one zone of a zone file.
pub struct Claim<'a> {
    pub instance: &'a Instance,
    /// The directive's own line.
    pub span: Span,
    pub zones: Vec<&'a str>,
    pub fallthrough: Option<&'a Zones>,
    pub coverage: Coverage,
    pub template: Option<&'a Template>,
    pub route: Option<&'a Route>,
}

impl<'a> Claim<'a> {
    pub fn plugin(&self) -> &'static str {
        self.instance.spec.name
    }

    pub fn stanza(&self) -> Option<&'a Stanza> {
        self.instance
            .stanzas
            .iter()
            .find(|stanza| stanza.span.contains(self.span))
    }

    pub fn covers(&self, name: &str) -> bool {
        self.zones.iter().any(|zone| name::is_in(name, zone))
    }

    pub fn falls_through(&self, name: &str) -> bool {
        self.fallthrough.is_some_and(|zones| zones.covers(name))
    }

    /// The parts of its zones for which queries come to `block`.
    pub fn zones_in(&self, block: &'a Block) -> Vec<&'a str> {
        let keys = || {
            block
                .keys
                .iter()
                .filter(|key| key.unknown.is_none())
                .map(|key| key.zone.as_str())
        };
        let clip = |zone: &'a str| {
            if keys().any(|key| name::is_in(zone, key)) {
                vec![zone]
            } else {
                keys().filter(|key| name::is_in(key, zone)).collect()
            }
        };
        self.zones.iter().copied().flat_map(clip).collect()
    }

    /// Names in `zone` that it would be asked for.
    pub fn names_in(&self, zone: &str) -> Vec<String> {
        let is_cluster = self.plugin() == "kubernetes" && zone != "." && !zone.ends_with(".arpa.");
        let mut names = names::fresh(zone);
        if is_cluster {
            names.insert(0, names::api_service(zone));
        }
        names
    }
}

/// The routes of `forward` and of the other plugins that send queries on.
pub fn routes_of(block: &Block) -> impl Iterator<Item = &Route> {
    let claims = block
        .plugins
        .iter()
        .flat_map(|instance| instance.plugin.claims());
    claims.filter_map(|claim| claim.settings.downcast_ref())
}

/// The claims of a block's plugins, in execution order. Plugins that depend on something unknown are left out.
pub fn of(block: &Block) -> Vec<Claim<'_>> {
    let mut claims = Vec::new();
    for instance in block
        .plugins
        .iter()
        .filter(|instance| instance.gap.is_none())
    {
        claims.extend(instance.plugin.claims().into_iter().map(|claim| Claim {
            instance,
            span: claim.span,
            zones: claim.zones,
            fallthrough: claim.fallthrough,
            coverage: claim.coverage,
            template: claim.settings.downcast_ref(),
            route: claim.settings.downcast_ref(),
        }));
    }
    claims
}

/// Each zone that a plugin of the block holds as a zone file, with that plugin.
pub fn zone_files(block: &Block) -> impl Iterator<Item = (&Instance, &Zone)> {
    block.plugins.iter().flat_map(|instance| {
        let claims = instance.plugin.claims().into_iter();
        claims.filter_map(move |claim| Some((instance, claim.settings.downcast_ref()?)))
    })
}

/// A record that a `hosts` entry or a zone file spells out.
pub struct Listed<'a> {
    pub plugin: &'static str,
    pub name: &'a str,
    pub kind: RecordType,
    pub span: Span,
}

pub fn entries(block: &Block) -> impl Iterator<Item = Listed<'_>> {
    let entries = block
        .plugin::<Hosts>()
        .into_iter()
        .flat_map(Hosts::entries)
        .filter(|entry| entry.is_served);
    entries.map(|entry| {
        let kind = if entry
            .address
            .as_ref()
            .is_ok_and(|address| address.is_ipv6())
        {
            RecordType::AAAA
        } else {
            RecordType::A
        };
        Listed {
            plugin: "hosts",
            name: &entry.name,
            kind,
            span: entry.span,
        }
    })
}

pub fn records(block: &Block) -> impl Iterator<Item = Listed<'_>> {
    placed(block).map(|(plugin, name, placed)| Listed {
        plugin,
        name,
        kind: placed.record.record_type(),
        span: placed.span,
    })
}

/// Each record of each zone file, with its plugin and its owner.
pub fn placed(block: &Block) -> impl Iterator<Item = (&'static str, &str, &Placed)> {
    zone_files(block).flat_map(|(instance, zone)| {
        let nodes = zone
            .records()
            .into_iter()
            .flat_map(|records| &records.nodes);
        nodes.flat_map(|(owner, node)| {
            node.records
                .iter()
                .map(|placed| (instance.spec.name, owner.as_str(), placed))
        })
    })
}
