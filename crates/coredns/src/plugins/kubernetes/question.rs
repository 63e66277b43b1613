//! What the labels of a name in the cluster's zone mean.

use super::NO_WILDCARDS;
use crate::Release;
use crate::dns::name;
use crate::world::cluster::Port;

/// The parts that a name leaves out are empty.
#[derive(Clone, Debug, Default)]
pub struct Question<'n> {
    /// `svc` or `pod`. Empty for the zone itself, and for those two labels alone.
    pub kind: &'n str,
    pub namespace: &'n str,
    /// Under `pod`, an address with dashes.
    pub service: &'n str,
    pub endpoint: &'n str,
    pub cluster: &'n str,
    pub ports: Ports<'n>,
    /// A topology zone.
    pub zone: String,
    /// Whether all endpoints will do if none is in that zone.
    pub only_prefers_zone: bool,
}

/// The name and protocol in `_NAME._PROTOCOL`, if there are such labels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ports<'n>(pub Option<(&'n str, &'n str)>);

impl<'n> Ports<'n> {
    /// The underscores are optional.
    pub fn new(port: &'n str, protocol: &'n str) -> Self {
        Self(Some((
            port.strip_prefix('_').unwrap_or(port),
            protocol.strip_prefix('_').unwrap_or(protocol),
        )))
    }

    pub fn is_any(self) -> bool {
        matches!(self.0, None | Some(("", "")))
    }

    /// Whether some port could match.
    pub fn is_possible(self) -> bool {
        self.0
            .is_none_or(|(_, protocol)| matches!(protocol, "tcp" | "udp" | "sctp"))
    }

    /// The numbers of the ports that match. An object without ports counts as having one with no name or number.
    pub fn select(self, ports: &[Port], release: Release) -> Vec<Option<u16>> {
        let fits = |asked: &str, own: &str| {
            matches(asked, own, release) || asked.is_empty() && release.has(&NO_WILDCARDS)
        };
        let admits = |name, protocol| {
            self.0
                .is_none_or(|asked| fits(asked.0, name) && fits(asked.1, protocol))
        };
        if ports.is_empty() && admits("", "") {
            return vec![None];
        }
        ports
            .iter()
            .filter(|port| admits(&port.name, &port.protocol))
            .map(|port| port.number)
            .collect()
    }
}

pub fn is_wildcard(label: &str, release: Release) -> bool {
    matches!(label, "*" | "any") && !release.has(&NO_WILDCARDS)
}

pub fn matches(asked: &str, own: &str, release: Release) -> bool {
    asked.eq_ignore_ascii_case(own) || is_wildcard(asked, release) || is_wildcard(own, release)
}

impl<'n> Question<'n> {
    /// `None` if no object could have such a name.
    pub fn parse(name: &'n str, zone: &str, is_multicluster: bool, is_zonal: bool) -> Option<Self> {
        let labels = name::labels_below(name, zone);
        let (kind, namespace, service, front) = match labels[..] {
            [] | ["svc" | "pod"] => return Some(Self::default()),
            [namespace, kind @ ("svc" | "pod")] => (kind, namespace, "", &[][..]),
            [ref front @ .., service, namespace, kind @ ("svc" | "pod")] => {
                (kind, namespace, service, front)
            }
            _ => return None,
        };
        let question = Self {
            kind,
            namespace,
            service,
            ..Self::default()
        };
        Some(match *front {
            [] => question,
            [endpoint] => Self {
                endpoint,
                ..question
            },
            [endpoint, cluster]
                if is_multicluster && !endpoint.starts_with('_') && !cluster.starts_with('_') =>
            {
                Self {
                    endpoint,
                    cluster,
                    ..question
                }
            }
            [port, protocol] => Self {
                ports: Ports::new(port, protocol),
                ..question
            },
            [ref zone @ .., mode @ ("pin" | "prefer"), "_zone"]
                if is_zonal && !is_multicluster && kind == "svc" =>
            {
                Self {
                    zone: zone.join("."),
                    only_prefers_zone: mode == "prefer",
                    ..question
                }
            }
            _ => return None,
        })
    }
}
