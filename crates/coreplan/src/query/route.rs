//! The servers that a query meets: the cluster's DNS and, for a pod's query, any node cache before it.

use std::cell::RefCell;

use coreplan_analysis::Loaded;
use coreplan_coredns::Servers;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::plugins::forward::Upstream;
use coreplan_coredns::plugins::kubernetes::Kubernetes;
use coreplan_coredns::server::session::{Courses, Dice, Link, Session, explore};
use coreplan_coredns::server::{Query, Reply};
use coreplan_coredns::world::{Outage, UpstreamName};
use coreplan_sources::{Carrier, Configuration, Error};

use super::pod::Client;
use super::{Answer, Question, lookup, require_upstream, upstreams_of};
use crate::project::Project;

/// How many of the courses that chance can take are followed.
pub(crate) const MAX_COURSES: usize = 256;

#[derive(Clone, Copy)]
pub(crate) struct Route<'a> {
    pub node_cache: Option<&'a Loaded>,
    pub cluster: &'a Loaded,
    /// The running servers. Without them, each query meets servers that have just started.
    pub session: Option<&'a RefCell<Session>>,
}

impl<'a> Route<'a> {
    pub fn through(project: &'a Project) -> Result<Self, Error> {
        match project.found.configurations.len() {
            2 if let [route] = Self::all(project)?[..] => Ok(route),
            _ => Self::in_dump(project).unwrap_or_else(|| {
                Ok(Self {
                    node_cache: None,
                    cluster: project.only()?,
                    session: None,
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
            session: None,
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
                session: None,
            });
        }
        routes.extend(caches.into_iter().map(|cluster| Self {
            node_cache: None,
            cluster,
            session: None,
        }));
        Ok(routes)
    }

    pub fn answer(self, question: &Question) -> Result<Answer, Error> {
        let query = self.query_for(question)?;
        let Some(client) = Client::of(question, self)? else {
            return Ok(self.ask(self.cluster_process(), &query));
        };
        self.node_cache
            .iter()
            .try_for_each(|cache| cache.require_start("NodeLocal DNSCache would not start"))?;
        let mut answer = lookup::walk(self, &client, question, query);
        if let Some(lookup) = &answer.lookup {
            let glibcs = lookup
                .attempts
                .iter()
                .filter(|attempt| lookup.glibc.tried.contains(&attempt.name));
            answer.waited = glibcs.fold(0.0, |sum, attempt| sum + attempt.waited);
        }
        Ok(answer)
    }

    pub fn query_for(self, question: &Question) -> Result<Query, Error> {
        self.cluster.require_start("CoreDNS would not start")?;
        question.to_query(self.cluster.configuration.port)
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

    /// Asks the node cache, if there is one, which may send the query on to the cluster's DNS.
    pub fn ask_from_pod(self, query: &Query) -> Answer {
        if self.node_cache.is_none() {
            return self.ask(0, query);
        }
        self.ask(
            0,
            &Query {
                address: None,
                port: None,
                ..query.clone()
            },
        )
    }

    /// The servers, in the order in which a pod's query meets them.
    pub fn processes(self) -> Vec<&'a Loaded> {
        self.node_cache.into_iter().chain([self.cluster]).collect()
    }

    pub fn cluster_process(self) -> usize {
        usize::from(self.node_cache.is_some())
    }

    pub fn configurations(self) -> Vec<&'a Servers> {
        self.processes()
            .into_iter()
            .map(|loaded| &loaded.servers)
            .collect()
    }

    pub fn upstreams(self) -> impl Iterator<Item = &'a Upstream> {
        self.processes().into_iter().flat_map(upstreams_of)
    }

    /// Refuses an outage of something that is not an upstream.
    pub fn require_outages(self) -> Result<(), Error> {
        for outage in &self.cluster.servers.world.outages {
            require_upstream(&outage.upstream, self.upstreams())?;
        }
        Ok(())
    }

    /// The upstreams by which the node cache reaches the cluster's DNS: wherever it sends the cluster's own names.
    pub fn cluster_labels(self) -> Vec<String> {
        let Some(cache) = self.node_cache else {
            return Vec::new();
        };
        let own =
            name::parse(&format!("kubernetes.default.svc.{}", self.domain())).unwrap_or_default();
        let mut reply = cache
            .servers
            .ask_during(&[], &Query::new(own, RecordType::A));
        reply.hops.pop().map(|hop| hop.to).unwrap_or_default()
    }

    /// A session in which the servers have just started.
    pub fn start(self, dice: Dice) -> Session {
        self.start_during(&[], dice)
    }

    /// Like [`Self::start`], with these outages besides those of the world.
    fn start_during(self, outages: &[Outage], dice: Dice) -> Session {
        let mut session = Session::new(
            &[&self.cluster.servers.world.outages, outages].concat(),
            dice,
        );
        if self.node_cache.is_some() {
            session.link(Link {
                upstreams: self
                    .cluster_labels()
                    .iter()
                    .map(|label| UpstreamName::parse(label))
                    .collect(),
                process: self.cluster_process(),
                port: self.cluster.configuration.port,
            });
        }
        session
    }

    /// The reply of one process for each course that chance can take, with these further outages.
    pub fn replies(self, process: usize, query: &Query, outages: &[Outage]) -> Courses<Reply> {
        self.each_course(outages, |session| self.reply_in(session, process, query))
    }

    fn ask(self, process: usize, query: &Query) -> Answer {
        let ask_in = |session: &mut Session| {
            let reply = self.reply_in(session, process, query);
            Answer::among(&self.processes(), process, query, reply)
        };
        match self.session {
            Some(session) => ask_in(&mut session.borrow_mut()),
            None => Answer::of_courses(self.each_course(&[], ask_in)),
        }
    }

    /// What `ask` gets from a fresh session, for each course that chance can take.
    fn each_course<T>(self, outages: &[Outage], ask: impl Fn(&mut Session) -> T) -> Courses<T> {
        explore(MAX_COURSES, |dice| {
            let mut session = self.start_during(outages, dice);
            session.join_midway();
            (ask(&mut session), session.into_dice())
        })
    }

    fn reply_in(self, session: &mut Session, process: usize, query: &Query) -> Reply {
        let ticket = session.submit(session.now(), process, query.clone());
        session.finish(&self.configurations(), ticket)
    }
}

fn is_labelled_kube_dns(configuration: &Configuration) -> bool {
    configuration.workload.as_ref().is_some_and(|workload| {
        workload.object.namespace() == Some("kube-system")
            && workload.pod.str_at("metadata.labels.k8s-app") == Some("kube-dns")
    })
}
