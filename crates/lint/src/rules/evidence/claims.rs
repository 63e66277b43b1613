//! The zones and names that each backend was written for.

use std::any::Any;

use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::plugins::auto::Auto;
use coreplan_coredns::plugins::etcd::Etcd;
use coreplan_coredns::plugins::file::{File, Placed, ZoneSet};
use coreplan_coredns::plugins::forward::{Forward, Route};
use coreplan_coredns::plugins::grpc::Grpc;
use coreplan_coredns::plugins::hosts::Hosts;
use coreplan_coredns::plugins::k8s_external::External;
use coreplan_coredns::plugins::kubernetes::Kubernetes;
use coreplan_coredns::plugins::proxy::Proxy;
use coreplan_coredns::plugins::remote_zones::{RemoteZones, Store};
use coreplan_coredns::plugins::secondary::Secondary;
use coreplan_coredns::plugins::template::{Template, Templates};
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
        let clip = |zone: &'a str| match keys().any(|key| name::is_in(zone, key)) {
            true => vec![zone],
            false => keys().filter(|key| name::is_in(key, zone)).collect(),
        };
        self.zones.iter().copied().flat_map(clip).collect()
    }

    /// Names in `zone` that it would be asked for.
    pub fn names_in(&self, zone: &str) -> Vec<String> {
        let is_cluster = self.plugin() == "kubernetes" && zone != "." && !zone.ends_with(".arpa.");
        is_cluster
            .then(|| names::api_service(zone))
            .into_iter()
            .chain(names::fresh(zone))
            .collect()
    }
}

fn settings<P: Any>(instance: &Instance) -> Option<&P> {
    (&*instance.plugin as &dyn Any).downcast_ref()
}

fn zone_set(instance: &Instance) -> Option<&ZoneSet> {
    let file = settings::<File>(instance).map(|file| &file.0);
    file.or(settings::<Auto>(instance).map(|auto| &auto.zone_set))
        .or(settings::<Secondary>(instance).map(|secondary| &secondary.zone_set))
}

fn routes(instance: &Instance) -> &[Route] {
    let several = settings::<Forward>(instance)
        .map(|forward| &forward.routes)
        .or(settings::<Proxy>(instance).map(|proxy| &proxy.routes));
    let one = settings::<Grpc>(instance).map(|grpc| std::slice::from_ref(&grpc.route));
    several.map(Vec::as_slice).or(one).unwrap_or_default()
}

/// Those of `proxy`, `forward` and `grpc`.
pub fn routes_of(block: &Block) -> impl Iterator<Item = &Route> {
    block.plugins.iter().flat_map(routes)
}

/// In execution order.
pub fn of(block: &Block) -> Vec<Claim<'_>> {
    block
        .plugins
        .iter()
        .filter(|instance| instance.gap.is_none())
        .flat_map(of_instance)
        .collect()
}

fn of_instance<'a>(instance: &'a Instance) -> Vec<Claim<'a>> {
    let bare = |span, zones| Claim {
        instance,
        span,
        zones,
        fallthrough: None,
        template: None,
        route: None,
    };
    let claim = |span, zones: &'a Zones, fallthrough| Claim {
        fallthrough: Some(fallthrough),
        ..bare(span, zones.names().collect())
    };
    let store = |store: &'a Store| claim(store.span, &store.zones, &store.fallthrough);
    let mut claims = Vec::new();
    claims.extend(
        settings::<Hosts>(instance)
            .map(|hosts| claim(instance.head(), &hosts.zones, &hosts.fallthrough)),
    );
    claims.extend(
        settings::<Kubernetes>(instance)
            .map(|kubernetes| claim(kubernetes.span, &kubernetes.zones, &kubernetes.fallthrough)),
    );
    claims.extend(
        settings::<External>(instance)
            .map(|external| claim(external.span, &external.zones, &external.fallthrough)),
    );
    claims.extend(
        settings::<Etcd>(instance)
            .and_then(|etcd| etcd.store.as_ref())
            .map(store),
    );
    claims.extend(
        settings::<RemoteZones>(instance)
            .into_iter()
            .flat_map(|remote| &remote.stores)
            .map(store),
    );
    for it in settings::<Templates>(instance)
        .into_iter()
        .flat_map(|templates| &templates.templates)
    {
        claims.push(Claim {
            template: Some(it),
            ..claim(it.span, &it.zones, &it.fallthrough)
        });
    }
    if let Some(zone_set) = zone_set(instance) {
        let zones = zone_set
            .zones
            .iter()
            .map(|(origin, zone)| bare(zone.span, vec![origin.as_str()]));
        claims.extend(zones.map(|claim| Claim {
            fallthrough: Some(&zone_set.fallthrough),
            ..claim
        }));
    }
    claims.extend(routes(instance).iter().map(|route| Claim {
        route: Some(route),
        ..bare(route.span, vec![route.from.as_str()])
    }));
    claims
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
    let zone_sets = block
        .plugins
        .iter()
        .filter_map(|instance| Some((instance.spec.name, zone_set(instance)?)));
    zone_sets.flat_map(|(plugin, zone_set)| {
        let nodes = zone_set
            .zones
            .values()
            .filter_map(|zone| zone.records())
            .flat_map(|records| &records.nodes);
        nodes.flat_map(move |(name, node)| {
            node.records
                .iter()
                .map(move |placed| (plugin, name.as_str(), placed))
        })
    })
}
