//! Proofs and complete comparisons, checked against every name over a small alphabet.
//!
//! The ignored tests are the same with many more cases: `cargo test --test jobs proofs -- --ignored --nocapture`.

mod generate;
mod policies;
mod sets;

use coreplan::diff::{ChangeClass, Diff, DiffOptions};
use coreplan::expect::Verdict;
use coreplan::query::{Action, Answer, Step};
use coreplan::{Project, Question};
use coreplan_coredns::dns::name;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::generate::seeded;
use crate::open;

fn draw<T>(strategy: impl Strategy<Value = T>, count: usize) -> Vec<T> {
    let mut runner = TestRunner::new(seeded(1));
    let mut next = || strategy.new_tree(&mut runner).unwrap().current();
    (0..count).map(|_| next()).collect()
}

/// Every name in the zones `y` and `z` with up to so many characters of `a`, `b`, `1` and `.` in front.
fn every_name(longest: usize) -> Vec<String> {
    let mut fronts = vec![String::new()];
    for length in 0..longest {
        let longer = fronts.iter().filter(|front| front.len() == length);
        let longer =
            longer.flat_map(|front| ["a", "b", "1", "."].map(|letter| format!("{front}{letter}")));
        fronts.extend(longer.collect::<Vec<_>>());
    }
    let names = fronts
        .iter()
        .flat_map(|front| [format!("{front}.y."), format!("{front}.z.")]);
    let valid = names.filter(|text| !text.starts_with('.') && !text.contains(".."));
    valid.chain(["y.".into(), "z.".into()]).collect()
}

fn project(corefile: &str) -> Project {
    open(&[("Corefile", corefile)], json!({}))
}

fn ask(project: &Project, name: &str) -> Answer {
    project.query(&Question::new(name, "A")).unwrap()
}

/// All that a client or an upstream sees, but for TTLs.
fn effect(answer: &Answer) -> String {
    let records = answer.answer.iter().chain(&answer.unverified);
    let records = Vec::from_iter(records.map(|record| (record.name(), record.data())));
    format!(
        "{:?}",
        (answer.outcome, answer.rcode, &answer.forwarded, records)
    )
}

/// What all the queries of one change have in common on one side: the plugin that ends them, and what kind of reply it gives.
fn route(answer: &Answer) -> String {
    let ends = |step: &&Step| {
        step.depth == 0
            && matches!(
                step.action,
                Action::Answered | Action::Forwarded | Action::Failed
            )
    };
    let plugin = answer.trace.iter().rfind(ends).map(|step| step.plugin);
    let upstreams = answer
        .forwarded
        .last()
        .filter(|_| plugin == Some("forward"))
        .map(|hop| &hop.to);
    let lack = answer
        .answer
        .is_empty()
        .then_some((answer.outcome, answer.rcode));
    format!("{:?}", (plugin, upstreams, lack))
}

/// Whether a zone, or a pattern between slashes, holds the name.
fn declares(value: &str, asked: &str) -> bool {
    match value.strip_prefix('/').and_then(|it| it.strip_suffix('/')) {
        Some(pattern) => regex::Regex::new(pattern).unwrap().is_match(asked),
        None => name::is_in(asked, &name::fqdn(value)),
    }
}

fn compare(old: &str, new: &str) -> Diff {
    project(old)
        .diff(&project(new), &DiffOptions::default())
        .unwrap()
}

fn proofs_have_no_counter_example(cases: usize, longest: usize) {
    let names = every_name(longest);
    let mut counts = [0; 3];
    for corefile in draw(generate::tangled_corefile(), cases) {
        let project = project(&corefile);
        for zone in ["z", "a.z", "y"] {
            let policy =
                format!("{{name: '*.{zone}', type: A, server: ':53', never_forwarded_to: public}}");
            let result = policies::run(&corefile, &policy).unwrap();
            let leaks = |name: &&String| {
                let hops = ask(&project, name).forwarded;
                hops.iter().any(|hop| hop.to == ["9.9.9.9:53"])
            };
            let inside = names
                .iter()
                .filter(|text| name::is_in(text, &format!("{zone}.")));
            let shortest = inside.filter(leaks).min_by_key(|name| name.len());
            let verdict = result.proof.unwrap().verdict;
            counts[verdict as usize] += 1;
            match verdict {
                Verdict::Proved => assert_eq!(shortest, None, "{zone}\n{corefile}"),
                Verdict::Refuted => {
                    let found = result.reply.unwrap().name;
                    assert!(leaks(&&found), "{found}\n{corefile}");
                    assert!(
                        shortest.is_none_or(|name| found.len() <= name.len()),
                        "{found} {shortest:?}\n{corefile}"
                    );
                }
                Verdict::Undecided => {}
            }
        }
    }
    println!("proved, refuted and undecided: {counts:?}");
    assert!(
        counts[0].min(counts[1]) > cases / 3 && counts[2] < cases / 3,
        "{counts:?}"
    );
}

fn complete_comparisons_miss_nothing(cases: usize, longest: usize) {
    let names = every_name(longest);
    let mut complete = 0;
    let mut changed = 0;
    for [old, new] in draw(generate::tangled_pair(), cases) {
        let diff = compare(&old, &new);
        if !diff.complete {
            continue;
        }
        complete += 1;
        let projects = [project(&old), project(&new)];
        for asked in &names {
            let [before, after] = projects.each_ref().map(|project| ask(project, asked));
            if effect(&before) == effect(&after) {
                continue;
            }
            changed += 1;
            let mut rows = diff
                .changes
                .iter()
                .filter(|change| change.class != ChangeClass::Ttl);
            let is_reported = rows.any(|change| {
                let is_declared = change.expect.iter().any(|value| declares(value, asked));
                let shown =
                    [&change.before, &change.after].map(|answer| answer.as_ref().map(route));
                is_declared && shown == [Some(route(&before)), Some(route(&after))]
            });
            assert!(
                is_reported,
                "{asked}\n{old}\n{new}\n{}",
                diff.to_text(coreplan::text::Color::Off)
            );
        }
    }
    println!("{complete} of {cases} pairs are complete, with {changed} changed names");
    assert!(complete > cases / 2 && changed > cases);
}

fn usual_edits_are_complete(cases: usize) {
    let pairs = draw(generate::usual_pair(), cases);
    let diffs = pairs.iter().map(|[old, new]| (compare(old, new), old, new));
    let mut incomplete = 0;
    for (diff, old, new) in diffs.filter(|(diff, ..)| !diff.complete) {
        incomplete += 1;
        println!("{old}{new}{}", diff.to_text(coreplan::text::Color::Off));
    }
    println!("{} of {cases} pairs are complete", cases - incomplete);
    assert!(incomplete * 20 <= cases);
}

#[test]
fn no_name_refutes_a_proof() {
    proofs_have_no_counter_example(30, 3);
}

#[test]
fn no_change_escapes_a_complete_comparison() {
    complete_comparisons_miss_nothing(50, 3);
}

#[test]
fn nearly_every_edit_near_a_pattern_is_complete() {
    usual_edits_are_complete(40);
}

#[test]
#[ignore = "it takes minutes"]
fn no_name_refutes_many_proofs() {
    proofs_have_no_counter_example(1_000, 5);
}

#[test]
#[ignore = "it takes minutes"]
fn no_change_escapes_many_comparisons() {
    complete_comparisons_miss_nothing(1_000, 5);
}

#[test]
#[ignore = "it takes minutes"]
fn nearly_all_of_many_edits_are_complete() {
    usual_edits_are_complete(1_000);
}
