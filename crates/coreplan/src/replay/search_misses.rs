//! Finds the queries that only a resolver's search list made.
//!
//! A pod that looks up `www.example.org` first asks for it below `NAMESPACE.svc.cluster.local`, `svc.cluster.local`,
//! `cluster.local` and the node's own search domains. A line does not say that its name was made in this way, so the
//! evidence is the shape of the name, or another step of the same walk in the log.

use std::collections::HashSet;

use coreplan_coredns::dns::{ResponseCode, name};
use coreplan_coredns::server::Reply;

use super::codes::code_of;
use crate::traffic::{Batch, LoggedCode, Traffic, Weight};

pub struct SearchMisses<'a> {
    /// Every name in the log.
    names: HashSet<&'a str>,
    /// The cluster's domain, with its final dot.
    domain: String,
    misses: Vec<Batch<'a>>,
}

impl<'a> SearchMisses<'a> {
    pub fn new(traffic: &'a Traffic, domain: &str) -> Self {
        Self {
            names: traffic
                .batches(&[])
                .map(|batch| &*batch.asked.name)
                .collect(),
            domain: name::normalize(domain),
            misses: Vec::new(),
        }
    }

    /// Counts `batch` if it is a miss. Its lines have one code, for which `reply` stands in if the log leaves it out.
    pub fn add(&mut self, batch: Batch<'a>, reply: &Reply) {
        let code = match batch.lines[0].code {
            LoggedCode::Omitted => code_of(reply),
            logged => logged.sent(),
        };
        let asked = &*batch.asked.name;
        if code == Some(ResponseCode::NXDomain)
            && (self.has_cluster_suffix(asked) || self.extends_logged_name(asked))
        {
            self.misses.push(batch);
        }
    }

    fn has_cluster_suffix(&self, asked: &str) -> bool {
        if asked == self.domain || !name::is_in(asked, &self.domain) {
            return false;
        }
        let is_logged = |labels: &[&str], suffix: &str| {
            self.names
                .contains(name::join(&labels.join("."), suffix).as_str())
        };
        match &name::labels_below(asked, &self.domain)[..] {
            // This may be the full name of a Service, an endpoint or a port that does not exist.
            [front @ .., namespace, "svc"] if is_service_name(front) => {
                is_logged(front, &name::join("svc", &self.domain))
                    || is_logged(&[front, &[namespace]].concat(), &self.domain)
            }
            [_, _, "pod"] => false,
            _ => true,
        }
    }

    /// Whether the first two or more labels were also asked by themselves, as the last step of a walk is.
    fn extends_logged_name(&self, asked: &str) -> bool {
        let suffixes = name::ancestors(asked)
            .skip(2)
            .filter(|suffix| *suffix != ".");
        let mut stems = suffixes.map(|suffix| &asked[..asked.len() - suffix.len()]);
        stems.any(|stem| self.names.contains(stem))
    }

    pub fn finish(self) -> Weight {
        Weight::of(self.misses)
    }
}

/// Whether these labels can stand before a namespace in a name that the `kubernetes` plugin answers.
fn is_service_name(labels: &[&str]) -> bool {
    match labels {
        [_service] => true,
        [_endpoint, _service] => true,
        [port, protocol, _service] => port.starts_with('_') && protocol.starts_with('_'),
        _ => false,
    }
}
