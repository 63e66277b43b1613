use std::collections::HashMap;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{RecordType, codes, name};
use coreplan_coredns::plugins::hosts::Hosts;
use coreplan_coredns::server::{Block, Request};
use coreplan_syntax::Span;

use super::evidence::{MAX_TRIALS, Trial, claims, shown};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "hosts-other-types",
    severity: Severity::Warning,
    summary: "A `hosts` entry hides the TXT, MX or SRV records of its name.",
    explanation: "For a name that it lists, `hosts` gives every other type an empty answer, even with `fallthrough`. \
        The rule fires only where a zone file of the block, or of `--upstream`, has such a record.",
    cure: "From 1.14.7, add `fallthrough_unsupported`. Before, use a `template` for the address in place of the entry.",
    example: "
example.org {
    hosts {
        10.0.0.20 www.example.org # fires
        fallthrough
    }
    file db.example.org
}
--- db.example.org
@   60 SOA ns admin 1 3600 600 86400 60
www 60 TXT verified
",
    check: Check::IfItStarts(check),
};

const HIDDEN: [RecordType; 3] = [RecordType::TXT, RecordType::MX, RecordType::SRV];

fn check(loaded: &Loaded) -> Vec<Problem> {
    loaded
        .servers
        .blocks
        .iter()
        .filter_map(|block| hidden(loaded, block))
        .collect()
}

fn hidden(loaded: &Loaded, block: &Block) -> Option<Problem> {
    let hosts = block
        .plugin::<Hosts>()
        .filter(|hosts| !hosts.fallthrough.is_empty() && !hosts.fallthrough_unsupported)?;
    let in_files: HashMap<_, _> = claims::records(block)
        .filter(|record| HIDDEN.contains(&record.kind))
        .map(|record| ((record.name, record.kind), record.span))
        .collect();
    let supplied = &loaded.servers.world.upstreams;
    if in_files.is_empty() && supplied.is_empty() {
        return None;
    }
    let upstream = |name: &str, kind| -> Option<Span> {
        let route = claims::routes_of(block)
            .take(MAX_TRIALS)
            .find(|route| route.takes(name))?;
        let resolver = route
            .upstreams
            .iter()
            .find_map(|upstream| supplied.get(&upstream.address()?))?;
        let reply = resolver.answer(&Request::new(name::parse(name)?, kind));
        if reply
            .answers
            .iter()
            .any(|record| record.record_type() == kind)
        {
            Some(route.span)
        } else {
            None
        }
    };
    let entries = claims::entries(block).filter(|entry| hosts.fallthrough.covers(entry.name));
    let (entry, held, trial) = entries
        .flat_map(|entry| HIDDEN.map(|kind| (entry.name, entry.span, kind)))
        .find_map(|(name, span, kind)| {
            let held = in_files
                .get(&(name, kind))
                .copied()
                .or_else(|| upstream(name, kind))?;
            Some((
                span,
                held,
                Trial::inside(loaded, block, name, kind).filter(|trial| trial.ends_in("hosts"))?,
            ))
        })?;
    let kind = codes::type_text(trial.probe.record_type);
    let message = format!(
        "{kind} queries for {} get an empty answer, because `hosts` lists the name",
        shown(&trial.name())
    );
    let problem = Problem::new(entry, message)
        .label(held, format!("the {kind} record is here"))
        .witness(&trial.probe);
    let instance = block.instance("hosts")?;
    if instance
        .spec
        .option("fallthrough_unsupported", loaded.servers.release)
        .is_none()
    {
        return Some(
            problem.help("answer the address with a `template` for type A, in place of this entry"),
        );
    }
    let edits = loaded
        .node(instance.head())
        .map(|(tree, node)| tree.append_inside(node, "fallthrough_unsupported"));
    Some(problem.fix(
        "add `fallthrough_unsupported`",
        Safety::Unsafe,
        instance.head().source,
        edits.unwrap_or_default(),
    ))
}
