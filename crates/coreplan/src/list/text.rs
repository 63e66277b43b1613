//! Configurations as a table, and skipped files below listed.

use std::collections::{HashMap, HashSet};

use super::{Listed, Listing};
use crate::text::{BOLD, Color, align, count, printable};

/// More files than this with the same reason are only counted.
const MAX_ALIKE: usize = 10;

impl Listing {
    /// The table that `coreplan list` prints.
    pub fn to_text(&self, color: Color) -> String {
        let mut lines = Vec::new();
        if !self.configurations.is_empty() {
            let head = ["NAME", "CARRIER", "COREDNS", "PLATFORM", "AT"].map(String::from);
            lines = align(
                &std::iter::once(head)
                    .chain(self.configurations.iter().map(row))
                    .collect::<Vec<_>>(),
            );
            lines[0] = color.paint(BOLD, &lines[0]);
        }
        let mut alike: HashMap<&str, usize> = HashMap::new();
        for skipped in self.skipped.iter() {
            *alike.entry(&skipped.why).or_default() += 1;
        }
        let mut counted = HashSet::new();
        for file in &self.skipped {
            let what = match alike[file.why.as_str()] {
                ..=MAX_ALIKE => file.file.clone(),
                all if counted.insert(&file.why) => format!("{} and {} more", file.file, all - 1),
                _ => continue,
            };
            lines.push(printable(&format!("skipped {what}: {}", file.why)).into());
        }
        let found = count(self.configurations.len(), "configuration");
        let skipped = count(self.skipped.len(), "file");
        lines.push(color.paint(BOLD, format!("found {found}, skipped {skipped}")));
        lines.join("\n") + "\n"
    }
}

fn row(listed: &Listed) -> [String; 5] {
    let platforms = if listed.platforms.is_empty() {
        "-".into()
    } else {
        listed.platforms.join(",")
    };
    [
        &listed.name,
        listed.carrier,
        &listed.coredns,
        &platforms,
        &listed.location.to_string(),
    ]
    .map(|cell| printable(cell).into())
}
