use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::hosts::{Entry, Hosts, WILDCARDS};

use super::evidence::shown;
use super::reading::settings;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "hosts-wildcard",
    severity: Severity::Warning,
    summary: "A `hosts` entry has a `*` that is taken literally.",
    explanation: "Before 1.14.5 `hosts` has no wildcards. From then on, only a leading `*.` is one.",
    cure: "Use a `template`, or list each name.",
    example: r#"
=== {"coredns": "1.12.1"}
. {
    hosts {
        10.0.0.9 *.apps.test # fires
    }
}
"#,
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let is_literal = |entry: &&Entry| {
        entry.name == "*." || entry.name[usize::from(entry.is_wildcard)..].contains('*')
    };
    settings::<Hosts>(loaded)
        .flat_map(|(_, hosts)| hosts.entries())
        .filter(is_literal)
        .map(literal)
        .collect()
}

fn literal(entry: &Entry) -> Problem {
    let message = format!(
        "`hosts` takes the `*` in `{}` literally, so the entry matches no real name",
        shown(&entry.name)
    );
    let problem = Problem::new(entry.span, message).note(format!(
        "a leading `*.` is a wildcard {}",
        WILDCARDS.releases
    ));
    match (
        entry
            .name
            .strip_prefix("*.")
            .filter(|zone| !zone.is_empty() && !zone.contains('*')),
        &entry.address,
    ) {
        (Some(zone), Ok(address)) => {
            let kind = if address.is_ipv4() { "A" } else { "AAAA" };
            let answer = format!("answer \"{{{{ .Name }}}} 60 IN {kind} {address}\"");
            problem.help(format!(
                "use a template:\ntemplate IN {kind} {} {{\n    {answer}\n}}",
                shown(zone)
            ))
        }
        _ => problem.help("use a `template` with `match`, or list each name"),
    }
}
