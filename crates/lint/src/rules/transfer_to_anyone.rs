use coreplan_analysis::Loaded;
use coreplan_coredns::dns::RecordType;
use coreplan_coredns::server::{Act, Bind, Block, Protocol, Query, Step};
use coreplan_syntax::Span;

use super::evidence::{Trial, claims, shown};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "transfer-to-anyone",
    severity: Severity::Note,
    summary: "Anyone who can reach the server can copy a whole zone.",
    explanation: "`to *` allows zone transfers to every client, and a transfer lists every name and address in the zone. \
        The rule is silent if an `acl`, a `view` or `tsig` turns a stranger's transfer away, or if the block listens \
        only on a loopback address.",
    cure: "Name the secondary servers after `to`, or limit AXFR and IXFR with `acl`.",
    example: "
example.org {
    file db.example.org
    transfer {
        to * # fires
    }
}
--- db.example.org
@ 60 SOA ns admin 1 3600 600 86400 60
",
    check: Check::IfItStarts(check),
};

/// A query is tried for this many of a block's zones.
const MAX_ZONES: usize = 8;

fn check(loaded: &Loaded) -> Vec<Problem> {
    loaded
        .servers
        .blocks
        .iter()
        .filter_map(|block| open(loaded, block))
        .collect()
}

/// The `*` after `to`, in the `transfer` plugin or in the option of that name that came before it.
fn wildcard(block: &Block) -> Option<Span> {
    let stanzas = block.plugins.iter().flat_map(|instance| &instance.stanzas);
    let options = stanzas.flat_map(|stanza| &stanza.options);
    let grants = options.filter(|option| {
        option.spec.name == "to"
            || option.spec.name == "transfer"
                && option.args.first().is_some_and(|word| word.is("to"))
    });
    grants
        .flat_map(|option| &option.args)
        .find(|word| word.is("*"))
        .map(|word| word.span)
}

fn open(loaded: &Loaded, block: &Block) -> Option<Problem> {
    let star = wildcard(block)?;
    let is_local = |bind: &Bind| bind.address.is_some_and(|address| address.is_loopback());
    if !block.binds.is_empty() && block.binds.iter().all(is_local) {
        return None;
    }
    let claims = claims::of(block);
    let zones = claims
        .iter()
        .filter(|claim| claim.route.is_none())
        .flat_map(|claim| claim.zones_in(block));
    let mut trials = zones.take(MAX_ZONES).filter_map(|zone| {
        let probe = Trial::from_internet(loaded, block, zone, RecordType::AXFR)?.probe;
        let reply = loaded.servers.ask(&Query {
            protocol: Protocol::Tcp,
            ..probe.query()
        });
        Some(Trial { probe, reply })
    });
    // The records of a transfer are not simulated, so one that is granted ends as unknown at the word that grants it.
    let is_granted =
        |step: &Step| step.act == Act::Unknown && step.span.is_some_and(|span| span.contains(star));
    let trial = trials.find(|trial| trial.entered(block) && trial.end().is_some_and(is_granted))?;
    let message = format!(
        "any client can copy the whole zone {}",
        shown(&trial.name())
    );
    let problem = Problem::new(star, message)
        .help("name the secondary servers in place of `*`, or limit AXFR and IXFR with `acl`");
    Some(problem.witness_over_tcp(&trial.probe))
}
