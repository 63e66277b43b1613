//! Knows a finding again after the lines around it have moved.

use std::collections::{HashMap, HashSet, VecDeque};

use coreplan_lint::Identity;

use super::{Finding, Report};

/// How much of a finding's line, to each side of its start, tells it from its neighbours.
const REACH: usize = 120;

/// What two findings must agree in to count as the same.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    identity: Identity,
    file: String,
    block: String,
    /// The words of the finding's whole line, in the round that compares them.
    line: Option<String>,
}

impl Report {
    /// Keeps the findings that `base`, the report on an earlier state of the same files, does not have.
    ///
    /// Two are the same if they agree in rule, severity, file, server block and subject, wherever they stand. One that
    /// has spread to another of the earlier configurations is new.
    pub fn retain_new(&mut self, base: &Report) {
        let earlier: HashSet<&String> = base
            .configurations
            .iter()
            .map(|summary| &summary.name)
            .collect();
        let mut is_new = vec![true; self.findings.len()];
        let mut unmatched: Vec<&Finding> = base.findings.iter().collect();
        // Untouched lines are paired first, so that of two alike it is the added one that is left.
        for by_line in [true, false] {
            let key = |report: &Report, finding: &Finding| Key {
                identity: finding.identity(),
                file: finding.location.file.clone(),
                block: report.block(finding).to_string(),
                line: if by_line {
                    Some(report.words(finding))
                } else {
                    None
                },
            };
            let mut candidates: HashMap<_, VecDeque<&Finding>> = HashMap::new();
            for old in unmatched.into_iter() {
                candidates.entry(key(base, old)).or_default().push_back(old);
            }
            for (finding, is_new) in self
                .findings
                .iter()
                .zip(&mut is_new)
                .filter(|(_, is_new)| **is_new)
            {
                if let Some(old) = candidates
                    .get_mut(&key(self, finding))
                    .and_then(VecDeque::pop_front)
                {
                    let had: HashSet<&String> = old.configurations.iter().collect();
                    *is_new = finding
                        .configurations
                        .iter()
                        .any(|name| earlier.contains(name) && !had.contains(name));
                }
            }
            unmatched = candidates.into_values().flatten().collect();
        }
        self.in_base += is_new.iter().filter(|is_new| !**is_new).count();
        let mut is_new = is_new.into_iter();
        self.findings.retain(|_| is_new.next() == Some(true));
    }

    /// For each finding, a name that no other has, and that lasts while its line and its block's keys do.
    pub(crate) fn fingerprints(&self) -> Vec<String> {
        let mut counts: HashMap<String, usize> = HashMap::new();
        let fingerprint = |finding: &Finding| {
            let key = [
                finding.rule.name(),
                &finding.location.file,
                self.block(finding),
                &self.words(finding),
            ]
            .join("\0");
            let count = counts
                .entry(key.clone())
                .and_modify(|count| *count += 1)
                .or_default();
            format!("{:032x}", fnv(&format!("{key}\0{count}")))
        };
        self.findings.iter().map(fingerprint).collect()
    }

    /// The keys of the last server block that starts before it in its file.
    fn block(&self, finding: &Finding) -> &str {
        let place = &finding.location.place;
        let last = self
            .blocks
            .range(..=(place.file().to_string(), place.range.start))
            .next_back();
        last.filter(|((file, _), _)| file == place.file())
            .map_or("", |(_, title)| title)
    }

    /// The words of its line, up to any comment. A line may end in `\n` inside a quoted string.
    fn words(&self, finding: &Finding) -> String {
        let place = &finding.location.place;
        let content = finding.location.place.content();
        let start = content.floor_char_boundary(place.range.start.saturating_sub(REACH));
        let around = self.secrets.mask_file(
            place.file(),
            content,
            start..content.floor_char_boundary(place.range.start + REACH),
        );
        let (before, after) = around.split_at(place.range.start - start);
        let before = before
            .rsplit(['\n', '\u{feff}'])
            .next()
            .and_then(|line| line.rsplit("\\n").next());
        let after = after
            .split(['\n', '#'])
            .next()
            .and_then(|line| line.split("\\n").next());
        before
            .into_iter()
            .chain(after)
            .flat_map(str::split_whitespace)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// FNV-1a, which unlike the standard library's hash is the same in every build.
fn fnv(text: &str) -> u128 {
    let step = |hash: u128, byte| (hash ^ u128::from(byte)).wrapping_mul(0x1000000000000000000013b);
    text.bytes().fold(0x6c62272e07bb014262b821756295c58d, step)
}
