//! Reads objects, and fills in what the API server would.
//!
//! A large dump keeps only the fields in [`super::fields`], so a field that is read here must be listed there.

use std::net::IpAddr;
use std::sync::Arc;

use serde_json::Value;

use super::objects::{
    DnsConfig, DnsPolicy, Endpoint, Host, Labels, Pod, Port, Service, ServiceKind, Slice,
};
use crate::dns::name;

type Result<T> = std::result::Result<T, String>;

pub struct Object<'a> {
    pub kind: &'a str,
    pub name: String,
    pub namespace: String,
    value: &'a Value,
}

/// What DNS needs of one object.
pub enum Resource {
    Namespace(Labels),
    Service(Arc<Service>),
    ServiceImport(Arc<Service>),
    Pod(Arc<Pod>),
    Endpoints(Vec<Arc<Slice>>),
    EndpointSlice(Arc<Slice>),
}

/// YAML may have read a name or a label as a number or a boolean.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn text(value: &Value) -> Option<String> {
    scalar(value).filter(|text| !text.is_empty())
}

fn list<'a>(parent: &'a Value, field: &str) -> Result<&'a [Value]> {
    match &parent[field] {
        Value::Array(items) => Ok(items),
        Value::Null => Ok(&[]),
        _ => Err(format!("`{field}` must be a list")),
    }
}

fn texts(parent: &Value, field: &str) -> Result<Vec<String>> {
    Ok(list(parent, field)?.iter().filter_map(text).collect())
}

/// A placeholder that is filled in before the manifest is applied gives none.
fn address(value: &Value) -> Result<Option<IpAddr>> {
    let is_literal = |text: &String| {
        text.bytes()
            .all(|byte| byte.is_ascii_hexdigit() || b".:/".contains(&byte))
    };
    let parse = |text: String| {
        text.parse()
            .map_err(|_| format!("`{text}` is not an IP address"))
    };
    text(value).filter(is_literal).map(parse).transpose()
}

fn addresses<'a>(values: impl IntoIterator<Item = &'a Value>) -> Result<Vec<IpAddr>> {
    values
        .into_iter()
        .filter_map(|value| address(value).transpose())
        .collect()
}

fn ports(parent: &Value) -> Result<Vec<Port>> {
    let port = |port: &Value| {
        let number = text(&port["port"]).and_then(|number| number.parse().ok());
        if number.is_none() && port["port"].is_number() {
            return Err(format!("{} is not a port number", port["port"]));
        }
        let protocol =
            text(&port["protocol"]).map_or("tcp".into(), |protocol| protocol.to_lowercase());
        Ok(Port {
            name: text(&port["name"]).unwrap_or_default(),
            protocol,
            number,
        })
    };
    list(parent, "ports")?.iter().map(port).collect()
}

fn endpoint(value: &Value, address: IpAddr) -> Endpoint {
    Endpoint {
        address,
        hostname: text(&value["hostname"]),
        pod: text(&value["targetRef"]["name"]),
        zone: text(&value["zone"]).map(|zone| zone.to_lowercase()),
        is_ready: value["conditions"]["ready"] != false,
    }
}

impl<'a> Object<'a> {
    /// Gives nothing for other kinds, and for a namesake from another API group, such as Knative's Service.
    pub fn new(value: &'a Value) -> Result<Option<Self>> {
        let kind = value["kind"].as_str().unwrap_or_default();
        let group = value["apiVersion"]
            .as_str()
            .and_then(|version| Some(version.split_once('/')?.0));
        let is_ours = matches!(
            group,
            None | Some("discovery.k8s.io" | "multicluster.x-k8s.io")
        );
        let is_named_later =
            value["metadata"]["name"].is_null() && value["metadata"]["generateName"].is_string();
        if !super::Cluster::watches(kind) || !is_ours || is_named_later {
            return Ok(None);
        }
        let name = text(&value["metadata"]["name"])
            .ok_or(format!("this {kind} has no `metadata.name`"))?;
        let namespace = match kind {
            "Namespace" => name.clone(),
            _ => text(&value["metadata"]["namespace"]).unwrap_or("default".into()),
        };
        Ok(Some(Self {
            kind,
            name,
            namespace,
            value,
        }))
    }

    pub fn resource(&self) -> Result<Resource> {
        Ok(match self.kind {
            "Namespace" => Resource::Namespace(self.labels()),
            "Service" => Resource::Service(self.service()?.into()),
            "ServiceImport" => Resource::ServiceImport(self.service()?.into()),
            "Pod" => Resource::Pod(self.pod()?.into()),
            "Endpoints" => Resource::Endpoints(self.subsets()?.into_iter().map(Arc::new).collect()),
            _ => Resource::EndpointSlice(self.slice()?.into()),
        })
    }

    fn labels(&self) -> Labels {
        let labels = self.value["metadata"]["labels"]
            .as_object()
            .into_iter()
            .flatten();
        labels
            .map(|(key, value)| (key.clone(), scalar(value).unwrap_or_default()))
            .collect()
    }

    fn service(&self) -> Result<Service> {
        let spec = &self.value["spec"];
        let status = &self.value["status"];
        let mut external: Vec<Host> = addresses(list(spec, "externalIPs")?)?
            .into_iter()
            .map(Host::Address)
            .collect();
        for ingress in list(&status["loadBalancer"], "ingress")? {
            let host_name = text(&ingress["hostname"]).map(|host| Host::Name(name::fqdn(&host)));
            external.extend(address(&ingress["ip"])?.map(Host::Address).or(host_name));
        }
        Ok(Service {
            name: self.name.clone(),
            namespace: self.namespace.clone(),
            labels: self.labels(),
            kind: self.service_kind()?,
            ports: ports(spec)?,
            external,
            has_selector: spec["selector"]
                .as_object()
                .is_some_and(|selector| !selector.is_empty()),
            awaits_balancer: spec["type"] == "LoadBalancer" && status.is_null(),
        })
    }

    fn service_kind(&self) -> Result<ServiceKind> {
        let spec = &self.value["spec"];
        if spec["type"] == "ExternalName" {
            return text(&spec["externalName"])
                .map(ServiceKind::ExternalName)
                .ok_or("it has no `externalName`".into());
        }
        let given = match list(
            spec,
            if self.kind == "Service" {
                "clusterIPs"
            } else {
                "ips"
            },
        )? {
            [] => std::slice::from_ref(&spec["clusterIP"]),
            listed => listed,
        };
        if given[0] == "None" || spec["type"] == "Headless" {
            return Ok(ServiceKind::Headless);
        }
        let assigned = addresses(given)?;
        if !assigned.is_empty() {
            return Ok(ServiceKind::ClusterIp(assigned));
        }
        let families = texts(spec, "ipFamilies")?;
        let is_dual = spec["ipFamilyPolicy"] == "RequireDualStack";
        let has = |family: &str| is_dual || families.iter().any(|listed| listed == family);
        Ok(ServiceKind::Unassigned {
            ipv4: has("IPv4") || !has("IPv6"),
            ipv6: has("IPv6"),
        })
    }

    fn slice(&self) -> Result<Slice> {
        let mut entries = list(self.value, "endpoints")?;
        if self.value["addressType"] == "FQDN" {
            entries = &[];
        }
        let mut endpoints = Vec::new();
        for entry in entries {
            for address in addresses(list(entry, "addresses")?)? {
                endpoints.push(endpoint(entry, address));
            }
        }
        let labels = self.labels();
        let service = labels
            .get("kubernetes.io/service-name")
            .cloned()
            .unwrap_or_default();
        Ok(Slice {
            service,
            namespace: self.namespace.clone(),
            labels,
            ports: ports(self.value)?,
            endpoints,
        })
    }

    /// The slices that mirror an Endpoints object. One with no subsets still says that there are no endpoints.
    fn subsets(&self) -> Result<Vec<Slice>> {
        let slice = |subset: &Value| {
            let mut endpoints = Vec::new();
            for entry in list(subset, "addresses")? {
                endpoints.extend(address(&entry["ip"])?.map(|address| endpoint(entry, address)));
            }
            let service = self.name.clone();
            let namespace = self.namespace.clone();
            Ok(Slice {
                service,
                namespace,
                labels: self.labels(),
                ports: ports(subset)?,
                endpoints,
            })
        };
        match list(self.value, "subsets")? {
            [] => Ok(vec![slice(&Value::Null)?]),
            subsets => subsets.iter().map(slice).collect(),
        }
    }

    fn pod(&self) -> Result<Pod> {
        let spec = &self.value["spec"];
        let status = &self.value["status"];
        let dns_policy = match text(&spec["dnsPolicy"]).as_deref() {
            None | Some("ClusterFirst") => DnsPolicy::ClusterFirst,
            Some("ClusterFirstWithHostNet") => DnsPolicy::ClusterFirstWithHostNet,
            Some("Default") => DnsPolicy::Default,
            Some("None") => DnsPolicy::None,
            Some(other) => return Err(format!("`{other}` is not a `dnsPolicy`")),
        };
        let config = &spec["dnsConfig"];
        let options = list(config, "options")?
            .iter()
            .filter_map(|option| Some((text(&option["name"])?, text(&option["value"]))));
        let nameservers = texts(config, "nameservers")?;
        let searches = texts(config, "searches")?;
        let has_ended = matches!(
            status["phase"].as_str(),
            Some("Succeeded" | "Failed" | "Unknown")
        );
        let mut host_aliases = Vec::new();
        for alias in list(spec, "hostAliases")? {
            let names = texts(alias, "hostnames")?;
            for address in addresses([&alias["ip"]])? {
                host_aliases.extend(names.iter().map(|name| (name.clone(), address)));
            }
        }
        Ok(Pod {
            host_aliases,
            name: self.name.clone(),
            namespace: self.namespace.clone(),
            labels: self.labels(),
            ip: addresses([&status["podIP"], &status["podIPs"][0]["ip"]])?
                .first()
                .copied(),
            is_live: !has_ended && self.value["metadata"]["deletionTimestamp"].is_null(),
            dns_policy,
            dns_config: DnsConfig {
                nameservers,
                searches,
                options: options.collect(),
            },
            host_network: spec["hostNetwork"] == true,
        })
    }
}
