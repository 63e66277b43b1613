//! An answer: its trace, then the reply.

use anstyle::Style;

use super::{BAD, BOLD, Color, DIM, GOOD, WARN, align};
use crate::{Action, Answer, Outcome, Step};

impl Answer {
    pub fn to_text(&self, color: Color) -> String {
        let block = self.block.as_ref().map(|block| format!(", server block {block}")).unwrap_or_default();
        let mut lines = vec![color.paint(BOLD, format_args!("{} {}{block}", self.name, self.record_type))];
        let steps: Vec<&Step> =
            self.trace.iter().filter(|step| step.action != Action::Entered || step.depth > 0).collect();
        let cells = |step: &&Step| {
            let place = step.location.as_ref().map(ToString::to_string).unwrap_or_default();
            [format!("{}{}", "  ".repeat(step.depth.min(8) + 1), step.plugin), place, step.text.clone()]
        };
        for (step, line) in steps.iter().zip(align(&steps.iter().map(cells).collect::<Vec<_>>())) {
            lines.push(color.paint(if step.action == Action::Skipped { DIM } else { Style::new() }, line));
        }
        let (style, headline) = self.headline();
        lines.push(color.paint(style, headline));
        let answer = [&self.answer[..], &self.unverified].concat();
        for (title, records) in [("", &answer), ("authority:", &self.authority), ("additional:", &self.additional)] {
            lines.extend((!title.is_empty() && !records.is_empty()).then(|| color.paint(DIM, title)));
            let fields = |record: &String| {
                let mut fields = record.splitn(5, ' ');
                std::array::from_fn::<_, 5, _>(|_| fields.next().unwrap_or_default().to_string())
            };
            let rows = align(&records.iter().map(fields).collect::<Vec<_>>());
            lines.extend(rows.iter().map(|row| color.paint(Style::new(), format_args!("  {row}"))));
        }
        lines.join("\n") + "\n"
    }

    pub(crate) fn headline(&self) -> (Style, String) {
        let reason = self.reason.as_deref().unwrap_or_default();
        match (self.outcome, self.forwarded.last()) {
            (Outcome::Dropped, _) => (BAD, format!("no reply: {reason}")),
            (Outcome::Unknown, _) => (WARN, format!("unknown: {reason}")),
            (Outcome::Forwarded, None) => (GOOD, "forwarded".into()),
            (Outcome::Forwarded, Some(hop)) if hop.name.eq_ignore_ascii_case(&self.name) => {
                (GOOD, format!("forwarded to {}", hop.to.join(" or ")))
            }
            (Outcome::Forwarded, Some(hop)) => (GOOD, format!("forwarded to {} as {}", hop.to.join(" or "), hop.name)),
            (Outcome::Answered, _) => {
                let rcode = self.rcode.as_deref().unwrap_or_default();
                let remarks = [
                    (true, rcode),
                    (rcode == "NOERROR" && self.answer.is_empty() && self.unverified.is_empty(), "no records"),
                    (self.authoritative, "authoritative"),
                    (self.truncated, "truncated"),
                    (!self.unverified.is_empty(), "if the Service exists, which was not verified"),
                ];
                let remarks: Vec<&str> = remarks.iter().filter(|(holds, _)| *holds).map(|(_, text)| *text).collect();
                (if rcode == "NOERROR" { GOOD } else { BAD }, remarks.join(", "))
            }
        }
    }
}
