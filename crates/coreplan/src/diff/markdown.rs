//! A comparison as a comment on a pull request: one table, with the evidence folded away.

use super::text::{MAX_BUSIEST, left_out, placed};
use super::{ChangeClass, Diff, Difference, Note};
use crate::markdown::{cell, code, folded, short};
use crate::text::{printable, some_of};
use crate::traffic::LogTotals;

/// With these, a comment stays below GitHub's limit of 65,536 characters.
const MAX_ROWS: usize = 30;
const MAX_LISTED: usize = 60;
const LONGEST_COMMENT: usize = 60_000;

/// The cells under "Queries", "Clients" and "Busiest names".
fn traffic_cells(change: &Difference, totals: &LogTotals) -> [String; 3] {
    let Some(weight) = &change.traffic else {
        return ["unknown".into(), "unknown".into(), String::new()];
    };
    let queries = match weight.queries {
        0 if change.unlogged => "not logged".into(),
        0 => "0".into(),
        queries if change.unlogged => format!("at least {queries}"),
        queries => format!("{queries} ({})", totals.share(queries)),
    };
    let clients = if totals.clients == 0 || weight.queries == 0 && change.unlogged {
        "not logged".into()
    } else {
        weight.clients.to_string()
    };
    [queries, clients, cell(&weight.busiest_text(MAX_BUSIEST))]
}

fn row(change: &Difference, has_several: bool, traffic: Option<&LogTotals>) -> String {
    let class = if change.expected {
        format!("{} (expected)", change.class.name())
    } else {
        format!("**{}**", change.class.name())
    };
    let mut cells = vec![class, cell(&change.subject()), cell(&change.summary)];
    cells.push(cell(&placed(&change.cause.location, &change.cause.text)));
    if has_several {
        cells.push(cell(&some_of(&change.configurations, 1)));
    }
    if let Some(totals) = traffic {
        cells.extend(traffic_cells(change, totals));
    }
    format!("| {} |\n", cells.join(" | "))
}

fn evidence(change: &Difference, has_several: bool) -> Vec<String> {
    let mut lines = vec![format!("{:8}  {}", change.class.name(), change.subject())];
    if has_several {
        let (shown, rest) = change
            .configurations
            .split_at(change.configurations.len().min(MAX_LISTED));
        lines.extend(
            shown
                .chunks(4)
                .map(|names| format!("  in      {}", names.join(", "))),
        );
        lines.extend((!rest.is_empty()).then(|| format!("  in      {} more", rest.len())));
    }
    lines.extend(
        change
            .evidence()
            .into_iter()
            .map(|(label, text)| format!("  {label:6}  {text}")),
    );
    lines.push(String::new());
    lines
}

fn notes(title: &str, all: &[Note]) -> Option<String> {
    let lines = all
        .iter()
        .take(MAX_ROWS)
        .map(Note::line)
        .chain(left_out(all.len(), MAX_ROWS));
    (!all.is_empty()).then(|| folded(&format!("{title} ({})", all.len()), lines))
}

impl Diff {
    /// Like [`Diff::trailers_to_text`], to follow [`Diff::to_markdown`].
    pub fn trailers_to_markdown(&self, mildest: ChangeClass) -> String {
        let trailers = self.trailers(mildest);
        if trailers.is_empty() {
            return String::new();
        }
        let lines: String = trailers
            .iter()
            .map(|line| format!("    {}\n", printable(line)))
            .collect();
        let caution = self.caution(mildest);
        format!(
            "\n{caution}If this is intended, end a commit message of the pull request with:\n\n{lines}"
        )
    }

    /// The report as a comment on a pull request.
    pub fn to_markdown(&self) -> String {
        let scope = self.scope();
        let mut out = format!("### DNS: {}\n\ncoreplan {scope}.\n", self.verdict());
        if let Some(totals) = &self.traffic {
            out += &format!("The log has {}.\n", totals.text());
        }
        let has_several = self.configurations.len() + self.added.len() > 1;
        let shown = &self.changes[..self.changes.len().min(MAX_ROWS)];
        if !shown.is_empty() {
            let mut titles = vec!["Class", "Names", "Change", "Cause"];
            if has_several {
                titles.push("Where");
            }
            if self.traffic.is_some() {
                titles.extend(["Queries", "Clients", "Busiest names"]);
            }
            out += &format!(
                "\n| {} |\n|{}\n",
                titles.join(" | "),
                "---|".repeat(titles.len())
            );
            out.extend(
                shown
                    .iter()
                    .map(|change| row(change, has_several, self.traffic.as_ref())),
            );
            out.extend(left_out(self.changes.len(), MAX_ROWS).map(|line| format!("\n…{line}.\n")));
        }
        for (title, names) in [
            ("Added", &self.added),
            ("Removed", &self.removed),
            ("Declared", &self.declared),
        ] {
            out.extend(
                (!names.is_empty()).then(|| format!("\n{title}: {}\n", code(&some_of(names, 4)))),
            );
        }
        out.extend(
            self.delivery_lines()
                .iter()
                .map(|line| format!("\nIt {}.\n", cell(line))),
        );
        let mut rest = String::from_iter(notes("What could hide a change", &self.gaps));
        rest.extend(notes(
            "Edits with no change of answer found",
            &self.settings,
        ));
        if !self.assumptions.is_empty() {
            rest += &folded(
                "Assumptions",
                self.assumptions.iter().take(MAX_ROWS).cloned(),
            );
        }
        let mut room = LONGEST_COMMENT.saturating_sub(out.len() + rest.len());
        let fitting = shown
            .iter()
            .map(|change| evidence(change, has_several))
            .take_while(|lines| {
                room = room.saturating_sub(lines.iter().map(|line| short(line).len() + 5).sum());
                room > 0
            });
        let lines: Vec<String> = fitting.flatten().collect();
        out.extend(
            lines
                .split_last()
                .map(|(_, lines)| folded("Queries that show it", lines.to_vec())),
        );
        out + &rest
    }
}
