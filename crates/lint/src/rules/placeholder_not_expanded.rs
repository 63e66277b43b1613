use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::rewrite::Rewrite;

use super::reading::{settings, stanzas};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "placeholder-not-expanded",
    severity: Severity::Warning,
    summary: "A `{label}` placeholder where the plugin takes it literally.",
    explanation: "Metadata and request placeholders are expanded in `log` formats and in the values of `rewrite edns0 \
        local`. The new name of a `rewrite name` knows only group numbers such as `{1}`, and `namespaces` knows \
        none.",
    cure: "Choose the block with a `view`, or answer from a `template`, which can read metadata.",
    example: "
. {
    metadata
    rewrite name db.test db.{kubernetes/client-namespace}.svc.cluster.local # fires
    kubernetes cluster.local
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let renames = settings::<Rewrite>(loaded)
        .flat_map(|(_, rewrite)| &rewrite.rules)
        .filter_map(|rule| rule.rename());
    let targets = renames.map(|rename| {
        (
            rename.mapping.to_span,
            &rename.mapping.to,
            "`rewrite`",
            "the new name does not exist",
        )
    });
    let options = stanzas(loaded)
        .flat_map(|(_, stanza)| &stanza.options)
        .filter(|option| option.spec.name == "namespaces");
    let namespaces = options
        .flat_map(|option| &option.args)
        .filter(|word| word.unknown.is_none());
    let namespaces = namespaces.map(|word| {
        (
            word.span,
            &word.text,
            "`namespaces`",
            "it matches no namespace",
        )
    });
    let problems = targets
        .chain(namespaces)
        .filter_map(|(span, text, owner, effect)| {
            let message = format!(
                "{owner} does not expand `{{{}}}`, so {effect}",
                placeholder(text)?
            );
            Some(
                Problem::new(span, message)
                    .help("use a `view` for each value, or a `template` with `.Meta`"),
            )
        });
    problems.collect()
}

fn placeholder(text: &str) -> Option<&str> {
    let mut labels = text
        .split('{')
        .skip(1)
        .filter_map(|rest| Some(rest.split_once('}')?.0));
    labels.find(|label| {
        label.starts_with(|character: char| character.is_ascii_alphabetic() || character == '/')
    })
}
