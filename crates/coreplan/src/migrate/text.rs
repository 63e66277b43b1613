//! What `migrate` did, and what it could not do.

use std::fmt::Display;

use super::{Migrated, Migration, MigrationNote};
use crate::text::{BAD, BOLD, Color, DIM, GOOD, WARN, count, printable};

impl Migrated {
    /// Each configuration's edits, changes of behaviour and obstacles. The new text is not part of it.
    pub fn to_text(&self, color: Color) -> String {
        let mut out = String::new();
        for migration in &self.configurations {
            let name = color.paint(BOLD, &migration.name);
            out += &format!("{name}: {} to {}\n", migration.from, migration.to);
            if !self.is_refused() {
                out += &lines(color, color.paint(GOOD, "edit"), &migration.edits);
                out += &lines(color, color.paint(WARN, "behaviour"), &migration.behaviour);
            }
            out += &lines(color, color.paint(BAD, "error"), &migration.obstacles);
        }
        let total =
            |part: fn(&Migration) -> usize| self.configurations.iter().map(part).sum::<usize>();
        if self.is_refused() {
            let errors = count(total(|migration| migration.obstacles.len()), "error");
            return format!("{out}{errors}; nothing was changed\n");
        }
        let edits = count(total(|migration| migration.edits.len()), "edit");
        let changes = count(total(|migration| migration.behaviour.len()), "change");
        format!("{out}{edits}, {changes} of behaviour\n")
    }
}

fn lines(color: Color, kind: impl Display, notes: &[MigrationNote]) -> String {
    let mut out = String::new();
    for note in notes {
        let place = color.paint(DIM, &note.location);
        out += &format!("  {kind} {place}: {}\n", printable(&note.message));
    }
    out
}
