use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{DNSClass, RecordType, codes, name};
use coreplan_coredns::plugin::Coverage;
use coreplan_coredns::plugins::kubernetes::Kubernetes;
use coreplan_coredns::server::{Act, Block};
use coreplan_syntax::Span;

use super::evidence::claims::{self, Claim, Listed};
use super::evidence::{MAX_TRIALS, Trial, fixes, names, shown};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "shadowed-backend",
    severity: Severity::Warning,
    summary: "A plugin ends queries that a later one was written for.",
    explanation: "Plugins run in a fixed order, whatever the written one. A backend without `fallthrough` ends every \
        query in its zones, and by default those are all of the block's. A `template` also takes names that `hosts` \
        or a zone file lists. The rule is silent where a plugin takes only its own part of what `forward` covers, \
        unless it is a `template` whose `match` takes only some of that part.",
    cure: "Add `fallthrough`, or give the plugin its own zones.",
    example: "
. {
    forward . 10.0.0.53
    hosts { # fires
        10.0.0.9 nas.lan
    }
}
",
    check: Check::IfItStarts(check),
};

/// Every claim that ends queries is compared with all the claims behind it, so only this many are examined.
const MAX_CLOSERS: usize = 64;

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut problems = Vec::new();
    for block in &loaded.servers.blocks {
        let claims = claims::of(block);
        let mut reported = HashSet::new();
        for (at, closer) in claims
            .iter()
            .enumerate()
            .filter(|(_, claim)| may_close(claim))
            .take(MAX_CLOSERS)
        {
            let found = claims[at + 1..]
                .iter()
                .find_map(|later| shadowed(loaded, block, closer, later));
            if let Some(problem) = found
                && reported.insert(closer.span)
            {
                problems.push(problem);
            }
        }
        problems.extend(taken_by_templates(loaded, block, &claims, reported));
    }
    problems
}

/// Whether it ends queries for names that it knows nothing of.
fn may_close(claim: &Claim) -> bool {
    let closed = || claim.zones.iter().filter(|zone| !claim.falls_through(zone));
    match claim.coverage {
        Coverage::Everything => false,
        Coverage::Listed | Coverage::ZoneFile => closed().next().is_some(),
        // A store holds all that there is in a zone of its own, but not in the root.
        Coverage::Store => closed().any(|zone| *zone == "."),
    }
}

fn shadowed(loaded: &Loaded, block: &Block, closer: &Claim, later: &Claim) -> Option<Problem> {
    let fails = closer.coverage == Coverage::Listed;
    let kind = closer
        .template
        .map(|template| template.record_type)
        .filter(|kind| *kind != RecordType::ANY);
    let is_other_type = later
        .template
        .zip(kind)
        .is_some_and(|(template, kind)| !template.takes(DNSClass::IN, kind));
    let mut zones = later.zones_in(block);
    let mut is_split = later.route.is_some() && !zones.iter().all(|zone| closer.covers(zone));
    // A template with a pattern takes only some of its zone's names, so it leaves the others to the `forward` too.
    if is_split && closer.template.is_some() {
        zones = closer.zones_in(block);
        zones.retain(|zone| {
            later.covers(zone) && !takes_all_that_matters(loaded, block, closer, zone)
        });
        is_split = false;
    }
    if is_other_type || is_split || !fails && later.route.is_none() {
        return None;
    }
    let kind = kind.or(later
        .template
        .map(|template| template.record_type)
        .filter(|kind| *kind != RecordType::ANY));
    let closed = zones
        .into_iter()
        .filter(|zone| closer.covers(zone) && !closer.falls_through(zone));
    let ask = |name: String| {
        Trial::inside(
            loaded,
            block,
            &name,
            kind.unwrap_or(names::usual_type(&name)),
        )
    };
    let is_ended = |trial: &Trial| {
        if fails {
            trial.ends_at(closer.span) && trial.end().is_some_and(|step| step.act == Act::Failed)
        } else {
            trial.ends_in(closer.plugin())
        }
    };
    let hosts_fails = |trial: &Trial| {
        closer.plugin() == "hosts" && trial.ends_in("hosts") && trial.answers().is_empty()
    };
    let mut trials = closed.flat_map(|zone| later.names_in(zone)).filter_map(ask);
    let trial = trials.find(|trial| is_ended(trial) || hosts_fails(trial))?;
    if serves_rewrites(loaded, block, later) {
        return None;
    }
    let plugin = closer.plugin();
    let behind = later.plugin();
    let lack = if closer.fallthrough.is_some_and(|zones| !zones.is_empty()) {
        format!("`{plugin}` falls through only for some zones, so elsewhere")
    } else {
        format!("`{plugin}` has no `fallthrough`, so")
    };
    let message = match plugin {
        "hosts" => format!(
            "{lack} every name that it does not list gets {}",
            trial.failure()
        ),
        "template" => format!(
            "{lack} every name that no `match` takes gets {}",
            trial.failure()
        ),
        _ => format!("{lack} names that it does not hold get NXDOMAIN and never reach `{behind}`"),
    };
    let mut problem =
        Problem::new(closer.span, message).label(later.span, "these queries never get here");
    if plugin != behind {
        problem = problem.note(format!(
            "`{plugin}` runs before `{behind}`, wherever it is written"
        ));
    }
    let safety = if fails { Safety::Safe } else { Safety::Unsafe };
    Some(fixes::fall_through(
        problem.witness(&trial.probe),
        loaded,
        closer,
        &[],
        safety,
    ))
}

/// Whether a template answers for `zone` itself or for any one label under it, so that no likely name is lost.
fn takes_all_that_matters(loaded: &Loaded, block: &Block, claim: &Claim, zone: &str) -> bool {
    let kind = claim.template.map_or(RecordType::A, names::type_for);
    let likely = [zone.to_string()]
        .into_iter()
        .chain(names::fresh(zone).into_iter().take(1));
    let mut trials = likely.filter_map(|name| Trial::inside(loaded, block, &name, kind));
    trials.any(|trial| {
        trial
            .end()
            .is_some_and(|step| step.plugin == "template" && step.act == Act::Answered)
    })
}

/// A `forward` may be there only for the names that rewrites make.
fn serves_rewrites(loaded: &Loaded, block: &Block, later: &Claim) -> bool {
    let renames = names::rules_of(block)
        .iter()
        .filter(|rule| rule.rename().is_some())
        .take(MAX_CLOSERS);
    renames
        .filter_map(|rule| names::taken_by(loaded, block, rule).next())
        .any(|trial| trial.ends_at(later.span))
}

/// The templates that take a name which a later backend spells out.
fn taken_by_templates(
    loaded: &Loaded,
    block: &Block,
    claims: &[Claim],
    mut reported: HashSet<Span>,
) -> Vec<Problem> {
    let templates = names::templates_of(block);
    if templates.is_empty() {
        return Vec::new();
    }
    let taken: HashSet<_> = templates
        .iter()
        .flat_map(|template| {
            template
                .zones
                .names()
                .map(|zone| (zone, template.record_type))
        })
        .collect();
    let may_be_taken = |listed: &Listed| {
        name::ancestors(listed.name).any(|zone| {
            [listed.kind, RecordType::ANY]
                .iter()
                .any(|kind| taken.contains(&(zone, *kind)))
        })
    };
    let cluster = block.plugin::<Kubernetes>().and_then(|kubernetes| {
        Some((
            names::api_service(kubernetes.primary_zone()?),
            kubernetes.span,
        ))
    });
    let api = cluster.iter().map(|(name, span)| Listed {
        plugin: "kubernetes",
        name,
        kind: RecordType::A,
        span: *span,
    });
    let listed = api
        .chain(claims::entries(block))
        .chain(claims::records(block))
        .filter(may_be_taken);
    let problem = |listed: Listed| {
        let trial = Trial::inside(loaded, block, listed.name, listed.kind)?;
        let end = trial
            .end()
            .filter(|step| step.plugin == "template" && step.act != Act::Unknown)?;
        let at = block
            .instance("template")?
            .stanzas
            .iter()
            .find(|stanza| trial.ends_at(stanza.span))?;
        let claim = claims.iter().find(|claim| at.span.contains(claim.span))?;
        if trial.rewrites().next().is_some() || !reported.insert(claim.span) {
            return None;
        }
        let name = shown(listed.name);
        let kind = codes::type_text(listed.kind);
        let behind = listed.plugin;
        let message = match end.act {
            Act::Failed => format!(
                "`template` ends the {kind} query for {name}, which gets {}",
                trial.failure()
            ),
            _ => format!(
                "`template` answers the {kind} query for {name}, so the record in `{behind}` is never used"
            ),
        };
        let problem = Problem::new(claim.span, message)
            .label(listed.span, "the query never gets here")
            .note(format!(
                "`template` runs before `{behind}`, wherever it is written"
            ))
            .witness(&trial.probe);
        Some(if end.span == Some(claim.span) && end.act == Act::Failed {
            fixes::fall_through(problem, loaded, claim, &[], Safety::Safe)
        } else {
            problem.help("narrow the template with `match` and `fallthrough`, or give the name a template above it")
        })
    };
    listed.take(MAX_TRIALS * 8).filter_map(problem).collect()
}
