//! Runs each rule's example and its cases in `tests/rules/<name>.txt`. `RULE=name` keeps one rule.
//!
//! A case starts at a line `=== TITLE {SETTINGS AS JSON}`; both parts are optional. Its text is the file `Corefile`
//! until a line `--- NAME` starts another, and `--- fixed NAME` gives a file as every fix leaves it. The rule must fire
//! on exactly the lines that end in `fires`, which may be followed by a severity other than the rule's own.
#![allow(clippy::disallowed_methods)]

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use coreplan::check::{Safety, Severity, Starts};
use coreplan::text::Color;
use coreplan::{MemoryFiles, Project, Settings};
use coreplan_lint::Rule;
use coreplan_lint::rules::ALL;

#[derive(Default)]
struct Case {
    title: String,
    settings: Settings,
    files: BTreeMap<String, String>,
}

fn cases(text: &str) -> Vec<Case> {
    let mut cases = vec![Case::default()];
    let mut file = "Corefile";
    for line in text.trim_start().lines() {
        if let Some(title) = line.strip_prefix("===") {
            let settings = title
                .find('{')
                .map(|at| serde_json::from_str(&title[at..]).expect(line));
            cases.push(Case {
                title: title.into(),
                settings: settings.unwrap_or_default(),
                ..Case::default()
            });
            file = "Corefile";
        } else if let Some(name) = line.strip_prefix("--- ") {
            file = name;
        } else {
            *cases
                .last_mut()
                .unwrap()
                .files
                .entry(file.into())
                .or_default() += &format!("{line}\n");
        }
    }
    cases.retain(|case| !case.files.is_empty());
    cases
}

fn marks(rule: &Rule, files: &BTreeMap<String, String>) -> BTreeSet<(String, usize, Severity)> {
    let severity = |line: &str| match line.rsplit_once(" fires")?.1.trim() {
        "" => Some(rule.severity),
        word => serde_json::from_value(word.into()).ok(),
    };
    let lines = files.iter().flat_map(|(file, text)| {
        text.lines()
            .zip(1..)
            .map(move |(line, at)| (file, at, line))
    });
    lines
        .filter_map(|(file, at, line)| Some((file.clone(), at, severity(line)?)))
        .collect()
}

fn run(rule: &Rule, mut case: Case) -> Result<(), String> {
    let expected: Vec<_> = case
        .files
        .extract_if(.., |name, _| name.starts_with("fixed "))
        .collect();
    let open = |files: &BTreeMap<String, String>| {
        Project::open(
            Arc::new(MemoryFiles::from_iter(files)),
            &[".".into()],
            &case.settings,
        )
        .map_err(|it| it.to_string())
    };
    let project = open(&case.files)?;
    let report = project.check().map_err(|error| error.to_string())?;
    let own: Vec<_> = report
        .findings
        .iter()
        .filter(|finding| finding.rule == rule.name)
        .collect();
    let found: BTreeSet<_> = own
        .iter()
        .map(|it| (it.location.file.clone(), it.location.line, it.severity))
        .collect();
    if found != marks(rule, &case.files) {
        return Err(format!(
            "expected {:?}, got\n{}",
            marks(rule, &case.files),
            report.to_text(Color::Off, &[])
        ));
    }
    if own.iter().all(|finding| finding.fix.is_none()) && expected.is_empty() {
        return Ok(());
    }
    let fixed = project
        .fix(Safety::Unsafe)
        .map_err(|error| error.to_string())?;
    let mut files = case.files.clone();
    files.extend(
        fixed
            .changes
            .into_iter()
            .map(|change| (change.file, change.after)),
    );
    let after = open(&files)?.check().map_err(|error| error.to_string())?;
    let stays = after
        .findings
        .iter()
        .filter(|it| it.rule == rule.name)
        .count()
        > own.iter().filter(|it| it.fix.is_none()).count();
    let is_stopped = after
        .configurations
        .iter()
        .any(|it| it.starts == Starts::No);
    let differs = expected
        .iter()
        .any(|(name, text)| files[&name["fixed ".len()..]].trim_end() != text.trim_end());
    if stays || is_stopped || differs || after.findings.iter().any(|finding| finding.fix.is_some())
    {
        return Err(format!(
            "the fixes gave\n{}\n{}",
            files.into_values().collect::<String>(),
            after.to_text(Color::Off, &[])
        ));
    }
    Ok(())
}

#[test]
fn rules_fire_where_marked_and_their_fixes_settle() {
    let mut failures = Vec::new();
    for rule in ALL.iter().filter(|rule| {
        std::env::var("RULE")
            .ok()
            .is_none_or(|only| only == rule.name)
    }) {
        assert!(
            rule.example.contains(" fires"),
            "the example of {} shows nothing",
            rule.name
        );
        let path = format!(
            "{}/tests/rules/{}.txt",
            env!("CARGO_MANIFEST_DIR"),
            rule.name
        );
        for case in [
            rule.example,
            &std::fs::read_to_string(path).unwrap_or_default(),
        ]
        .into_iter()
        .flat_map(cases)
        {
            let title = format!("{}{}", rule.name, case.title);
            failures.extend(
                run(rule, case)
                    .err()
                    .map(|why| format!("=== {title}: {why}")),
            );
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
