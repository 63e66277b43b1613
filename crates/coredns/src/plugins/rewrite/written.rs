//! Rules as they are written, for `merge` and `migrate`.

use coreplan_syntax::{Edit, Node, Tree};

use super::setup::{MATCHES, MODES, TYPES};
use crate::dns::name;
use crate::release::Direction;

/// A rule's type and match type, in lower case, and how many words they and the mode take up.
fn head(words: &[&str]) -> (String, String, usize) {
    let mut taken = 0;
    let mut one_of = |known: &[&str]| {
        let word = words.get(taken)?.to_lowercase();
        known
            .contains(&word.as_str())
            .then(|| taken += 1)
            .map(|()| word)
    };
    one_of(MODES);
    (
        one_of(TYPES).unwrap_or_default(),
        one_of(MATCHES).unwrap_or("exact".into()),
        taken,
    )
}

/// A rule's type and what it matches, however it is spelt.
pub fn identity(line: &[&str], block: &[&str]) -> String {
    let words = [line, block].concat();
    let (kind, how, taken) = head(&words);
    let [subject, second, third] =
        [0, 1, 2].map(|at| words.get(taken + at).copied().unwrap_or_default());
    let names = if how == "regex" {
        subject.into()
    } else {
        name::normalize(subject)
    };
    match kind.as_str() {
        "name" | "ttl" | "cname" => format!("{kind} {how} {names}"),
        "rcode" => format!("{kind} {how} {names} {}", second.to_uppercase()),
        "edns0" if subject.eq_ignore_ascii_case("local") => {
            format!("edns0 local {third}").to_lowercase()
        }
        _ => format!("{kind} {subject}").to_lowercase(),
    }
}

/// Without final dots, an exact `cname` rule loads in an older release but never matches.
pub fn add_dots(tree: &Tree, rule: &Node, direction: Direction) -> Result<Vec<Edit>, String> {
    let words: Vec<_> = rule
        .arguments()
        .iter()
        .chain(rule.children().iter().flat_map(|line| &line.words))
        .collect();
    let (kind, how, taken) = head(&Vec::from_iter(words.iter().map(|word| word.text.as_str())));
    if direction == Direction::Into || kind != "cname" || how != "exact" {
        return Ok(Vec::new());
    }
    let edits = words[taken..]
        .iter()
        .filter(|word| !name::is_fqdn(&word.text))
        .map(|word| {
            if word.text.ends_with('}')
                || tree
                    .text
                    .hole_in(&word.range)
                    .is_some_and(|hole| hole.range.end >= word.range.end)
            {
                return Err(format!(
                    "`{}` must end in a dot before 1.14.7, and its value is not known",
                    word.text
                ));
            }
            Ok(Edit::insert(
                word.range.end - usize::from(tree.content()[..word.range.end].ends_with('"')),
                ".",
            ))
        });
    edits.collect()
}
