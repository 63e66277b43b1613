use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::name;
use coreplan_coredns::go;
use coreplan_coredns::plugins::hosts::{Entry, Hosts, SPEC};
use coreplan_coredns::suggest::nearest;
use coreplan_syntax::Span;

use super::evidence::shown;
use super::reading::{FALSE_QUOTES, byte_order_mark, is_stand_in, respell, settings};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "hosts-entry-skipped",
    severity: Severity::Warning,
    summary: "A line of `hosts` that CoreDNS skips in silence.",
    explanation: "An entry is an address and then its names. Any other line is dropped, a misspelt option too, and so \
        is an entry whose names all lie outside the plugin's zones. A hosts file may list names for other zones. A \
        name with a comma, a port or a scheme is kept as it is, and matches no query.",
    cure: "Correct the line, or widen the zones of `hosts` and its block.",
    example: "
. {
    hosts {
        10.0.0.300 nas.lan # fires
    }
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    // A snippet's entries may be meant for any of the blocks that import it.
    let entries = settings::<Hosts>(loaded).flat_map(|(_, hosts)| &hosts.inline.entries);
    let mut settled: HashSet<Span> = entries
        .filter(|entry| entry.is_served)
        .map(|entry| entry.span)
        .collect();
    let mut problems = Vec::new();
    for (block, hosts) in settings::<Hosts>(loaded) {
        let skipped = hosts.file.skipped.iter().chain(&hosts.inline.skipped);
        problems.extend(skipped.filter_map(|(line, first)| malformed(loaded, *line, first)));
        let mut lines = HashSet::new();
        for entry in hosts.entries() {
            if let Some(problem) = punctuated(loaded, entry)
                && lines.insert(entry.span)
            {
                problems.push(problem);
            }
        }
        settled.extend(lines);
        if block.keys.iter().any(|key| key.unknown.is_some())
            || block
                .instance("hosts")
                .is_some_and(|instance| instance.gap.is_some())
        {
            continue;
        }
        let dropped = hosts
            .inline
            .entries
            .iter()
            .filter(|entry| settled.insert(entry.span));
        problems.extend(dropped.map(|entry| outside_zones(hosts, entry)));
    }
    problems
}

fn outside_zones(hosts: &Hosts, entry: &Entry) -> Problem {
    let message = format!(
        "`{}` is outside the zones of `hosts`, so CoreDNS drops the entry",
        shown(&entry.name)
    );
    let zones = hosts
        .zones
        .0
        .iter()
        .map(|zone| zone.span)
        .reduce(Span::to)
        .unwrap_or(hosts.span);
    let help = match name::parent(&entry.name) {
        Some(zone) if hosts.zones.names().all(name::is_reverse) => {
            format!(
                "reverse lookups too need the name's own zone: `hosts /dev/null {}`",
                shown(zone)
            )
        }
        _ => "write the name in full, or add its zone".into(),
    };
    Problem::new(entry.span, message)
        .label(zones, "its zones")
        .help(help)
}

fn punctuated(loaded: &Loaded, entry: &Entry) -> Option<Problem> {
    let name = shown(&entry.name);
    let mark = name
        .chars()
        .find(|character| ",;:/".contains(*character) || FALSE_QUOTES.contains(character))?;
    let written = loaded.servers.sources.slice(entry.span);
    // What follows `//` or `;` is a comment that does no harm.
    let is_remark = written
        .split_whitespace()
        .any(|word| word.starts_with("//") || word.starts_with(';'));
    let is_known = loaded.servers.sources[entry.span.source]
        .text
        .hole_in(&entry.span.range())
        .is_none();
    let is_name = name.contains(|character: char| character.is_ascii_alphabetic())
        && name.parse::<std::net::IpAddr>().is_err();
    if !is_name || !is_known || is_remark || written.contains(['{', '$']) {
        return None;
    }
    let message = format!("the `{mark}` is part of the name `{name}`, so no query matches it");
    Some(Problem::new(entry.span, message).help("write bare host names, with spaces between them"))
}

fn malformed(loaded: &Loaded, line: Span, first: &str) -> Option<Problem> {
    let release = loaded.servers.release;
    let sources = &loaded.servers.sources;
    let text = &sources[line.source].text;
    let written = sources.slice(line);
    if is_stand_in(first)
        || text.hole_in(&line.range()).is_some()
        || written.contains(first) && first.contains('{')
    {
        return None;
    }
    // Before a comment or on an empty line, the mark costs no entry.
    if written == "\u{feff}" {
        return None;
    }
    if let Some(problem) = byte_order_mark(loaded, line, "CoreDNS skips it") {
        return Some(problem);
    }
    if go::ip(first, release).is_some() {
        return Some(Problem::new(
            line,
            format!("no name follows {first}, so CoreDNS skips the line"),
        ));
    }
    let problem = Problem::new(
        line,
        format!("`{first}` is not an IP address, so CoreDNS skips the line"),
    );
    let words: Vec<&str> = written.split_whitespace().collect();
    Some(
        match (
            &words[..],
            nearest(first, SPEC.options.iter().map(|option| option.name)),
        ) {
            ([name, address], _) if go::ip(address, release).is_some() => {
                respell(problem, loaded, line, &format!("{address} {name}"))
            }
            (_, Some(option)) if option != first && first.len() > 2 => {
                respell(problem, loaded, line, &written.replacen(first, option, 1))
            }
            _ => problem.help("write one address, and then its names"),
        },
    )
}
