//! The resolv.conf that the kubelet writes for a pod.

use std::collections::HashSet;
use std::net::IpAddr;

use coreplan_coredns::suggest::nearest;
use coreplan_coredns::world::ResolvConf;
use coreplan_coredns::world::cluster::{DnsPolicy, Pod};
use coreplan_sources::Error;

use super::{Question, Route};

const CLUSTER_NDOTS: usize = 5;
const MAX_NDOTS: usize = 15;
/// The kubelet writes no more than this many, and the C libraries would read no more.
const MAX_NAME_SERVERS: usize = 3;

/// A pod, as far as its lookups are concerned.
pub(super) struct Client {
    /// Such as "pod shop/web".
    pub title: String,
    pub namespace: String,
    pub address: Option<IpAddr>,
    /// In the order in which they are asked.
    pub servers: Vec<NameServer>,
    pub search: Vec<String>,
    pub ndots: usize,
    /// The names that its hosts file gives an address, besides its own.
    pub hosts: Vec<(String, IpAddr)>,
    /// Why it does not ask the cluster's DNS first.
    pub bypass: Option<String>,
    pub assumptions: Vec<String>,
}

/// One `nameserver` line of a pod.
#[derive(Clone, PartialEq)]
pub(super) enum NameServer {
    /// The cluster's DNS, or the node cache before it.
    Cluster,
    Address(IpAddr),
    /// Those of the node's resolv.conf, which was not supplied.
    OfNode,
}

impl Client {
    /// `None` unless the question comes from a pod.
    pub fn of(question: &Question, route: Route) -> Result<Option<Self>, Error> {
        let pod = question
            .pod
            .as_deref()
            .map(|name| find(name, route))
            .transpose()?;
        let Some(namespace) = pod
            .map(|pod| &pod.namespace)
            .or(question.namespace.as_ref())
        else {
            return Ok(None);
        };
        let mut client = Self {
            title: match pod {
                Some(pod) => format!("pod {namespace}/{}", pod.name),
                None => format!("a pod in {namespace}"),
            },
            namespace: namespace.clone(),
            address: pod.and_then(|pod| pod.ip),
            servers: Vec::new(),
            search: Vec::new(),
            ndots: 1,
            hosts: pod.map(|pod| pod.host_aliases.clone()).unwrap_or_default(),
            bypass: None,
            assumptions: Vec::new(),
        };
        let policy = pod.map_or(DnsPolicy::ClusterFirst, |pod| pod.dns_policy);
        if policy != DnsPolicy::None {
            client.inherit_from_node(route);
        }
        let cause = match policy {
            DnsPolicy::None => Some("`dnsPolicy: None`"),
            DnsPolicy::Default => Some("`dnsPolicy: Default`"),
            DnsPolicy::ClusterFirst if pod.is_some_and(|pod| pod.host_network) => {
                Some("`hostNetwork` without `dnsPolicy: ClusterFirstWithHostNet`")
            }
            DnsPolicy::ClusterFirst | DnsPolicy::ClusterFirstWithHostNet => None,
        };
        if cause.is_none() {
            client.put_cluster_first(route);
        }
        if let Some(pod) = pod {
            client.configure(pod, route);
        }
        if client.servers.first() != Some(&NameServer::Cluster) {
            client.bypass =
                cause.map(|cause| format!("with {cause}, the pod does not ask the cluster's DNS"));
        }
        let mut seen = HashSet::new();
        client
            .search
            .retain(|domain| domain != "." && seen.insert(domain.clone()));
        Ok(Some(client))
    }

    /// CoreDNS runs with `dnsPolicy: Default`, so its own resolv.conf is the node's.
    fn inherit_from_node(&mut self, route: Route) {
        let Some(file) = route
            .cluster
            .configuration
            .container
            .located(ResolvConf::PATH)
        else {
            self.servers.push(NameServer::OfNode);
            self.assumptions
                .push("the node has no search domains (--resolv-conf FILE)".into());
            return;
        };
        let node = ResolvConf::parse(file.content());
        self.add_servers(&node.nameservers, route);
        self.search = node.search;
        self.ndots = node.ndots;
    }

    fn put_cluster_first(&mut self, route: Route) {
        let domain = route.domain();
        let own = [
            format!("{}.svc.{domain}", self.namespace),
            format!("svc.{domain}"),
            domain,
        ];
        self.search.splice(0..0, own);
        self.servers = vec![NameServer::Cluster];
        self.ndots = CLUSTER_NDOTS;
        let platform = route.cluster.configuration.platform;
        if let (Some(cache), None) = (
            platform.and_then(|platform| platform.own_node_cache()),
            route.node_cache,
        ) {
            self.assumptions.push(format!("{cache}, if the node has it, sends every name to the cluster's DNS (add its settings to the input)"));
        }
    }

    /// Applies the pod's `dnsConfig`.
    fn configure(&mut self, pod: &Pod, route: Route) {
        let config = &pod.dns_config;
        self.search.extend(config.searches.iter().cloned());
        let option = config.options.iter().rfind(|(name, _)| name == "ndots");
        let ndots = option.and_then(|(_, value)| value.as_ref()?.parse().ok());
        self.ndots = ndots.unwrap_or(self.ndots).min(MAX_NDOTS);
        self.add_servers(&config.nameservers, route);
    }

    fn add_servers(&mut self, addresses: &[String], route: Route) {
        for address in addresses.iter().filter_map(|address| address.parse().ok()) {
            let server = if leads_to(route, address) {
                NameServer::Cluster
            } else {
                NameServer::Address(address)
            };
            if self.servers.len() < MAX_NAME_SERVERS && !self.servers.contains(&server) {
                self.servers.push(server);
            }
        }
    }
}

/// Whether `address` is that of the cluster's DNS or of the node cache.
fn leads_to(route: Route, address: IpAddr) -> bool {
    let world = &route.cluster.servers.world;
    let service = world
        .cluster
        .as_ref()
        .and_then(|cluster| cluster.service("kube-system", "kube-dns"));
    let mut binds = route
        .node_cache
        .iter()
        .flat_map(|cache| &cache.servers.blocks)
        .flat_map(|block| &block.binds);
    world.service_addresses.contains(&address)
        || service.is_some_and(|service| service.cluster_ips().contains(&address))
        || binds.any(|bind| bind.address == Some(address))
}

fn find<'a>(text: &str, route: Route<'a>) -> Result<&'a Pod, Error> {
    let Some((namespace, name)) = text.split_once('/') else {
        return Err(Error::new(format!("`{text}` names no namespace"))
            .with_help("write the pod as NAMESPACE/NAME"));
    };
    let cluster = route.cluster.servers.world.cluster.as_deref();
    cluster.and_then(|cluster| cluster.pod(namespace, name)).ok_or_else(|| {
        let names: Vec<String> =
            cluster.iter().flat_map(|cluster| cluster.pods()).map(|pod| format!("{}/{}", pod.namespace, pod.name)).collect();
        let starting = names.iter().map(String::as_str).filter(|known| known.starts_with(text)).min();
        let help = match starting.or_else(|| nearest(text, names.iter().map(String::as_str))) {
            Some(meant) => format!("did you mean {meant}?"),
            None => format!("supply it with --cluster FILE, or ask as any pod there with --namespace {namespace}"),
        };
        Error::new(format!("there is no pod {text} in the input")).with_help(help)
    })
}
