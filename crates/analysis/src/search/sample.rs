//! Makes up the names that the author of a test is likely to have had in mind, to serve as examples.
//!
//! They say nothing of the other names that the test accepts. That takes the automata in `sets`.

use coreplan_coredns::dns::name;
use coreplan_coredns::plugin::Matcher;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

pub const FRESH_LABEL: &str = "example";
pub const FRESH_NAME: &str = "example.org.";
/// At most this many texts are made up for one regular expression.
const MAX_TEXTS: usize = 48;
const LONGEST_NAME: usize = 255;

/// Whether a query can have this name, spelled just so.
pub fn is_name(text: &str) -> bool {
    name::parse(text).is_some_and(|parsed| name::key(&parsed) == text)
}

/// Texts that are likely to be names in `zone` that match, from the first `most` forms of a pattern.
pub fn guesses(matcher: &Matcher, zone: &str, most: usize) -> Vec<String> {
    let home = if zone == "." { FRESH_NAME } else { zone };
    // This completes the start of a name, so that it lies in the zone.
    let ended = |text: &str| {
        let filler = if text.is_empty() || text.ends_with(['-', '_']) {
            FRESH_LABEL
        } else {
            ""
        };
        format!(
            "{text}{filler}{}{home}",
            if text.ends_with('.') { "" } else { "." }
        )
    };
    // This completes the end of a name, so that it starts with a valid label.
    let begun = |text: &str| {
        format!(
            "{}{text}",
            if text.starts_with(['.', '-']) {
                FRESH_LABEL
            } else {
                ""
            }
        )
    };
    // A piece of text may be a whole name, or a part of one in the zone. The likelier reading comes first.
    let inside = |text: &str| {
        let alone = begun(&name::fqdn(text));
        let placed = begun(&ended(text));
        let stands_alone = name::is_in(&alone, zone)
            && alone.matches('.').count() > 1 + usize::from(text.len() < 6);
        if stands_alone {
            [alone, placed]
        } else {
            [placed, alone]
        }
    };
    match matcher {
        Matcher::Name(literal) => vec![literal.clone()],
        Matcher::Zone(zone) => children(zone).take(1).chain([zone.clone()]).collect(),
        Matcher::Prefix(text) => vec![ended(text), name::fqdn(text), ended(&format!("{text}x"))],
        Matcher::Suffix(text) if text == "." => vec![FRESH_NAME.into()],
        Matcher::Suffix(text) if text.starts_with('.') => vec![begun(text), text[1..].into()],
        Matcher::Suffix(text) => vec![
            name::join(FRESH_LABEL, text),
            text.clone(),
            format!("x{text}"),
        ],
        Matcher::Substring(text) => inside(text)
            .into_iter()
            .chain([ended(&format!("x{text}x"))])
            .collect(),
        Matcher::Regex(pattern) => {
            let Ok(tree) = regex_syntax::parse(pattern) else {
                return Vec::new();
            };
            let is_closed = tree.properties().look_set_suffix().contains(Look::End);
            let mut found = Vec::new();
            // A wildcard may be what has to take the zone.
            let in_zone = name::join(FRESH_LABEL, home);
            for (filler, most) in [(FRESH_LABEL, most), (in_zone.trim_end_matches('.'), 1)] {
                for text in texts(&tree, filler)
                    .iter()
                    .take(most)
                    .map(|text| text.to_lowercase())
                {
                    if is_closed {
                        found.push(begun(&name::fqdn(&text)))
                    } else {
                        found.extend(inside(&text))
                    }
                }
            }
            found
        }
        Matcher::Form(_)
        | Matcher::Type(_)
        | Matcher::Class(_)
        | Matcher::Client(_)
        | Matcher::Opaque(_) => Vec::new(),
    }
}

/// Names below `zone`, without end. In a reverse zone, the first ones are those of whole addresses.
pub fn children(zone: &str) -> impl Iterator<Item = String> {
    let labels_to_address = |(top, labels): (&str, usize)| {
        if !name::is_in(zone, top) {
            return None;
        }
        labels
            .checked_sub(name::labels_below(zone, top).len())
            .filter(|count| *count > 0)
    };
    let missing = [("in-addr.arpa.", 4), ("ip6.arpa.", 32)]
        .into_iter()
        .find_map(labels_to_address);
    let addresses = missing.into_iter().flat_map(move |missing| {
        let firsts: &[&str] = if zone.ends_with("ip6.arpa.") {
            &["2", "f", "7"]
        } else {
            &["10", "192", "77", "203"]
        };
        firsts.iter().map(move |first| match missing {
            1 => name::join(first, zone),
            _ => format!("9.{}{first}.{zone}", "0.".repeat(missing - 2)),
        })
    });
    let usual: &[&str] = if zone == "." {
        &["example.org", "example.net", "example.com"]
    } else {
        &[FRESH_LABEL]
    };
    let numbered = (2..).map(move |number| name::join(&format!("{FRESH_LABEL}{number}"), zone));
    addresses
        .chain(usual.iter().map(move |label| name::join(label, zone)))
        .chain(numbered)
}

/// Texts that `tree` matches: a plain one, then others that each differ from it in one choice.
fn texts(tree: &Hir, filler: &str) -> Vec<String> {
    let mut found = match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![String::new()],
        HirKind::Literal(literal) => vec![String::from_utf8_lossy(&literal.0).into()],
        // On its own, a `.` is nearly always meant as a dot.
        HirKind::Class(class) => members(class, if holds(class, '%') { ".a" } else { "a1-." }),
        HirKind::Capture(group) => texts(&group.sub, filler),
        HirKind::Repetition(repeat) => {
            let least = repeat.min as usize;
            let most = repeat.max.map_or(usize::MAX, |most| most as usize);
            let mut found = Vec::new();
            let mut once = texts(&repeat.sub, filler);
            if let HirKind::Class(class) = repeat.sub.kind() {
                let fits = |text: &&str| {
                    (least..=most).contains(&text.len()) && text.chars().all(|c| holds(class, c))
                };
                found.extend(
                    [filler, "a.b", "a-1", "10"]
                        .into_iter()
                        .filter(fits)
                        .map(String::from),
                );
                once = members(class, "a1-");
            }
            let longest = if most < 64 { most } else { least + 2 };
            let times = |text: &String, count: usize| text.repeat(count.min(LONGEST_NAME));
            found.extend(once.iter().map(|text| times(text, least.max(1).min(most))));
            found.extend(
                once.first()
                    .into_iter()
                    .flat_map(|text| [times(text, least), times(text, longest)]),
            );
            found
        }
        HirKind::Concat(parts) => {
            let choices: Vec<Vec<String>> = parts.iter().map(|part| texts(part, filler)).collect();
            let with = |varied: usize, choice: usize| -> Option<String> {
                let picks = choices
                    .iter()
                    .enumerate()
                    .map(|(at, texts)| texts.get(if at == varied { choice } else { 0 }));
                picks.map(|text| text.map(String::as_str)).collect()
            };
            let all =
                (1..MAX_TEXTS).flat_map(|choice| (0..parts.len()).map(move |at| (at, choice)));
            let varied = all
                .filter(|(at, choice)| *choice < choices[*at].len())
                .take(MAX_TEXTS);
            [(0, 0)]
                .into_iter()
                .chain(varied)
                .filter_map(|(at, choice)| with(at, choice))
                .collect()
        }
        HirKind::Alternation(branches) => {
            let choices: Vec<Vec<String>> = branches
                .iter()
                .map(|branch| texts(branch, filler))
                .collect();
            (0..MAX_TEXTS)
                .flat_map(|choice| {
                    choices
                        .iter()
                        .filter_map(move |texts| texts.get(choice).cloned())
                })
                .collect()
        }
    };
    let mut seen = std::collections::HashSet::new();
    found.retain(|text| text.len() <= LONGEST_NAME && seen.insert(text.clone()));
    found.truncate(MAX_TEXTS);
    found
}

fn holds(class: &Class, letter: char) -> bool {
    match class {
        Class::Unicode(class) => class
            .iter()
            .any(|range| (range.start()..=range.end()).contains(&letter)),
        Class::Bytes(class) => class
            .iter()
            .any(|range| (range.start()..=range.end()).contains(&(letter as u8))),
    }
}

/// Those of `preferred` that `class` holds, then both ends of its letters and of its digits.
fn members(class: &Class, preferred: &str) -> Vec<String> {
    let held = |letters: &str| {
        letters
            .chars()
            .filter(|letter| holds(class, *letter))
            .collect::<Vec<_>>()
    };
    let mut found = held(preferred);
    if !holds(class, '%') || found.is_empty() {
        for range in ["abcdefghijklmnopqrstuvwxyz", "0123456789", "_."].map(held) {
            found.extend(range.first().into_iter().chain(range.last()));
        }
    }
    found.into_iter().map(String::from).collect()
}
