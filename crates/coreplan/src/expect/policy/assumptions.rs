//! What a proof takes for granted. That leaves out the objects which it has tried both with and without.

use std::collections::{BTreeSet, HashSet};

use coreplan_coredns::plugins::kubernetes;
use coreplan_coredns::server::Reply;

use crate::query::{Answer, Route};

#[derive(Default)]
pub struct Assumptions {
    /// Those of the replies to the present query.
    observed: HashSet<String>,
    /// Those that some query made when it was asked one way, and not the other.
    dispensable: HashSet<String>,
    /// Those that some query made either way.
    needed: HashSet<String>,
}

impl Assumptions {
    pub fn observe(&mut self, reply: &Reply) {
        self.observed.extend(reply.assumptions.iter().cloned());
    }

    pub fn take_observed(&mut self) -> HashSet<String> {
        std::mem::take(&mut self.observed)
    }

    /// `earlier` has those of the same query, when it was asked the other way.
    pub fn compare_observed_with(&mut self, earlier: &HashSet<String>) {
        let later = self.take_observed();
        self.dispensable.extend(earlier ^ &later);
        self.needed.extend(earlier & &later);
    }

    /// The assumptions of a proof whose kinds of reply are `answers`.
    pub fn behind(&self, answers: &[Answer], route: Route) -> Vec<String> {
        let all = answers.iter().flat_map(|answer| &answer.assumptions);
        let counts =
            |text: &&String| self.needed.contains(*text) || !self.dispensable.contains(*text);
        let mut texts = BTreeSet::from_iter(all.filter(counts).map(String::as_str));
        let cluster = route.cluster.servers.world.cluster.as_ref();
        let asks_cluster = answers
            .iter()
            .any(|answer| answer.answered_by == Some(kubernetes::SPEC.name));
        if asks_cluster && !cluster.is_some_and(|cluster| cluster.is_dump()) {
            texts.insert("no Service that was not supplied is an ExternalName (--cluster FILE)");
        }
        texts.into_iter().map(String::from).collect()
    }
}
