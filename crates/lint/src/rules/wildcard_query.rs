use std::cell::LazyCell;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{RData, Record, RecordType, name};
use coreplan_coredns::plugins::kubernetes::NO_WILDCARDS;
use coreplan_coredns::server::Block;
use coreplan_coredns::world::cluster::ServiceKind;
use coreplan_syntax::Span;

use super::evidence::{MAX_TRIALS, Trial, claims, cluster, names, shown};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "wildcard-query",
    severity: Severity::Warning,
    summary: "A rewrite or CNAME leads to a wildcard name in the cluster domain.",
    explanation: "Before 1.9.0 `kubernetes` took the labels `*` and `any` to match every Service, namespace or port. \
        Since then such names get NXDOMAIN. On an older release this is a note. The rule is silent where a Service \
        or namespace in the input is really called `any`.",
    cure: "Name one Service. A headless Service can select all the pods that the wildcard stood for.",
    example: "
. {
    rewrite name all.example.test any.apps.svc.cluster.local # fires
    kubernetes cluster.local
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let Some((home, settings)) = cluster::blocks(loaded).next() else {
        return Vec::new();
    };
    let Some(domain) = cluster::domain_of(settings) else {
        return Vec::new();
    };
    let objects = loaded.servers.world.cluster.as_deref();
    let is_any_real = LazyCell::new(|| {
        loaded.configuration.objects.iter().any(|object| {
            matches!(object.kind(), "Service" | "Namespace") && object.name() == "any"
        }) || objects.is_some_and(|cluster| {
            cluster.namespace("any").is_some()
                || cluster.services().any(|service| service.name == "any")
        })
    });
    let is_wildcard = |target: &str| {
        let is_wild = |label: &&str| *label == "*" || *label == "any" && !*is_any_real;
        name::is_in(target, domain) && name::labels_below(target, domain).iter().any(is_wild)
    };
    let mut problems = Vec::new();
    for (block, rule) in names::rules(loaded) {
        let Some(mapping) = rule
            .rename()
            .map(|rename| &rename.mapping)
            .filter(|mapping| is_wildcard(&mapping.to))
        else {
            continue;
        };
        let is_asked = |trial: &Trial| {
            trial.ends_in("kubernetes") && trial.rewrites().last() == Some(rule.span)
        };
        let trial = names::taken_by(loaded, block, rule).find(is_asked);
        problems
            .extend(trial.map(|trial| {
                problem(loaded, mapping.to_span, "the new name", &mapping.to, &trial)
            }));
    }
    let written = loaded
        .servers
        .blocks
        .iter()
        .flat_map(|block| aliases(loaded, block));
    let services = objects
        .into_iter()
        .flat_map(|cluster| cluster.services())
        .filter_map(|service| match &service.kind {
            ServiceKind::ExternalName(target) if is_wildcard(target) => Some((
                settings.span,
                format!(
                    "the target of Service {}/{}",
                    service.namespace, service.name
                ),
                target.clone(),
            )),
            _ => None,
        });
    for (at, what, target) in written
        .chain(services)
        .filter(|(.., target)| is_wildcard(target))
        .take(MAX_TRIALS)
    {
        let trial = Trial::beside(loaded, home, &target, RecordType::A);
        let trial =
            trial.filter(|trial| trial.ends_in("kubernetes") && trial.rewrites().next().is_none());
        problems.extend(trial.map(|trial| problem(loaded, at, &what, &target, &trial)));
    }
    problems
}

/// The targets of the CNAME records that zone files hold and templates make.
fn aliases(loaded: &Loaded, block: &Block) -> Vec<(Span, String, String)> {
    let target = |record: &Record| {
        if let RData::CNAME(target) = &record.data {
            Some(name::key(&target.0))
        } else {
            None
        }
    };
    let listed = claims::placed(block)
        .filter_map(|(.., placed)| Some((placed.span, target(&placed.record)?)));
    let templates = names::templates_of(block)
        .iter()
        .filter(|template| !template.answer.is_empty())
        .take(MAX_TRIALS);
    let made = templates.filter_map(|template| {
        let trial = Trial::inside(
            loaded,
            block,
            names::of_template(template).first()?,
            names::type_for(template),
        )?;
        let at = template
            .answer
            .iter()
            .map(|answer| answer.word.span)
            .find(|span| trial.ends_at(*span))?;
        Some((at, target(trial.answers().first()?)?))
    });
    listed
        .chain(made)
        .map(|(at, target)| (at, "the CNAME's target".into(), target))
        .collect()
}

fn problem(loaded: &Loaded, at: Span, what: &str, target: &str, trial: &Trial) -> Problem {
    let (severity, fate) = if loaded.servers.release.has(&NO_WILDCARDS) {
        (RULE.severity, "gets NXDOMAIN: since 1.9.0")
    } else {
        (
            Severity::Note,
            "will get NXDOMAIN after an upgrade: from 1.9.0",
        )
    };
    let message = format!(
        "{what}, {}, {fate} `*` and `any` are no wildcards to `kubernetes`",
        shown(target)
    );
    let help =
        "name one Service; a headless one can select all the pods that the wildcard stood for";
    Problem::new(at, message)
        .severity(severity)
        .help(help)
        .witness(&trial.probe)
}
