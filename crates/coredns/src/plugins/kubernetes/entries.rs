//! The names that a cluster's objects have.
//!
//! The shape of an entry holds all that the plugin's settings make of the object, such as whether `labels` hides it. So
//! objects that an edit of the settings treats differently never have the same shape on both sides of it.

use std::mem::discriminant;
use std::net::IpAddr;

use super::matchers::forward_zones;
use super::view::{View, dashed};
use crate::dns::name;
use crate::plugin::{Entry, digest};
use crate::server::Query;
use crate::world::cluster::{Catalogue, Host, Service, ServiceKind};

/// Takes a name, its shape and its content.
pub type Found<'f> = &'f mut dyn FnMut(&str, u64, u64);

pub fn list(view: View, found: &mut dyn FnMut(Entry)) {
    let settings = view.settings;
    let mut add = |name: &str, shape, content| {
        let directive = settings.span;
        found(Entry {
            name,
            directive,
            shape,
            content,
        });
    };
    for zone in forward_zones(&settings.zones) {
        namespace_names(view, zone, &mut add);
        let is_import = settings.multicluster.covers(zone);
        for (name, namespace) in view.cluster.namespaces() {
            let catalogue = if is_import {
                &namespace.imported
            } else {
                &namespace.local
            };
            let parent = name::join(&format!("{name}.svc"), zone);
            service_names(view, catalogue, is_import, &parent, &mut add);
            let exposure = exposure(view, name);
            for ip in namespace.pods.values().filter_map(|pod| pod.ip) {
                let is_watched = view.pods_at(ip).any(|pod| pod.namespace == name);
                let shape = digest(("pod", exposure, is_watched, ip.is_ipv4()));
                add(
                    &name::join(&format!("{}.{name}.pod", dashed(ip)), zone),
                    shape,
                    0,
                );
            }
        }
    }
    reverse_names(view, &mut |name, shape, content| {
        if settings.zones.covers(name) {
            add(name, shape, content);
        }
    });
}

/// What the settings make of a namespace.
pub fn exposure(view: View, name: &str) -> u64 {
    let known = view.cluster.namespace(name);
    let seen = known.map(|namespace| {
        (
            namespace.is_declared,
            view.sees_namespace(&namespace.labels),
        )
    });
    digest((view.lists(name), seen))
}

/// For each namespace its own name, and those of a Service and a Pod that stand for all that were not supplied.
fn namespace_names(view: View, zone: &str, found: Found) {
    let known = view.cluster.namespaces().map(|(name, _)| name);
    let pod = format!("{}.", dashed(Query::DEFAULT_CLIENT));
    for namespace in known.chain(view.settings.namespaces.iter().map(String::as_str)) {
        let exposure = exposure(view, namespace);
        for (front, kind) in [("", "svc"), ("service.", "svc"), (&pod, "pod")] {
            let name = name::join(&format!("{front}{}.{kind}", namespace.to_lowercase()), zone);
            found(&name, digest((front, exposure)), 0);
        }
    }
}

/// The names of Services, their ports and their endpoints, in the namespace that has the name `parent`.
pub fn service_names<'a>(
    view: View<'a>,
    catalogue: &'a Catalogue,
    is_import: bool,
    parent: &str,
    found: Found,
) {
    for (label, service) in &catalogue.services {
        let own = name::join(label, parent);
        let slices = catalogue.slices.get(label);
        let shape = shape_of(view, catalogue, service);
        let content = digest((service, slices));
        found(&own, shape, content);
        for port in service.ports.iter().filter(|port| !port.name.is_empty()) {
            let name = format!("_{}._{}.{own}", port.name, port.protocol);
            found(&name, digest((shape, "port")), content);
        }
        for slice in slices.into_iter().flatten() {
            let parent = if is_import {
                name::join(slice.source_cluster(), &own)
            } else {
                own.clone()
            };
            let of_slice = digest((shape, view.sees_slice(slice), slice.ports.len()));
            let ports = digest(&slice.ports);
            for endpoint in &slice.endpoints {
                let name = name::join(&view.label(endpoint), &parent);
                let shape = digest((of_slice, endpoint.is_ready, endpoint.address.is_ipv4()));
                found(&name, shape, digest((endpoint, ports)));
                if let Some(zone) = endpoint.zone.as_ref().filter(|_| view.settings.zonal) {
                    for mode in ["pin", "prefer"] {
                        found(
                            &format!("{zone}.{mode}._zone.{own}"),
                            digest((shape, mode)),
                            content,
                        );
                    }
                }
            }
        }
    }
}

fn shape_of<'a>(view: View<'a>, catalogue: &'a Catalogue, service: &'a Service) -> u64 {
    let kind = match &service.kind {
        ServiceKind::ClusterIp(addresses) => {
            digest(Vec::from_iter(addresses.iter().map(IpAddr::is_ipv4)))
        }
        other => digest(other),
    };
    let external = service.external.iter().map(|host| match host {
        Host::Address(address) => digest(address.is_ipv4()),
        other => digest(other),
    });
    let slices = view.slices(catalogue, &service.name);
    let served = slices.flat_map(|slice| view.endpoints(slice));
    let families = served.map(|endpoint| endpoint.address.is_ipv4());
    let (ipv4, ipv6): (Vec<bool>, Vec<bool>) = families.partition(|is_ipv4| *is_ipv4);
    let counts = [ipv4.len(), ipv6.len()];
    // Only the replies for a headless Service grow with its endpoints.
    let endpoints = counts.map(|count| {
        if service.is_headless() {
            count
        } else {
            count.min(1)
        }
    });
    let visibility = (
        view.sees(&service.labels),
        view.sees_namespace(&service.labels),
    );
    digest((
        exposure(view, &service.namespace),
        visibility,
        (discriminant(&service.kind), kind),
        (Vec::from_iter(external), service.awaits_balancer),
        (view.lacks_endpoints(catalogue, service), endpoints),
        service.ports.len(),
    ))
}

/// The reverse names of the addresses of all Services and endpoints. One that several objects have comes once for each.
pub fn reverse_names(view: View, found: Found) {
    for service in view.cluster.services() {
        let visibility = (
            view.sees(&service.labels),
            exposure(view, &service.namespace),
        );
        let content = digest((&service.name, &service.namespace));
        for (position, address) in service.cluster_ips().iter().enumerate() {
            found(
                &name::reverse(*address),
                digest((visibility, position)),
                content,
            );
        }
        for host in &service.external {
            if let Host::Address(address) = host {
                found(
                    &name::reverse(*address),
                    digest((visibility, "external")),
                    content,
                );
            }
        }
    }
    for (namespace, objects) in view.cluster.namespaces() {
        for slice in objects.local.slices.values().flatten() {
            let visibility = (view.sees_slice(slice), exposure(view, namespace));
            for endpoint in &slice.endpoints {
                let shape = digest((visibility, endpoint.is_ready, endpoint.hostname.is_some()));
                let content = digest((&slice.service, namespace, view.label(endpoint)));
                found(&name::reverse(endpoint.address), shape, content);
            }
        }
    }
}
