//! The Kubernetes objects that CoreDNS watches.

mod fields;
mod objects;
mod read;

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::IpAddr;
use std::sync::Arc;

use serde_json::Value;

pub use fields::Field;
pub use objects::{
    DnsConfig, DnsPolicy, Endpoint, Host, Labels, Pod, Port, Service, ServiceKind, Slice,
};
use read::{Object, Resource};

const BUILT_IN_NAMESPACES: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];

/// The objects supplied, and those that every cluster has.
#[derive(Debug)]
pub struct Cluster {
    namespaces: BTreeMap<String, Namespace>,
    addresses: HashMap<IpAddr, Holders>,
    is_dump: bool,
    has_imports: bool,
}

/// The other fields follow from the namespaces.
impl PartialEq for Cluster {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.namespaces == other.namespaces
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Namespace {
    pub labels: Labels,
    /// False if it is known only from the objects in it.
    pub is_declared: bool,
    pub local: Catalogue,
    /// What other members of a cluster set export.
    pub imported: Catalogue,
    pub pods: BTreeMap<String, Arc<Pod>>,
}

/// Both are keyed by the Service's name.
#[derive(Debug, Default, PartialEq)]
pub struct Catalogue {
    pub services: BTreeMap<String, Arc<Service>>,
    pub slices: BTreeMap<String, Vec<Arc<Slice>>>,
}

/// The objects that have one address.
#[derive(Debug, Default)]
pub struct Holders {
    pub services: Vec<Arc<Service>>,
    /// Services that have it as an external address.
    pub external: Vec<Arc<Service>>,
    pub slices: Vec<Arc<Slice>>,
    pub pods: Vec<Arc<Pod>>,
}

impl Default for Cluster {
    fn default() -> Self {
        Self::from_namespaces(BTreeMap::new())
    }
}

impl Cluster {
    /// Whether objects of this `kind` matter to DNS.
    pub fn watches(kind: &str) -> bool {
        matches!(
            kind,
            "Service" | "EndpointSlice" | "Endpoints" | "Pod" | "Namespace" | "ServiceImport"
        )
    }

    /// The fields that are read of an object of this `kind`. It is `None` for the kinds that are small or few.
    pub fn fields(kind: &str) -> Option<&'static [Field]> {
        match kind {
            "Pod" => Some(fields::POD),
            "EndpointSlice" => Some(fields::ENDPOINT_SLICE),
            "Endpoints" => Some(fields::ENDPOINTS),
            _ => None,
        }
    }

    /// Takes whole objects, with lists already flattened. Fails with the position of a malformed one, and why.
    ///
    /// Of two objects with one name, the later counts. Endpoints count for a Service that has no EndpointSlice.
    pub fn from_objects(
        objects: impl IntoIterator<Item = impl Borrow<Value>>,
    ) -> Result<Self, (usize, String)> {
        let mut latest = BTreeMap::new();
        for (position, value) in objects.into_iter().enumerate() {
            if let Some(object) = Object::new(value.borrow()).map_err(|why| (position, why))? {
                let resource = object.resource().map_err(|why| (position, why));
                let identity = (object.kind.to_string(), object.namespace, object.name);
                latest.insert(identity, resource);
            }
        }
        // In this order EndpointSlices come before Endpoints.
        let mut namespaces = BTreeMap::<String, Namespace>::new();
        for ((kind, namespace, name), resource) in latest {
            let resource = resource.map_err(|(position, why)| {
                (position, format!("{kind} {namespace}/{name}: {why}"))
            })?;
            namespaces.entry(namespace).or_default().add(name, resource);
        }
        Ok(Self::from_namespaces(namespaces))
    }

    fn from_namespaces(mut namespaces: BTreeMap<String, Namespace>) -> Self {
        for name in BUILT_IN_NAMESPACES {
            namespaces.entry(name.into()).or_default();
        }
        let services = &mut namespaces
            .entry("default".into())
            .or_default()
            .local
            .services;
        let is_dump = services.contains_key("kubernetes");
        services
            .entry("kubernetes".into())
            .or_insert_with(|| Arc::new(api_service()));
        let mut addresses = HashMap::new();
        for (name, namespace) in &mut namespaces {
            namespace
                .labels
                .insert("kubernetes.io/metadata.name".into(), name.clone());
            namespace.index(&mut addresses);
        }
        let has_imports = namespaces
            .values()
            .any(|namespace| !namespace.imported.services.is_empty());
        Self {
            namespaces,
            addresses,
            is_dump,
            has_imports,
        }
    }

    pub fn namespaces(&self) -> impl Iterator<Item = (&str, &Namespace)> {
        self.namespaces
            .iter()
            .map(|(name, namespace)| (name.as_str(), namespace))
    }

    pub fn namespace(&self, name: &str) -> Option<&Namespace> {
        self.namespaces.get(name)
    }

    pub fn services(&self) -> impl Iterator<Item = &Service> {
        self.namespaces
            .values()
            .flat_map(|namespace| namespace.local.services.values())
            .map(Arc::as_ref)
    }

    pub fn service(&self, namespace: &str, name: &str) -> Option<&Service> {
        self.namespace(namespace)?
            .local
            .services
            .get(name)
            .map(Arc::as_ref)
    }

    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.namespaces
            .values()
            .flat_map(|namespace| namespace.pods.values())
            .map(Arc::as_ref)
    }

    pub fn pod(&self, namespace: &str, name: &str) -> Option<&Pod> {
        self.namespace(namespace)?.pods.get(name).map(Arc::as_ref)
    }

    pub fn holders(&self, address: IpAddr) -> &Holders {
        static NONE: Holders = Holders {
            services: vec![],
            external: vec![],
            slices: vec![],
            pods: vec![],
        };
        self.addresses.get(&address).unwrap_or(&NONE)
    }

    /// Whether the objects look like a listing of a whole cluster: they include the API server's own Service.
    pub fn is_dump(&self) -> bool {
        self.is_dump
    }

    pub fn has_imports(&self) -> bool {
        self.has_imports
    }
}

impl Namespace {
    fn add(&mut self, name: String, resource: Resource) {
        match resource {
            Resource::Namespace(labels) => {
                self.labels = labels;
                self.is_declared = true;
            }
            Resource::Service(service) => {
                self.local.services.insert(name, service);
            }
            Resource::ServiceImport(service) => {
                self.imported.services.insert(name, service);
            }
            Resource::Pod(pod) => {
                self.pods.insert(name, pod);
            }
            Resource::Endpoints(subsets) => {
                self.local.slices.entry(name).or_insert(subsets);
            }
            Resource::EndpointSlice(slice) => {
                if let Some(import) = slice.labels.get("multicluster.kubernetes.io/service-name") {
                    let slices = self.imported.slices.entry(import.clone()).or_default();
                    slices.push(slice.clone());
                }
                let slices = self.local.slices.entry(slice.service.clone()).or_default();
                slices.push(slice);
            }
        }
    }

    fn index(&self, addresses: &mut HashMap<IpAddr, Holders>) {
        for service in self.local.services.values() {
            for address in service.cluster_ips() {
                addresses
                    .entry(*address)
                    .or_default()
                    .services
                    .push(service.clone());
            }
            for host in &service.external {
                if let Host::Address(address) = host {
                    addresses
                        .entry(*address)
                        .or_default()
                        .external
                        .push(service.clone());
                }
            }
        }
        for slice in self.local.slices.values().flatten() {
            for address in slice
                .endpoints
                .iter()
                .map(|endpoint| endpoint.address)
                .collect::<BTreeSet<_>>()
            {
                addresses
                    .entry(address)
                    .or_default()
                    .slices
                    .push(slice.clone());
            }
        }
        for (address, pod) in self.pods.values().filter_map(|pod| Some((pod.ip?, pod))) {
            addresses.entry(address).or_default().pods.push(pod.clone());
        }
    }
}

fn api_service() -> Service {
    let labels = [("component", "apiserver"), ("provider", "kubernetes")];
    Service {
        name: "kubernetes".into(),
        namespace: "default".into(),
        labels: labels
            .into_iter()
            .map(|(key, value)| (key.into(), value.into()))
            .collect(),
        kind: ServiceKind::Unassigned {
            ipv4: true,
            ipv6: false,
        },
        ports: vec![Port {
            name: "https".into(),
            protocol: "tcp".into(),
            number: Some(443),
        }],
        external: Vec::new(),
        // The API server keeps its endpoints, as a selector would.
        has_selector: true,
        awaits_balancer: false,
    }
}
