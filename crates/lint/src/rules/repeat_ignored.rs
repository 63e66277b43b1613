use coreplan_analysis::Loaded;
use coreplan_coredns::setup::Stanza;

use super::reading::stanzas;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "repeat-ignored",
    severity: Severity::Warning,
    summary: "A second use of a plugin that reads only the first.",
    explanation: "Some plugins, such as `reload`, `bufsize` and `etcd`, neither refuse a repeat in one block nor read \
        it. The rule is silent if the repeat says the same as the first.",
    cure: "Keep one, or move the second to a server block of its own.",
    example: "
. {
    reload
    reload 5s # fires
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let words = |stanza: &Stanza| loaded.servers.sources.slice(stanza.span).split_whitespace();
    let unread =
        stanzas(loaded).filter(|(instance, stanza)| !stanza.is_read && instance.stanzas[0].is_read);
    let problems = unread
        .filter(|(instance, stanza)| words(stanza).ne(words(&instance.stanzas[0])))
        .map(|(instance, stanza)| {
            let message = format!(
                "CoreDNS reads only the first `{}` of a block, so this one has no effect",
                stanza.name
            );
            Problem::new(stanza.span, message)
                .label(instance.head(), "only this counts")
                .help("keep one of the two")
        });
    problems.collect()
}
