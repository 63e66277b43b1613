//! Runs each rule's example and its cases in `tests/rules/<name>.txt`. `RULE=name` keeps one rule.
//!
//! The format is that of [`case_file`]. A case's options are settings, and a section `--- fixed NAME` gives a file as
//! the fixes leave it. The rule must fire on exactly the lines that end in `fires`, which may be followed by a severity
//! other than the rule's own.
//!
//! What each rule says on its cases is kept in `tests/rules/snapshots`. After a change of wording, run the test with
//! `INSTA_UPDATE=always`, and read the difference.
#![allow(clippy::disallowed_methods)]

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use coreplan::check::{Finding, Safety, Severity, Starts};
use coreplan::text::Color;
use coreplan::{MemoryFiles, Project, Settings};
use coreplan_lint::{Rule, rules};
use coreplan_sources::case_file::{self, Case};

const RULES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rules");

fn cases(text: &str) -> Vec<Case<'_>> {
    case_file::read(text).unwrap()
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

/// Writes down all that a user would read of one finding.
fn describe(finding: &Finding, out: &mut String) {
    let severity = finding.severity.name();
    let mut lines = vec![format!(
        "{}: {severity}: {}",
        finding.location, finding.message
    )];
    lines.extend(
        finding
            .labels
            .iter()
            .map(|label| format!("{}: {}", label.location, label.message)),
    );
    lines.extend(finding.notes.iter().map(|note| format!("note: {note}")));
    lines.extend(finding.help.iter().map(|help| format!("help: {help}")));
    lines.extend(
        finding
            .fix
            .iter()
            .map(|fix| format!("fix ({:?}): {}", fix.safety, fix.title)),
    );
    if let Some(witness) = &finding.witness {
        let mut fields = serde_json::to_value(witness).unwrap();
        fields
            .as_object_mut()
            .unwrap()
            .retain(|_, value| !value.is_null() && *value != false);
        lines.push(format!("witness: {fields}"));
    }
    *out += &(lines.join("\n  ") + "\n");
}

/// Runs one case, and adds the rule's findings to `said`.
fn run(rule: &Rule, case: Case, said: &mut String) -> Result<(), String> {
    let settings: Settings = serde_json::from_value(case.options.into()).unwrap();
    let sections = case.sections.into_iter();
    let mut given: BTreeMap<String, String> = sections
        .map(|section| (section.name.into(), section.text))
        .collect();
    let expected: Vec<_> = given
        .extract_if(.., |name, _| name.starts_with("fixed "))
        .collect();
    let open = |files: &BTreeMap<String, String>| {
        Project::open(
            Arc::new(MemoryFiles::from_iter(files)),
            &[".".into()],
            &settings,
        )
        .map_err(|error| error.to_string())
    };
    let project = open(&given)?;
    let report = project.check().map_err(|error| error.to_string())?;
    let own: Vec<_> = report
        .findings
        .iter()
        .filter(|finding| finding.rule == rule.name)
        .collect();
    for finding in &own {
        describe(finding, said);
    }
    let found: BTreeSet<_> = own
        .iter()
        .map(|finding| {
            (
                finding.location.file.clone(),
                finding.location.line,
                finding.severity,
            )
        })
        .collect();
    if found != marks(rule, &given) {
        return Err(format!(
            "expected {:?}, got\n{}",
            marks(rule, &given),
            report.to_text(Color::Off, &[])
        ));
    }
    if own.iter().all(|finding| finding.fix.is_none()) && expected.is_empty() {
        return Ok(());
    }
    let fixed = project
        .fix(Safety::Unsafe)
        .map_err(|error| error.to_string())?;
    let mut files = given.clone();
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
        .filter(|finding| finding.rule == rule.name)
        .count()
        > own.iter().filter(|finding| finding.fix.is_none()).count();
    let is_stopped = after
        .configurations
        .iter()
        .any(|summary| summary.starts == Starts::No);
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

/// Runs a rule's example and its file of cases. Returns what the rule said, and adds the cases that fail to `failures`.
fn run_all(rule: &Rule, failures: &mut Vec<String>) -> String {
    let name = rule.name;
    assert!(
        rule.example.contains(" fires"),
        "the example of {name} shows nothing"
    );
    let path = format!("{RULES}/{name}.txt");
    let text = std::fs::read_to_string(&path).unwrap_or_default();
    assert!(!cases(&text).is_empty(), "{name} needs cases in {path}");
    let mut said = String::new();
    for case in [rule.example, &text].into_iter().flat_map(cases) {
        let title = case.heading;
        let mut own = String::new();
        if let Err(why) = run(rule, case, &mut own) {
            failures.push(format!("=== {name}{title}: {why}"));
        }
        if !own.is_empty() {
            said += &format!("==={title}\n{own}");
        }
    }
    said
}

#[test]
fn rules_fire_where_marked_and_their_fixes_settle() {
    let chosen = match std::env::var("RULE") {
        Ok(name) => vec![rules::find(&name).unwrap_or_else(|| panic!("there is no rule `{name}`"))],
        Err(_) => rules::ALL.to_vec(),
    };
    let mut failures = Vec::new();
    let said: Vec<String> = chosen
        .iter()
        .map(|rule| run_all(rule, &mut failures))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    insta::with_settings!({
        snapshot_path => "../rules/snapshots",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        for (rule, said) in chosen.iter().zip(said) {
            insta::assert_snapshot!(rule.name, said);
        }
    });
}

#[test]
fn every_file_of_cases_belongs_to_a_rule() {
    for entry in std::fs::read_dir(RULES).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        let rule = file.strip_suffix(".txt").and_then(rules::find);
        assert!(
            rule.is_some() || file == "snapshots",
            "{file} is named after no rule"
        );
    }
}
