use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{RecordType, codes, name};
use coreplan_coredns::plugin::Coverage;
use coreplan_coredns::server::{Act, Block};

use super::evidence::claims::{self, Claim};
use super::evidence::{MAX_TRIALS, Trial, names, shown, unless_imported};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "no-last-resort",
    severity: Severity::Warning,
    summary: "Some queries pass every plugin of a block and get SERVFAIL.",
    explanation: "`fallthrough` passes a query to the next plugin of the same block, never to another block. If no \
        `forward` is there to take it, or any name outside the zones of `kubernetes`, the client gets SERVFAIL. It is \
        a note where the block's zones are just the names that it answers, where `hosts` or `kubernetes` has a zone of \
        its own and only unlisted names fail, and where the block imports files that were not supplied.",
    cure: "Add a `forward` to the block.",
    example: "
. {
    hosts { # fires
        10.0.0.9 nas.example.test
        fallthrough
    }
}
",
    check: Check::IfItStarts(check),
};

/// Zones with names that are not the author's own.
const SHARED_ZONES: [&str; 4] = [".", "arpa.", "in-addr.arpa.", "ip6.arpa."];

fn check(loaded: &Loaded) -> Vec<Problem> {
    loaded
        .servers
        .blocks
        .iter()
        .filter_map(|block| dead_end(loaded, block).or_else(|| one_family(loaded, block)))
        .collect()
}

fn dead_end(loaded: &Loaded, block: &Block) -> Option<Problem> {
    // An address in the zone's place is a matter of `not-a-zone`.
    let is_for_all = |zone: &str| zone == "." || shown(zone).parse::<std::net::IpAddr>().is_ok();
    if claims::routes_of(block).any(|route| is_for_all(&route.from) && route.except.is_empty()) {
        return None;
    }
    let claims = claims::of(block);
    let passes_on = |claim: &&Claim| claim.fallthrough.is_some_and(|zones| !zones.is_empty());
    let is_zone_file = |claim: &&Claim| claim.coverage == Coverage::ZoneFile;
    claims
        .iter()
        .find(|claim| claim.plugin() == "kubernetes" || passes_on(claim) && !is_zone_file(claim))?;
    let left = claims
        .iter()
        .filter_map(|claim| claim.route.map(|route| &route.except).or(claim.fallthrough));
    let zones = block
        .keys
        .iter()
        .map(|key| key.zone.as_str())
        .chain(left.flat_map(|zones| zones.names()));
    let names: Vec<String> = zones.take(MAX_TRIALS / 8).flat_map(names::fresh).collect();
    let usual = names.iter().map(|name| (name, names::usual_type(name)));
    let other = names
        .iter()
        .filter(|name| !name::is_reverse(name))
        .map(|name| (name, RecordType::AAAA));
    let mut trials = usual
        .chain(other)
        .filter_map(|(name, kind)| Trial::inside(loaded, block, name, kind));
    let trial = trials.find(|trial| trial.runs_out(block) && trial.rewrites().next().is_none())?;
    let name = trial.name();
    let kind = trial.probe.record_type;
    let what = if kind == RecordType::AAAA {
        format!("{} queries for names", codes::type_text(kind))
    } else {
        "names".into()
    };
    let message = format!(
        "no plugin in this block answers {what} such as {}, so they get {}",
        shown(&name),
        trial.failure()
    );
    let passed = |claim: &&Claim| {
        trial
            .steps()
            .any(|step| step.act == Act::Passed && step.plugin == claim.plugin())
    };
    let mut covering = claims.iter().filter(|claim| claim.covers(&name));
    let excepted = covering.find_map(|claim| claim.route?.except.longest(&name));
    let last = claims
        .iter()
        .rev()
        .filter(|claim| claim.covers(&name))
        .filter(passes_on)
        .find(passed);
    let help = match claims::routes_of(block).next() {
        Some(_) => "add a `forward .` to this block, for the names that no other `forward` takes",
        None => "add a `forward` to this block",
    };
    let problem = match (excepted, last) {
        (Some(zone), _) => Problem::new(zone.span, message)
            .help("give this zone a `forward` or a server block of its own"),
        (None, Some(claim)) => Problem::new(claim.span, message)
            .note("`fallthrough` leads to the next plugin of this block, never to another block")
            .help(help),
        (None, None) => Problem::new(block.head(), message).help(help),
    };
    let is_whole_name = |zone: &str| {
        Trial::inside(loaded, block, zone, RecordType::A)
            .is_some_and(|trial| trial.reply.hops.is_empty() && !trial.answers().is_empty())
    };
    let is_for_single_names = kind != RecordType::AAAA
        && block
            .keys
            .iter()
            .take(MAX_TRIALS)
            .all(|key| is_whole_name(&key.zone));
    // There, SERVFAIL most likely just takes the place of NXDOMAIN.
    let is_own_zone = excepted.is_none()
        && last.is_some_and(|claim| matches!(claim.plugin(), "hosts" | "kubernetes"))
        && block
            .keys
            .iter()
            .any(|key| name::is_in(&name, &key.zone) && !SHARED_ZONES.contains(&key.zone.as_str()));
    let problem = problem.severity(if is_for_single_names || is_own_zone {
        Severity::Note
    } else {
        RULE.severity
    });
    Some(unless_imported(problem, loaded, block).witness(&trial.probe))
}

/// A template answers A queries, and nothing takes the AAAA queries that clients send with them.
fn one_family(loaded: &Loaded, block: &Block) -> Option<Problem> {
    if claims::routes_of(block).any(|route| route.from == ".") {
        return None;
    }
    let templates = names::templates_of(block).iter().take(MAX_TRIALS);
    templates.filter(|template| template.record_type == RecordType::A).find_map(|template| {
        let name = names::of_template(template).into_iter().next()?;
        let answered = Trial::inside(loaded, block, &name, RecordType::A)?;
        let trial = Trial::inside(loaded, block, &name, RecordType::AAAA)?;
        if answered.answers().is_empty() || !trial.runs_out(block) {
            return None;
        }
        let message = format!("no plugin in this block answers AAAA queries for names such as {}, so they get {}", shown(&name), trial.failure());
        let problem = Problem::new(template.span, message)
            .note("clients ask for both families: musl then fails the whole lookup, and glibc retries first")
            .help("add a template that gives an empty answer:\ntemplate IN AAAA {\n    rcode NOERROR\n}");
        Some(unless_imported(problem, loaded, block).witness(&trial.probe))
    })
}
