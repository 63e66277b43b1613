use coreplan_analysis::Loaded;
use coreplan_coredns::server::Block;
use coreplan_sources::Carrier;
use coreplan_syntax::{SourceId, Token};

use super::reading::respell;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "block-structure",
    severity: Severity::Error,
    summary: "Braces that do not mean what they seem to.",
    explanation: "A brace counts only as a word of its own, and the `}` of a server block must start its line. \
        CoreDNS reports such a slip many lines later, if at all; this rule points at its cause. It is a warning where \
        the file loads all the same, and for a plugin that stands outside any block and is read as a zone.",
    cure: "Put a space before each `{`, and each closing `}` on a line of its own.",
    example: "
.:53{ # fires
    whoami
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let blocks = &loaded.servers.blocks;
    let words = blocks.iter().flat_map(|block| {
        block.written.keys.last().into_iter().chain(
            block
                .written
                .directives
                .iter()
                .filter_map(|directive| directive.tokens.last()),
        )
    });
    let mut problems: Vec<Problem> = words.filter_map(|word| glued(loaded, word)).collect();
    // A glued `{` leaves its `}` without a partner, which is no second mistake.
    let reports_braces = problems.is_empty();
    problems.extend(
        blocks
            .iter()
            .filter_map(|block| stray(loaded, block, reports_braces)),
    );
    problems
}

fn glued(loaded: &Loaded, word: &Token) -> Option<Problem> {
    let rest = word
        .text
        .strip_suffix('{')
        .filter(|rest| !rest.is_empty() && !rest.ends_with(['{', '\\']))?;
    let message = format!(
        "`{word}` is one word, so CoreDNS opens no block here and takes the brace as part of it"
    );
    if word.is_quoted() || word.unknown.is_some() {
        return None;
    }
    let problem = Problem::new(word.span, message).severity(Severity::Warning);
    Some(respell(problem, loaded, word.span, &format!("{rest} {{")))
}

fn stray(loaded: &Loaded, block: &Block, reports_braces: bool) -> Option<Problem> {
    let key = block.written.keys.first()?;
    if key.is("}") && reports_braces {
        return Some(
            Problem::new(
                key.span,
                "this `}` closes nothing, so CoreDNS takes it for a zone",
            )
            .help("remove it")
            .severity(Severity::Warning),
        );
    }
    let is_plugin = !block.written.braced && loaded.servers.release.has_plugin(&key.text);
    // A file under another name may be one that a Corefile imports inside a block.
    let is_fragment = loaded.configuration.carrier == Carrier::Plain
        && key.span.source == SourceId::ROOT
        && !loaded
            .configuration
            .corefile
            .to_lowercase()
            .contains("corefile");
    if !is_plugin {
        return None;
    }
    let message = format!(
        "`{key}` stands outside any server block, so CoreDNS takes it for a zone and never runs it"
    );
    let problem = Problem::new(key.span, message)
        .help("move it inside a block; in `coredns-custom`, use a key that ends in `.override`");
    Some(problem.severity(if is_fragment {
        Severity::Note
    } else {
        Severity::Warning
    }))
}
