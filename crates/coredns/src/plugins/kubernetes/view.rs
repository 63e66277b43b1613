//! The part of the cluster that one `kubernetes` directive sees.

use std::borrow::Cow;
use std::net::IpAddr;
use std::sync::{Arc, LazyLock};

use super::{IPV6_NAMES_PADDED, Kubernetes, LONG_POD_NAMES_SKIPPED, Pods, SLICES, UNREADY_SERVED};
use crate::plugin::Plugin;
use crate::release::Change;
use crate::server::Servers;
use crate::world::cluster::{Catalogue, Cluster, Endpoint, Labels, Namespace, Pod, Service, Slice};

static BARE: LazyLock<Cluster> = LazyLock::new(Cluster::default);

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub settings: &'a Kubernetes,
    pub servers: &'a Servers,
    /// If no objects were supplied, those that every cluster has.
    pub cluster: &'a Cluster,
}

impl<'a> View<'a> {
    pub fn new(settings: &'a Kubernetes, servers: &'a Servers) -> Self {
        Self {
            settings,
            servers,
            cluster: servers.world.cluster.as_deref().unwrap_or(&BARE),
        }
    }

    /// The view of the `kubernetes` that shares a block with `plugin`.
    pub fn beside<P: Plugin>(plugin: &P, servers: &'a Servers) -> Option<Self> {
        let block = servers.blocks.iter().find(|block| {
            block
                .plugin()
                .is_some_and(|own| std::ptr::eq::<P>(own, plugin))
        })?;
        Some(Self::new(block.plugin()?, servers))
    }

    pub fn has(self, change: &Change) -> bool {
        self.servers.release.has(change)
    }

    /// Whether no objects were supplied.
    pub fn is_guessing(self) -> bool {
        self.servers.world.cluster.is_none() && self.settings.unreachable.is_none()
    }

    /// Whether CoreDNS has read all that it watches. It waits in vain for ServiceImports where there is no such kind.
    pub fn is_synced(self) -> bool {
        let lacks_imports =
            self.servers.world.closed && !self.is_guessing() && !self.cluster.has_imports();
        self.settings.unreachable.is_none()
            && (self.settings.multicluster.is_empty() || !lacks_imports)
    }

    /// Whether it watches a Service, slice or Pod with these labels.
    pub fn sees(self, labels: &Labels) -> bool {
        self.settings.unreachable.is_none()
            && self
                .settings
                .labels
                .as_ref()
                .is_none_or(|selector| selector.matches(labels))
    }

    /// Whether it watches a Namespace with these labels. ServiceImports pass the same test.
    pub fn sees_namespace(self, labels: &Labels) -> bool {
        self.settings
            .namespace_labels
            .as_ref()
            .is_none_or(|selector| selector.matches(labels))
    }

    pub fn lists(self, namespace: &str) -> bool {
        self.settings.namespaces.is_empty() || self.settings.namespaces.contains(namespace)
    }

    pub fn exposed(self) -> impl Iterator<Item = &'a Namespace> {
        let namespaces = self.cluster.namespaces();
        namespaces
            .filter(move |(name, namespace)| {
                self.lists(name) && self.sees_namespace(&namespace.labels)
            })
            .map(|(_, namespace)| namespace)
    }

    pub fn sees_slice(self, slice: &Slice) -> bool {
        !self.settings.no_endpoints && self.sees(&slice.labels)
    }

    pub fn slices(
        self,
        catalogue: &'a Catalogue,
        service: &str,
    ) -> impl Iterator<Item = &'a Slice> + use<'a> {
        catalogue
            .slices
            .get(service)
            .into_iter()
            .flatten()
            .map(Arc::as_ref)
            .filter(move |slice| self.sees_slice(slice))
    }

    /// Whether the cluster makes endpoints for `service` that were not supplied.
    pub fn lacks_endpoints(self, catalogue: &Catalogue, service: &Service) -> bool {
        service.has_selector
            && !self.settings.no_endpoints
            && !catalogue.slices.contains_key(&service.name)
    }

    pub fn endpoints(self, slice: &'a Slice) -> impl Iterator<Item = &'a Endpoint> {
        slice
            .endpoints
            .iter()
            .filter(move |endpoint| endpoint.is_ready || self.has(&UNREADY_SERVED))
    }

    /// The slices that have an endpoint with `address`, each with that endpoint.
    pub fn endpoints_at(self, address: IpAddr) -> impl Iterator<Item = (&'a Slice, &'a Endpoint)> {
        let slices = self
            .cluster
            .holders(address)
            .slices
            .iter()
            .filter(move |slice| self.sees_slice(slice));
        slices.filter_map(move |slice| {
            Some((
                &**slice,
                self.endpoints(slice)
                    .find(|endpoint| endpoint.address == address)?,
            ))
        })
    }

    pub fn cluster_ips(self, service: &'a Service) -> &'a [IpAddr] {
        let all = service.cluster_ips();
        if self.has(&SLICES) {
            all
        } else {
            &all[..all.len().min(1)]
        }
    }

    /// The label of an endpoint below its Service.
    pub fn label(self, endpoint: &'a Endpoint) -> Cow<'a, str> {
        let is_usable = |pod: &&String| pod.len() < 64 || !self.has(&LONG_POD_NAMES_SKIPPED);
        let pod = endpoint
            .pod
            .as_ref()
            .filter(|_| self.settings.endpoint_pod_names)
            .filter(is_usable);
        if let Some(name) = endpoint.hostname.as_ref().or(pod) {
            return name.into();
        }
        let label = dashed(endpoint.address);
        (if label.ends_with('-') && self.has(&IPV6_NAMES_PADDED) {
            label + "0"
        } else {
            label
        })
        .into()
    }

    /// Pods are watched only with `pods verified`.
    pub fn pods_at(self, address: IpAddr) -> impl Iterator<Item = &'a Pod> {
        self.cluster
            .holders(address)
            .pods
            .iter()
            .map(Arc::as_ref)
            .filter(move |pod| self.sees_pod(pod))
    }

    fn sees_pod(self, pod: &Pod) -> bool {
        self.settings.pods == Pods::Verified && pod.is_live && self.sees(&pod.labels)
    }

    /// One watched Pod with an address from each namespace that has any.
    pub fn sample_clients(self) -> impl Iterator<Item = &'a Pod> {
        let first = move |namespace: &'a Namespace| {
            namespace
                .pods
                .values()
                .find(|pod| pod.ip.is_some() && self.sees_pod(pod))
        };
        self.cluster
            .namespaces()
            .filter_map(move |(_, namespace)| first(namespace))
            .map(Arc::as_ref)
    }
}

pub fn dashed(address: IpAddr) -> String {
    address.to_string().replace(['.', ':'], "-")
}
