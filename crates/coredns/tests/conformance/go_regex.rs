//! Compares regular expressions with Go's own.

use coreplan_coredns::Release;
use coreplan_coredns::go::regex::{Error, Pattern};

/// Random patterns, each with what Go 1.26's `FindStringSubmatch` found in every text, or `null` if Go refused it.
const RECORDED: &str = include_str!("../data/go_regex.jsonl");
const TEXTS: [&str; 4] = ["", "a.b.", "ab1-A.ba", "aab{,2}[&]\nb_ <"];
/// Patterns of one character, each with the ASCII characters that Go 1.26 matches with it, or `null` if
/// Go refuses it. Other characters cannot stand in a query's name.
const CLASSES: &str = include_str!("../data/go_classes.jsonl");

type Found = Vec<Option<Vec<String>>>;

fn found(pattern: &str) -> Option<Found> {
    let pattern = Pattern::new(pattern, Release::newest()).ok()?;
    Some(
        TEXTS
            .map(|text| {
                Some(
                    pattern
                        .captures(text)?
                        .into_iter()
                        .map(String::from)
                        .collect(),
                )
            })
            .into(),
    )
}

#[test]
fn agrees_with_go() {
    let cases = RECORDED
        .lines()
        .map(|line| serde_json::from_str::<(String, Option<Found>)>(line).unwrap());
    let differing: Vec<_> = cases
        .filter(|(pattern, real)| found(pattern) != *real)
        .collect();
    assert_eq!(differing, []);
}

fn members(pattern: &str) -> Option<String> {
    let pattern = Pattern::new(pattern, Release::newest()).ok()?;
    Some(
        ('\0'..='\x7f')
            .filter(|member| pattern.is_match(&member.to_string()))
            .collect(),
    )
}

#[test]
fn classes_have_the_members_that_go_gives_them() {
    let cases = CLASSES
        .lines()
        .map(|line| serde_json::from_str::<(String, Option<String>)>(line).unwrap());
    let differing: Vec<_> = cases
        .filter(|(pattern, real)| members(pattern) != *real)
        .collect();
    assert_eq!(differing, []);
}

#[test]
fn syntax_of_later_go_is_refused_by_earlier_releases() {
    for (pattern, before, first) in [
        ("(?<name>a)", "1.11.3", "1.11.4"),
        (r"\p{Letter}", "1.12.3", "1.12.4"),
    ] {
        let loads = |release| Pattern::new(pattern, Release::parse(release).unwrap()).is_ok();
        assert_eq!((loads(before), loads(first)), (false, true), "{pattern}");
    }
}

#[test]
fn a_pattern_past_the_limits_gets_no_verdict() {
    let repeats = "a".to_string() + &"*(?i)".repeat(100_000);
    for pattern in [
        "(".repeat(100_000),
        repeats,
        "a{1000}".repeat(1_000),
        r"\pN".repeat(100_000),
    ] {
        assert!(matches!(
            Pattern::new(&pattern, Release::newest()),
            Err(Error::TooLarge(_))
        ));
    }
}
