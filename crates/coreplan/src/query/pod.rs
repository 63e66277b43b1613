//! The resolv.conf that the kubelet writes for a pod.

use std::net::IpAddr;

use coreplan_coredns::suggest::nearest;
use coreplan_coredns::world::ResolvConf;
use coreplan_coredns::world::cluster::{DnsPolicy, Pod};
use coreplan_sources::Error;

use super::{Question, Route};

const CLUSTER_NDOTS: usize = 5;
const MAX_NDOTS: usize = 15;

pub(super) struct Client {
    /// Such as "pod shop/web".
    pub title: String,
    pub address: Option<IpAddr>,
    /// Its `nameservers` are empty if it asks the cluster's DNS.
    pub conf: ResolvConf,
    /// Why it does not ask the cluster's DNS.
    pub bypass: Option<String>,
    pub assumptions: Vec<String>,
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
        // CoreDNS runs with `dnsPolicy: Default`, so its resolv.conf is the node's.
        let node = route
            .cluster
            .configuration
            .container
            .located(ResolvConf::PATH)
            .map(|file| ResolvConf::parse(file.content()));
        let policy = pod.map_or(DnsPolicy::ClusterFirst, |pod| pod.dns_policy);
        let is_assumed = node.is_none() && policy != DnsPolicy::None;
        let node = node.unwrap_or(ResolvConf {
            nameservers: vec!["the node's resolv.conf".into()],
            search: Vec::new(),
            ndots: 1,
        });
        let (conf, bypass) = match (policy, pod.is_some_and(|pod| pod.host_network)) {
            (DnsPolicy::None, _) => (ResolvConf::parse(""), Some("`dnsPolicy: None`")),
            (DnsPolicy::Default, _) => (node, Some("`dnsPolicy: Default`")),
            (DnsPolicy::ClusterFirst, true) => (
                node,
                Some("`hostNetwork` without `dnsPolicy: ClusterFirstWithHostNet`"),
            ),
            (DnsPolicy::ClusterFirst | DnsPolicy::ClusterFirstWithHostNet, _) => {
                let domain = route.domain();
                let own = [
                    format!("{namespace}.svc.{domain}"),
                    format!("svc.{domain}"),
                    domain,
                ];
                (
                    ResolvConf {
                        nameservers: Vec::new(),
                        search: [&own[..], &node.search].concat(),
                        ndots: CLUSTER_NDOTS,
                    },
                    None,
                )
            }
        };
        let mut client = Self {
            title: pod.map_or(format!("a pod in {namespace}"), |pod| {
                format!("pod {namespace}/{}", pod.name)
            }),
            address: pod.and_then(|pod| pod.ip),
            conf,
            bypass: bypass
                .map(|cause| format!("with {cause}, the pod does not ask the cluster's DNS")),
            assumptions: Vec::from_iter(
                is_assumed.then(|| "the node has no search domains (--resolv-conf FILE)".into()),
            ),
        };
        for pod in pod.into_iter() {
            client.configure(pod, route);
        }
        let mut seen = std::collections::HashSet::new();
        client
            .conf
            .search
            .retain(|domain| domain != "." && seen.insert(domain.clone()));
        Ok(Some(client))
    }

    fn configure(&mut self, pod: &Pod, route: Route) {
        let config = &pod.dns_config;
        self.conf.search.extend(config.searches.iter().cloned());
        let ndots = config
            .options
            .iter()
            .rfind(|(name, _)| name == "ndots")
            .and_then(|(_, value)| value.as_ref()?.parse().ok());
        self.conf.ndots = ndots.unwrap_or(self.conf.ndots).min(MAX_NDOTS);
        if self.bypass.is_some() {
            self.conf
                .nameservers
                .extend(config.nameservers.iter().cloned());
        }
        let first = self
            .conf
            .nameservers
            .first()
            .and_then(|server| server.parse::<IpAddr>().ok());
        if first.is_some_and(|address| leads_to(route, address)) {
            (self.bypass, self.conf.nameservers) = (None, Vec::new());
        }
    }
}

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
