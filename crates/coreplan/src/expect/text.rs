//! Test results, for a terminal and as JUnit XML.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{TestReport, TestResult};
use crate::text::{BAD, Color, DIM, GOOD, count, printable, some_of};

impl TestReport {
    /// The text that `coreplan test` prints.
    pub fn to_text(&self, color: Color) -> String {
        let mut out = String::new();
        let failed: Vec<&TestResult> = self
            .results
            .iter()
            .filter(|result| !result.failures.is_empty())
            .collect();
        let mut shown = Vec::<(&TestResult, String, Vec<String>)>::new();
        let mut positions = HashMap::new();
        for result in &failed {
            let text = details(result, color);
            let key = (
                result.location.to_string(),
                result.location.column,
                text.clone(),
            );
            let position = *positions.entry(key).or_insert(shown.len());
            if position == shown.len() {
                shown.push((result, text, Vec::new()));
            }
            shown[position].2.push(result.configuration.clone());
        }
        for (result, text, names) in shown {
            out += &color.paint(
                BAD,
                format_args!(
                    "FAIL {}: {} on {}",
                    result.location,
                    result.title,
                    some_of(&names, 4)
                ),
            );
            out.extend(
                text.lines()
                    .map(|line| format!("\n  {line}").trim_end_matches(' ').to_string()),
            );
            out += "\n\n";
        }
        let mut proved: IndexMap<_, Vec<String>> = IndexMap::new();
        for result in self
            .results
            .iter()
            .filter(|result| result.proof.is_some() && result.failures.is_empty())
        {
            let key = (
                result.location.to_string(),
                result.location.column,
                &result.title,
            );
            proved
                .entry(key)
                .or_default()
                .push(result.configuration.clone());
        }
        for ((place, _, title), names) in proved {
            out += &color.paint(
                GOOD,
                format_args!("proved {place}: {title} on {}", some_of(&names, 4)),
            );
            out += "\n";
        }
        for part in &self.unreached {
            out += &(color.paint(
                DIM,
                format_args!("not reached: {} at {}", part.what, part.location),
            ) + "\n");
        }
        let summary = format!(
            "{}: {} passed, {} failed",
            count(self.results.len(), "test"),
            self.results.len() - failed.len(),
            failed.len()
        );
        out + &color.paint(if failed.is_empty() { GOOD } else { BAD }, summary) + "\n"
    }

    /// One test suite for each file of tests, with the configuration as each case's class.
    pub fn to_junit(&self) -> String {
        let totals = |results: &[TestResult]| {
            format!(
                r#"tests="{}" failures="{}""#,
                results.len(),
                results
                    .iter()
                    .filter(|result| !result.failures.is_empty())
                    .count()
            )
        };
        let mut out = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"coreplan\" {}>\n",
            totals(&self.results)
        );
        for suite in self
            .results
            .chunk_by(|a, b| a.location.file == b.location.file)
        {
            let file = xml(&suite[0].location.file);
            out += &format!("  <testsuite name=\"{file}\" {}>\n", totals(suite));
            for result in suite {
                let name = xml(&result.title);
                let class = xml(&result.configuration);
                let line = result.location.line;
                out += &format!(
                    r#"    <testcase name="{name}" classname="{class}" file="{file}" line="{line}""#
                );
                let body: Vec<String> = details(result, Color::Off).lines().map(xml).collect();
                out += &match result.failures.first() {
                    Some(first) => {
                        format!(
                            "><failure message=\"{}\">{}</failure></testcase>\n",
                            xml(first),
                            body.join("\n")
                        )
                    }
                    None => "/>\n".into(),
                };
            }
            out += "  </testsuite>\n";
        }
        out + "</testsuites>\n"
    }
}

fn details(result: &TestResult, color: Color) -> String {
    let failures = result
        .failures
        .iter()
        .map(|failure| format!("{}\n", printable(failure)));
    failures
        .chain(
            result
                .reply
                .iter()
                .map(|reply| format!("\n{}", reply.to_text(color))),
        )
        .collect()
}

fn xml(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "?");
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
