//! The patterns by which a play chooses its hosts, and the ranges by which an inventory lists them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use glob::Pattern;
use regex::Regex;

use super::reader::one_or_many;
use crate::document::Node;

/// An inventory with more hosts is not read further.
pub(super) const MOST_HOSTS: usize = 10_000;

static RANGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[([0-9]+|[a-z]):([0-9]+|[a-z])(?::([1-9][0-9]{0,3}))?\]")
        .expect("the pattern is valid")
});

/// The terms of a play's `hosts`, without subscripts such as `[0]`.
pub(super) fn terms(hosts: &Node) -> Vec<&str> {
    let written = one_or_many(hosts).iter().filter_map(Node::as_str);
    let terms = written.flat_map(|text| text.split([':', ',']));
    terms
        .filter_map(|term| term.split('[').next())
        .map(str::trim)
        .filter(|term| !term.is_empty())
        .collect()
}

/// Whether a host is among those that `hosts` chooses. A template or a regular expression may choose any.
pub(super) fn chooses(hosts: &Node, host: &str, groups: &BTreeSet<String>) -> bool {
    let terms = terms(hosts);
    if terms.iter().any(|term| term.contains(['{', '~'])) {
        return true;
    }
    let fits = |term: &str| {
        let mut names = groups.iter().map(String::as_str).chain([host]);
        Pattern::new(term).is_ok_and(|pattern| names.any(|name| pattern.matches(name)))
    };
    let mut plain = terms
        .iter()
        .filter(|term| !term.starts_with(['!', '&']))
        .peekable();
    let is_listed = plain.peek().is_none() || plain.any(|term| fits(term));
    is_listed
        && terms
            .iter()
            .filter_map(|term| term.strip_prefix('&'))
            .all(fits)
        && !terms
            .iter()
            .filter_map(|term| term.strip_prefix('!'))
            .any(fits)
}

/// The names that one such as `ns[01:03].example.test:2222` stands for, as far as is needed to pass the limit.
pub(super) fn expanded(written: &str) -> Vec<String> {
    let mut names = vec![String::new()];
    let mut read = 0;
    for range in RANGE.captures_iter(written) {
        let (first, last) = (&range[1], &range[2]);
        let step = range
            .get(3)
            .and_then(|step| step.as_str().parse().ok())
            .unwrap_or(1);
        let parts: Vec<String> = match (first.parse::<usize>(), last.parse::<usize>()) {
            (Ok(start), Ok(end)) => {
                let width = if first.starts_with('0') {
                    first.len()
                } else {
                    0
                };
                (start..=end)
                    .step_by(step)
                    .take(MOST_HOSTS + 1)
                    .map(|number| format!("{number:0width$}"))
                    .collect()
            }
            _ => (first.as_bytes()[0]..=last.as_bytes()[0])
                .step_by(step)
                .map(|letter| char::from(letter).into())
                .collect(),
        };
        let between = &written[read..range.get_match().start()];
        let longer = names.iter().flat_map(|name| {
            parts
                .iter()
                .map(move |part| format!("{name}{between}{part}"))
        });
        names = longer.take(MOST_HOSTS + 1).collect();
        read = range.get_match().end();
    }
    let rest = &written[read..];
    let tail = match rest.split_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() => host,
        _ => rest,
    };
    names.into_iter().map(|name| name + tail).collect()
}
