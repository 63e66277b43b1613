//! The releases on which a configuration starts, for when nothing says which one runs it.

use std::ops::RangeInclusive;

use coreplan_coredns::{Release, Servers};
use coreplan_syntax::{Diagnostic, Grade};

use crate::loaded::Loaded;

/// Each release that is tried loads the configuration again, so a larger one is tried on its own release alone.
const MAX_BYTES: usize = 256 << 10;

impl Loaded {
    /// Why CoreDNS would not start, or else why it would not stay up.
    pub fn failure(&self) -> Option<&Diagnostic> {
        failure(&self.servers)
    }

    pub fn on_release(&self, release: Release) -> Self {
        Self::new(self.configuration.on_release(release))
    }

    /// The newest run of releases on which it starts and stays up. It is `None` if none was found.
    pub fn starting_releases(&self) -> Option<RangeInclusive<Release>> {
        let size: usize = self
            .servers
            .sources
            .iter()
            .map(|(_, source)| source.text.content.len())
            .sum();
        if size > MAX_BYTES {
            return None;
        }
        self.configuration.across_releases(|load| {
            newest_run(|release| {
                if *release == self.servers.release {
                    self.failure().is_none()
                } else {
                    failure(&load(*release)).is_none()
                }
            })
        })
    }
}

fn failure(servers: &Servers) -> Option<&Diagnostic> {
    let graded = |grade| {
        let mut diagnostics = servers.diagnostics.iter();
        diagnostics.find(|diagnostic| diagnostic.grade == grade)
    };
    graded(Grade::Fatal).or_else(|| graded(Grade::Crash))
}

/// A plugin or an option exists from one release to another, so the releases on which a file starts lie side by side.
/// One of them is found among the last patches of the minor versions, and the two ends of its run by bisection.
fn newest_run(mut runs: impl FnMut(&Release) -> bool) -> Option<RangeInclusive<Release>> {
    let all: Vec<Release> = Release::all().collect();
    let minors = all.chunk_by(|one, next| one.version().0[..2] == next.version().0[..2]);
    let found = minors
        .rev()
        .filter_map(|patches| patches.last())
        .find(|release| runs(release))?;
    let (older, newer) = all.split_at(all.partition_point(|release| release < found));
    let first = older
        .get(older.partition_point(|release| !runs(release)))
        .unwrap_or(found);
    let last = newer[newer.partition_point(runs) - 1];
    Some(*first..=last)
}
