//! The parts of Kubernetes objects that matter to DNS.

use std::collections::BTreeMap;
use std::net::IpAddr;

use crate::dns::RecordType;

pub type Labels = BTreeMap<String, String>;

/// A Service or a ServiceImport.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Service {
    pub name: String,
    pub namespace: String,
    pub labels: Labels,
    pub kind: ServiceKind,
    pub ports: Vec<Port>,
    /// `externalIPs`, then the load balancer's addresses and host names.
    pub external: Vec<Host>,
    /// If so, the cluster makes its endpoints, whether or not they were supplied.
    pub has_selector: bool,
    /// A LoadBalancer whose manifest has no status.
    pub awaits_balancer: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ServiceKind {
    /// Never empty. The primary address is first.
    ClusterIp(Vec<IpAddr>),
    /// The manifest leaves the address to the cluster.
    Unassigned {
        ipv4: bool,
        ipv6: bool,
    },
    Headless,
    ExternalName(String),
}

impl Service {
    pub fn cluster_ips(&self) -> &[IpAddr] {
        if let ServiceKind::ClusterIp(addresses) = &self.kind {
            addresses
        } else {
            &[]
        }
    }

    pub fn is_headless(&self) -> bool {
        self.kind == ServiceKind::Headless
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Host {
    Address(IpAddr),
    /// With a final dot.
    Name(String),
    /// An address that was not supplied, for an A or an AAAA record.
    Unsupplied(RecordType),
}

impl Host {
    pub fn is_address(&self) -> bool {
        !matches!(self, Self::Name(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Port {
    pub name: String,
    /// In lower case.
    pub protocol: String,
    pub number: Option<u16>,
}

/// An EndpointSlice, or one subset of an Endpoints object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    /// The name of its Service, which need not exist.
    pub service: String,
    pub namespace: String,
    pub labels: Labels,
    pub ports: Vec<Port>,
    pub endpoints: Vec<Endpoint>,
}

impl Slice {
    /// The member of a cluster set that it was imported from.
    pub fn source_cluster(&self) -> &str {
        self.labels
            .get("multicluster.kubernetes.io/source-cluster")
            .map_or("", String::as_str)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Endpoint {
    pub address: IpAddr,
    pub hostname: Option<String>,
    /// The name in its `targetRef`.
    pub pod: Option<String>,
    /// Its topology zone, in lower case.
    pub zone: Option<String>,
    pub is_ready: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pod {
    pub name: String,
    pub namespace: String,
    pub labels: Labels,
    /// Its primary address. A plain manifest has none.
    pub ip: Option<IpAddr>,
    /// False once it has finished or is being deleted, when CoreDNS forgets it.
    pub is_live: bool,
    pub dns_policy: DnsPolicy,
    pub dns_config: DnsConfig,
    pub host_network: bool,
    /// Each name that `hostAliases` put in its hosts file, with its address.
    pub host_aliases: Vec<(String, IpAddr)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DnsPolicy {
    ClusterFirst,
    ClusterFirstWithHostNet,
    /// The node's resolv.conf. Despite its name it is not the default.
    Default,
    None,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DnsConfig {
    pub nameservers: Vec<String>,
    pub searches: Vec<String>,
    /// Each a name and, as for `ndots`, perhaps a value.
    pub options: Vec<(String, Option<String>)>,
}
