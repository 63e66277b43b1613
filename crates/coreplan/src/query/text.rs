//! An answer: its trace, then the reply.

use anstyle::Style;
use coreplan_coredns::server::StepReason;

use super::{Action, Answer, Ending, Lookup, Outcome, Rcode, Record, Step, Walk};
use crate::text::{BAD, BOLD, Color, DIM, GOOD, WARN, align, printable};

/// A query that goes round in a loop repeats its steps at every depth.
const MAX_ROUNDS_SHOWN: usize = 2;

impl Answer {
    /// The text that `coreplan query` prints.
    pub fn to_text(&self, color: Color) -> String {
        match &self.lookup {
            Some(lookup) => lookup_text(lookup, self, color),
            None => self.reply_text(color),
        }
    }

    /// The data of the answer's records, one a line, as `dig +short` prints them.
    pub fn to_short_text(&self) -> String {
        self.answer
            .iter()
            .map(|record| format!("{}\n", printable(&record.data())))
            .collect()
    }

    fn reply_text(&self, color: Color) -> String {
        let block = self
            .block
            .as_ref()
            .map(|block| format!(", server block {block}"))
            .unwrap_or_default();
        let mut lines = vec![color.paint(
            BOLD,
            format_args!("{} {}{block}", self.name, self.record_type),
        )];
        let mut rounds = std::collections::HashMap::<_, usize>::new();
        let is_shown = |step: &&Step| {
            let seen = rounds
                .entry((
                    step.location.as_ref().map(ToString::to_string),
                    step.text.clone(),
                ))
                .or_default();
            *seen += 1;
            (step.action != Action::Entered || step.depth > 0)
                && (self.outcome != Outcome::Dropped || *seen <= MAX_ROUNDS_SHOWN)
        };
        let steps: Vec<&Step> = self.trace.iter().filter(is_shown).collect();
        let cells = |step: &&Step| {
            let place = step
                .location
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default();
            [
                format!("{}{}", "  ".repeat(step.depth.min(8) + 1), step.plugin),
                place,
                step.text.clone(),
            ]
        };
        for (step, line) in steps
            .iter()
            .zip(align(&steps.iter().map(cells).collect::<Vec<_>>()))
        {
            lines.push(color.paint(
                if step.action == Action::Skipped {
                    DIM
                } else {
                    Style::new()
                },
                line,
            ));
        }
        lines.extend(self.attempt_lines(color));
        let (style, headline) = self.headline();
        lines.push(color.paint(style, headline));
        let answer = self.telling_records().cloned().collect();
        for (title, records) in [
            ("", &answer),
            ("authority:", &self.authority),
            ("additional:", &self.additional),
        ] {
            lines.extend(
                (!title.is_empty() && !records.is_empty()).then(|| color.paint(DIM, title)),
            );
            let rows = align(&records.iter().map(Record::columns).collect::<Vec<_>>());
            lines.extend(
                rows.iter()
                    .map(|row| color.paint(Style::new(), format_args!("  {row}"))),
            );
        }
        lines.extend(
            self.rejected
                .iter()
                .map(|why| color.paint(BAD, format_args!("rejected: {why}"))),
        );
        lines.extend(self.wait_line(color));
        lines.extend(self.chance_lines(color));
        lines.extend(
            self.life_lines()
                .into_iter()
                .map(|text| color.paint(DIM, text)),
        );
        lines.join("\n") + "\n"
    }

    /// Why some of its records are unverified.
    fn doubt(&self) -> &'static str {
        let is_assumed = |step: &Step| matches!(step.reason, Some(StepReason::AssumedService));
        if self.trace.iter().any(is_assumed) {
            "if the Service exists, which was not verified"
        } else {
            "with data that is not known offline"
        }
    }

    pub(crate) fn headline(&self) -> (Style, String) {
        let reason = self.reason.as_deref().unwrap_or_default();
        match (self.outcome, self.forwarded.last()) {
            (Outcome::Dropped, _) => (BAD, format!("no reply: {reason}")),
            (Outcome::Unknown, _) => (WARN, format!("unknown: {reason}")),
            (Outcome::Forwarded, None) if self.cache.is_some() => {
                (GOOD, "the upstream's answer, from the cache".into())
            }
            (Outcome::Forwarded, None) => (GOOD, "forwarded".into()),
            (Outcome::Forwarded, Some(hop)) if hop.name.eq_ignore_ascii_case(&self.name) => {
                (GOOD, format!("forwarded to {}", hop.to.join(" or ")))
            }
            (Outcome::Forwarded, Some(hop)) => (
                GOOD,
                format!("forwarded to {} as {}", hop.to.join(" or "), hop.name),
            ),
            (Outcome::Answered, _) => {
                let rcode = self.rcode.unwrap_or(Rcode::NOERROR);
                let code = rcode.to_string();
                let remarks = [
                    (true, code.as_str()),
                    (
                        rcode == Rcode::NOERROR
                            && self.answer.is_empty()
                            && self.unverified.is_empty(),
                        "no records",
                    ),
                    (self.authoritative, "authoritative"),
                    (self.truncated, "truncated"),
                    (!self.unverified.is_empty(), self.doubt()),
                ];
                let remarks: Vec<&str> = remarks
                    .iter()
                    .filter(|(holds, _)| *holds)
                    .map(|(_, text)| *text)
                    .collect();
                (
                    if rcode == Rcode::NOERROR { GOOD } else { BAD },
                    remarks.join(", "),
                )
            }
        }
    }
}

/// Why a Service that exists gave nothing. Only the last attempt's trace is shown, so this would be lost.
fn lookup_hint(attempt: &Answer) -> Option<&str> {
    let step = attempt
        .trace
        .iter()
        .rfind(|step| step.plugin == "kubernetes")?;
    match &step.reason {
        Some(StepReason::UnusableService(why)) if attempt.rcode == Some(Rcode::NXDOMAIN) => {
            Some(why)
        }
        _ => None,
    }
}

fn lookup_text(lookup: &Lookup, last: &Answer, color: Color) -> String {
    let search = if lookup.search.is_empty() {
        "no search list".into()
    } else {
        format!("search {}", lookup.search.join(" "))
    };
    let mut lines = vec![color.paint(
        BOLD,
        format_args!("from {}: {search}, ndots {}", lookup.client, lookup.ndots),
    )];
    lines.extend(lookup.bypass.iter().map(|why| color.paint(WARN, why)));
    let row = |attempt: &Answer| {
        let is_glibcs = lookup.glibc.tried.contains(&attempt.name);
        let why = lookup_hint(attempt)
            .map(|why| format!(": {why}"))
            .unwrap_or_default();
        [
            format!("  {}", attempt.name),
            attempt.headline().1 + &why + if is_glibcs { "" } else { " (musl only)" },
        ]
    };
    lines.extend(
        align(&lookup.attempts.iter().map(row).collect::<Vec<_>>())
            .iter()
            .map(|row| color.paint(Style::new(), row)),
    );
    let verdict = |who: &str, walk: &Walk| {
        let style = if matches!(walk.ending, Ending::Resolved | Ending::Forwarded) {
            GOOD
        } else {
            BAD
        };
        color.paint(style, format_args!("{who}: {}", walk.text))
    };
    if (lookup.glibc.ending, &lookup.glibc.text) == (lookup.musl.ending, &lookup.musl.text) {
        lines.push(verdict("glibc and musl", &lookup.glibc));
    } else {
        lines.extend([
            verdict("glibc", &lookup.glibc),
            verdict("musl (Alpine)", &lookup.musl),
        ]);
    }
    if lookup.go.ending != lookup.glibc.ending {
        lines.push(verdict("Go", &lookup.go));
    }
    format!("{}\n\n{}", lines.join("\n"), last.reply_text(color))
}
