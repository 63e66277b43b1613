//! The servers that a query meets: the cluster's DNS and, for a pod's query, any node cache before it.

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::plugins::kubernetes::Kubernetes;
use coreplan_coredns::server::{Protocol, Query};
use coreplan_sources::{Carrier, Configuration, Error};

use super::pod::Client;
use super::{Answer, Question, lookup};
use crate::project::Project;

#[derive(Clone, Copy)]
pub(crate) struct Route<'a> {
    pub node_cache: Option<&'a Loaded>,
    pub cluster: &'a Loaded,
}

impl<'a> Route<'a> {
    pub fn through(project: &'a Project) -> Result<Self, Error> {
        match project.found.configurations.len() {
            2 if let [route] = Self::all(project)?[..] => Ok(route),
            _ => Self::in_dump(project).unwrap_or_else(|| {
                Ok(Self {
                    node_cache: None,
                    cluster: project.only()?,
                })
            }),
        }
    }

    /// Among one cluster's objects, which may hold copies and other CoreDNS servers, the one that pods ask.
    fn in_dump(project: &'a Project) -> Option<Result<Self, Error>> {
        let all = &project.found.configurations;
        let is_one_cluster = all.len() > 1
            && all
                .iter()
                .all(|configuration| configuration.cluster == all[0].cluster);
        let only = |fits: fn(&Configuration) -> bool| {
            let mut fitting = (0..all.len()).filter(|at| is_one_cluster && fits(&all[*at]));
            fitting
                .next()
                .filter(|_| fitting.next().is_none())
                .map(|at| project.loaded(at))
        };
        let cluster = only(|configuration| {
            configuration.carrier != Carrier::NodeCache && is_labelled_kube_dns(configuration)
        })
        .or_else(|| {
            only(|configuration| {
                configuration.config_map.as_ref().is_some_and(|map| {
                    (map.namespace(), map.name()) == (Some("kube-system"), "coredns")
                })
            })
        })?;
        let node_cache = only(|configuration| {
            configuration.carrier == Carrier::NodeCache && configuration.workload.is_some()
        })
        .or_else(|| only(|configuration| configuration.carrier == Carrier::NodeCache));
        Some(cluster.within_limits().map(|cluster| Self {
            node_cache,
            cluster,
        }))
    }

    /// One for each configuration, except that a node cache joins the one that is applied with it.
    pub fn all(project: &'a Project) -> Result<Vec<Self>, Error> {
        let (mut caches, clusters): (Vec<_>, Vec<_>) = project
            .map(|_, loaded| loaded)?
            .into_iter()
            .partition(|loaded| loaded.configuration.carrier == Carrier::NodeCache);
        let is_pair = caches.len() == 1 && clusters.len() == 1;
        let mut routes = Vec::new();
        for cluster in clusters {
            let is_beside = |cache: &&Loaded| {
                is_pair || cache.configuration.cluster == cluster.configuration.cluster
            };
            routes.push(Self {
                node_cache: caches
                    .iter()
                    .position(is_beside)
                    .map(|at| caches.remove(at)),
                cluster,
            });
        }
        routes.extend(caches.into_iter().map(|cluster| Self {
            node_cache: None,
            cluster,
        }));
        Ok(routes)
    }

    pub fn answer(self, question: &Question) -> Result<Answer, Error> {
        self.cluster.require_start("CoreDNS would not start")?;
        let query = question.to_query(self.cluster.configuration.port)?;
        let Some(client) = Client::of(question, self)? else {
            return Ok(ask(self.cluster, &query));
        };
        self.node_cache
            .iter()
            .try_for_each(|cache| cache.require_start("NodeLocal DNSCache would not start"))?;
        Ok(lookup::walk(self, &client, question, query))
    }

    /// Such as `cluster.local`.
    pub fn domain(self) -> String {
        let plugins = self
            .cluster
            .servers
            .blocks
            .iter()
            .filter_map(|block| block.plugin::<Kubernetes>());
        let mut zones = plugins.flat_map(|kubernetes| kubernetes.zones.names());
        zones
            .find(|zone| *zone != "." && !zone.ends_with(".arpa."))
            .unwrap_or("cluster.local")
            .trim_end_matches('.')
            .into()
    }

    /// Asks the node cache, if there is one, and follows what it sends on to the cluster's DNS.
    pub fn ask_from_pod(self, query: &Query) -> Answer {
        let Some(cache) = self.node_cache else {
            return ask(self.cluster, query);
        };
        let to_cache = Query {
            address: None,
            port: None,
            ..query.clone()
        };
        let mut first = ask(cache, &to_cache);
        // The cluster's DNS is wherever the cache sends the cluster's own names.
        let own =
            name::parse(&format!("kubernetes.default.svc.{}", self.domain())).unwrap_or_default();
        let cluster_dns = cache
            .servers
            .ask(&Query::new(own, RecordType::A))
            .hops
            .pop()
            .map(|hop| hop.to);
        let Some(hop) = first
            .forwarded
            .pop_if(|hop| Some(&hop.to) == cluster_dns.as_ref())
        else {
            return first;
        };
        let mut onward = Query {
            protocol: Protocol::Tcp,
            ..query.clone()
        };
        onward
            .request
            .set_name(name::parse(&hop.name).unwrap_or_default());
        let mut second = ask(self.cluster, &onward);
        // The cache saw a stand-in, so what it would keep is only a ceiling on the real TTL.
        let cached_for = first
            .cached_for
            .zip(second.lowest_ttl())
            .map(|(most, ttl)| most.min(ttl))
            .max(second.cached_for);
        for step in second.trace.iter_mut() {
            step.depth += 1;
        }
        let after = first
            .trace
            .iter()
            .rposition(|step| step.action == super::Action::Forwarded)
            .map_or(0, |at| at + 1);
        first.trace.splice(after.., second.trace);
        first.assumptions.extend(second.assumptions);
        first.assumptions.push(
            "cluster DNS sees the pod's address; behind a node cache it really sees the node's"
                .into(),
        );
        first
            .forwarded
            .extend([hop].into_iter().chain(second.forwarded));
        let Answer {
            name,
            block,
            trace,
            assumptions,
            forwarded,
            ..
        } = first;
        Answer {
            name,
            block,
            trace,
            assumptions,
            forwarded,
            cached_for,
            ..second
        }
    }
}

fn is_labelled_kube_dns(configuration: &Configuration) -> bool {
    configuration.workload.as_ref().is_some_and(|workload| {
        workload.object.namespace() == Some("kube-system")
            && workload.pod.str_at("metadata.labels.k8s-app") == Some("kube-dns")
    })
}

fn ask(loaded: &Loaded, query: &Query) -> Answer {
    Answer::new(loaded, query, loaded.servers.ask(query))
}
