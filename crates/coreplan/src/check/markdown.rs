//! Findings as a table, for a job summary. GitHub shows only ten annotations of each severity.

use std::cmp::Reverse;

use super::{Finding, Report};
use crate::markdown::{cell, code};

/// With this many rows, a summary stays well below GitHub's limit of 1 MiB.
const MAX_ROWS: usize = 200;

impl Report {
    /// A Markdown table of the findings, gravest first.
    pub fn to_markdown(&self) -> String {
        let mut out = format!("### DNS findings\n\n{}\n", code(&self.summary()));
        if self.findings.is_empty() {
            return out;
        }
        let mut findings: Vec<&Finding> = self.findings.iter().collect();
        findings.sort_by_key(|finding| Reverse(finding.severity));
        out += "\n| Severity | Rule | Place | Finding | Help |\n|---|---|---|---|---|\n";
        for finding in findings.iter().take(MAX_ROWS) {
            let cells = [
                finding.severity.name().into(),
                finding.rule.to_string(),
                cell(&finding.location.to_string()),
                cell(&finding.message),
                cell(finding.help.as_deref().unwrap_or_default()),
            ];
            out += &format!("| {} |\n", cells.join(" | "));
        }
        if findings.len() > MAX_ROWS {
            out += &format!(
                "\n…and {} more, which `--format json` lists.\n",
                findings.len() - MAX_ROWS
            );
        }
        out
    }
}
