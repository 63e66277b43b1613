//! What `migrate` did, and what it could not do.

use super::Migrated;
use crate::text::{BAD, BOLD, Color, DIM, GOOD, WARN, count, printable};

impl Migrated {
    /// Each configuration's edits, changes of behaviour and obstacles. The new text is not part of it.
    pub fn to_text(&self, color: Color) -> String {
        let mut out = String::new();
        for it in &self.configurations {
            out += &format!(
                "{}: {} to {}\n",
                color.paint(BOLD, &it.name),
                it.from,
                it.to
            );
            let groups = [
                ("edit", GOOD, &it.edits),
                ("behaviour", WARN, &it.behaviour),
                ("error", BAD, &it.obstacles),
            ];
            for (kind, style, notes) in
                groups
                    .into_iter()
                    .skip(if self.is_refused() { 2 } else { 0 })
            {
                for note in notes {
                    let kind = color.paint(style, kind);
                    let place = color.paint(DIM, &note.location);
                    out += &format!("  {kind} {place}: {}\n", printable(&note.message));
                }
            }
        }
        let total = |part: fn(&super::Migration) -> usize| {
            self.configurations.iter().map(part).sum::<usize>()
        };
        out + &match self.is_refused() {
            true => format!(
                "{}; nothing was changed\n",
                count(total(|migration| migration.obstacles.len()), "error")
            ),
            false => format!(
                "{}, {} of behaviour\n",
                count(total(|migration| migration.edits.len()), "edit"),
                count(total(|migration| migration.behaviour.len()), "change")
            ),
        }
    }
}
