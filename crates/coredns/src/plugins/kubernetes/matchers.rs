//! The names that the plugin treats apart. Where it treats all of one shape alike, one stands for the rest.

use std::net::IpAddr;

use coreplan_syntax::Span;

use super::view::{View, dashed};
use crate::dns::{RecordType, name};
use crate::plugin::Matcher;
use crate::plugins::transfer;
use crate::server::Query;
use crate::world::cluster::{Catalogue, Host};

/// Every name is tried from every client, so only so many namespaces get one.
pub const MAX_CLIENTS: usize = 16;

const SHAPES: &[&str] = &[
    "dns-version",
    "ns.dns",
    "any.any.svc",
    "any.default.svc",
    "kubernetes.default.svc",
    "_https._tcp.kubernetes.default.svc",
    "endpoint.kubernetes.default.svc",
];

pub fn list(view: View, found: &mut dyn FnMut(Matcher, Span)) {
    use RecordType::{A, AAAA, AXFR, CNAME, MX, NS, PTR, SOA, SRV, TXT};
    let settings = view.settings;
    let span = view.settings.span;
    settings.zones.matchers(found);
    settings.fallthrough.matchers(found);
    transfer::matchers(&settings.transfer_to, found);
    for kind in [A, AAAA, SRV, PTR, TXT, CNAME, MX, NS, SOA, AXFR] {
        found(Matcher::Type(kind), span);
    }
    for zone in settings
        .zones
        .names()
        .filter(|zone| !zone.is_empty() && !zone.ends_with(".arpa."))
    {
        found(Matcher::Zone(name::join("svc", zone)), span);
        found(Matcher::Zone(name::join("pod", zone)), span);
        let is_import = settings.multicluster.covers(zone);
        names(view, is_import, &mut |name| {
            found(Matcher::Name(name::join(&name, zone)), span)
        });
    }
    for name in addresses(view)
        .map(name::reverse)
        .filter(|name| settings.zones.covers(name))
    {
        found(Matcher::Name(name), span);
    }
    if view
        .servers
        .blocks
        .iter()
        .any(|block| block.instance("metadata").is_some())
    {
        clients(view, span, found);
    }
}

/// For plugins that treat a client by its Pod's namespace.
pub fn clients(view: View, span: Span, found: &mut dyn FnMut(Matcher, Span)) {
    let mut pods = view.sample_clients();
    for ip in pods.by_ref().take(MAX_CLIENTS).filter_map(|pod| pod.ip) {
        found(Matcher::Client(ip.into()), span);
    }
    if pods.next().is_some() {
        found(
            Matcher::Opaque("the namespace of the client's Pod".into()),
            span,
        );
    }
}

/// Relative to the zone.
fn names(view: View, is_import: bool, found: &mut dyn FnMut(String)) {
    for shape in SHAPES.iter() {
        found(shape.to_string());
    }
    let known = view.cluster.namespaces().map(|(name, _)| name);
    for namespace in known.chain(view.settings.namespaces.iter().map(String::as_str)) {
        let namespace = namespace.to_lowercase();
        found(format!("{namespace}.svc"));
        found(format!("service.{namespace}.svc"));
        found(format!("{}.{namespace}.pod", dashed(Query::DEFAULT_CLIENT)));
    }
    for (name, namespace) in view.cluster.namespaces() {
        let catalogue = if is_import {
            &namespace.imported
        } else {
            &namespace.local
        };
        service_names(view, catalogue, is_import, &mut |service| {
            found(format!("{service}.{name}.svc"))
        });
        for ip in namespace.pods.values().filter_map(|pod| pod.ip) {
            found(format!("{}.{name}.pod", dashed(ip)));
        }
    }
}

/// The names of Services, their ports and their endpoints, relative to their namespace.
pub fn service_names<'a>(
    view: View<'a>,
    catalogue: &'a Catalogue,
    is_import: bool,
    found: &mut dyn FnMut(String),
) {
    for (name, service) in &catalogue.services {
        found(name.clone());
        for port in service.ports.iter().filter(|port| !port.name.is_empty()) {
            found(format!("_{}._{}.{name}", port.name, port.protocol));
        }
        for slice in catalogue.slices.get(name).into_iter().flatten() {
            let parent = if is_import {
                format!("{}.{name}", slice.source_cluster())
            } else {
                name.clone()
            };
            for endpoint in &slice.endpoints {
                found(format!("{}.{parent}", view.label(endpoint)));
                if let Some(zone) = endpoint.zone.as_ref().filter(|_| view.settings.zonal) {
                    found(format!("{zone}.pin._zone.{name}"));
                    found(format!("{zone}.prefer._zone.{name}"));
                }
            }
        }
    }
}

/// Those of all Services and endpoints.
pub fn addresses(view: View) -> impl Iterator<Item = IpAddr> {
    let external = view
        .cluster
        .services()
        .flat_map(|service| &service.external);
    let external = external.filter_map(|host| {
        if let Host::Address(address) = host {
            Some(*address)
        } else {
            None
        }
    });
    let slices = view
        .cluster
        .namespaces()
        .flat_map(|(_, namespace)| namespace.local.slices.values().flatten());
    let endpoints = slices
        .flat_map(|slice| &slice.endpoints)
        .map(|endpoint| endpoint.address);
    view.cluster
        .services()
        .flat_map(|service| service.cluster_ips())
        .copied()
        .chain(external)
        .chain(endpoints)
}
