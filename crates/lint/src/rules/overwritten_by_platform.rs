use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_coredns::world::hosts_lines;
use coreplan_sources::Carrier;
use coreplan_syntax::{SourceId, Span};

use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "overwritten-by-platform",
    severity: Severity::Note,
    summary: "An edit to a Corefile that the platform writes again.",
    explanation: "k3s, AKS, EKS, RKE2, Gardener and DigitalOcean put their own Corefile back, at a restart, an \
        upgrade or within minutes. The note stands at the first line that is not the platform's.",
    cure: "Make the change where the platform reads it, such as `coredns-custom`.",
    example: r#"
=== {"platform": "k3s"}
--- coredns.yaml
kind: ConfigMap
metadata: {name: coredns}
data:
  Corefile: |
    .:53 {
        kubernetes cluster.local in-addr.arpa ip6.arpa
        forward . 10.0.0.53 # fires
    }
"#,
    check: Check::Always(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    edited(loaded).into_iter().collect()
}

fn edited(loaded: &Loaded) -> Option<Problem> {
    let configuration = &loaded.configuration;
    let spec = configuration
        .platform
        .filter(|_| configuration.carrier == Carrier::ConfigMap)?
        .spec;
    let way = spec.lasting_way?;
    let map = configuration.config_map.as_ref()?;
    let is_elsewhere = map
        .namespace()
        .is_some_and(|namespace| namespace != spec.namespace);
    if ![spec.config_map, "coredns"].contains(&map.name()) || is_elsewhere {
        return None;
    }
    let lines = |text| {
        hosts_lines(text)
            .map(|(range, words)| (range, words.filter(|word| *word != "{").collect::<Vec<_>>()))
    };
    let stock: HashSet<_> = spec
        .corefiles
        .iter()
        .flat_map(|corefile| lines(&corefile.text))
        .map(|(_, words)| words)
        .collect();
    // The cluster's domain is the platform's to fill in.
    let is_edit = |words: &Vec<&str>| {
        words.first().is_some_and(|word| *word != "kubernetes") && !stock.contains(words)
    };
    let (range, _) =
        lines(loaded.located(SourceId::ROOT).content()).find(|(_, words)| is_edit(words))?;
    let message = format!(
        "{} writes this ConfigMap again, and edits such as this line are then lost",
        spec.name
    );
    Some(Problem::new(Span::new(SourceId::ROOT, range), message).help(way))
}
