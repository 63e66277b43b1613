use coreplan_analysis::Loaded;
use coreplan_coredns::setup::OptionUse;
use coreplan_coredns::spec::{OTHER, Status};

use super::reading::stanzas;
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "obsolete-option",
    severity: Severity::Note,
    summary: "An option that is deprecated, or that does nothing.",
    explanation: "It loads in this release, but a later one may refuse it.",
    cure: "Remove it, or write what the note names.",
    example: r#"
. {
    template IN A apps.test {
        answer "{{ .Name }} 60 IN A 10.0.0.9"
        upstream # fires
    }
}
"#,
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (instance, stanza) in stanzas(loaded) {
        let lines = stanza
            .options
            .chunk_by(|a, b| a.spec.name == OTHER && b.name.shares_line_with(&a.name));
        problems.extend(lines.filter_map(|line| obsolete(loaded, instance.spec.name, &line[0])));
    }
    problems
}

fn obsolete(loaded: &Loaded, plugin: &str, option: &OptionUse) -> Option<Problem> {
    let name = &option.name;
    let span = option.span();
    let release = loaded.servers.release;
    match option.spec.status {
        _ if name.unknown.is_some() => None,
        Status::Active => None,
        Status::Deprecated(instead) => Some(
            Problem::new(span, format!("`{name}` in `{plugin}` is deprecated"))
                .help(format!("use {instead}")),
        ),
        Status::Ignored if option.spec.name == OTHER => {
            let message =
                format!("`{plugin}` has no option `{name}`, and CoreDNS {release} skips it");
            Some(Problem::new(span, message).help("correct or remove it"))
        }
        Status::Ignored => {
            let line = loaded
                .node(span)
                .filter(|(_, node)| node.range == span.range());
            let problem = Problem::new(
                span,
                format!("`{name}` in `{plugin}` does nothing in CoreDNS {release}"),
            );
            Some(problem.fix(
                "remove it",
                Safety::Safe,
                span.source,
                line.map(|(tree, node)| tree.remove(node)),
            ))
        }
    }
}
