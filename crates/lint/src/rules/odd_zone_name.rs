use std::net::IpAddr;

use coreplan_analysis::Loaded;
use coreplan_coredns::server::Key;
use coreplan_coredns::zones::Transport;

use super::evidence::shown;
use super::reading::{odd_character, respell};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "odd-zone-name",
    severity: Severity::Warning,
    summary: "A server block for a zone that no client asks about.",
    explanation: "CoreDNS takes almost any word for a zone. A `*` is no wildcard there, an address is not where the \
        block listens, and stray punctuation becomes part of the name. The block then gets no queries.",
    cure: "Write the plain zone: it covers every name below it. To listen on one address, use `bind`.",
    example: "
*.apps.test { # fires
    forward . 10.0.0.53
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let keys = loaded.servers.blocks.iter().flat_map(|block| &block.keys);
    keys.filter(|key| key.unknown.is_none() && key.transport != Transport::Unix)
        .filter_map(|key| odd(loaded, key))
        .collect()
}

fn odd(loaded: &Loaded, key: &Key) -> Option<Problem> {
    let zone = shown(&key.zone);
    let written = loaded.servers.sources.slice(key.span);
    if let Ok(address) = zone.trim_matches(['[', ']']).parse::<IpAddr>() {
        let message =
            format!("{address} is read as the name of a zone, so this block gets no queries");
        let help = format!(
            "to listen there, write `.:{}` and add `bind {address}` to the block",
            key.port
        );
        return Some(Problem::new(key.span, message).help(help));
    }
    // Stray braces are a matter of `block-structure`.
    if zone == "}" || zone.ends_with('{') {
        return None;
    }
    let odd = odd_character(&key.zone)?;
    let message = format!(
        "the `{}` is part of the zone's name, so this block gets no queries",
        odd.escape_default()
    );
    let problem = Problem::new(key.span, message);
    Some(match odd {
        '*' if zone == "*" => respell(
            problem,
            loaded,
            key.span,
            &written.replacen('*', ".", 1).replace("..", "."),
        ),
        '*' if zone.starts_with("*.") => {
            respell(problem, loaded, key.span, &written.replacen("*.", "", 1))
        }
        ',' => problem.help("separate zones with spaces"),
        _ if !odd.is_ascii() => {
            problem.help("remove it, or write an international name in its `xn--` form")
        }
        _ => problem.help("a zone has only letters, digits, `-`, `_` and dots"),
    })
}
