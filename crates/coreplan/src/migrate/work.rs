//! A configuration on its way from one release to another.

use std::collections::HashSet;

use coreplan_analysis::{Loaded, SourceEdit};
use coreplan_coredns::Release;
use coreplan_coredns::core_changes::Subject;
use coreplan_coredns::release::{Change, Direction};
use coreplan_sources::text::Lowered;
use coreplan_syntax::{Code, Diagnostic, Directive, Edit, Grade, Node, Span, Tree};

use super::MigrationNote;
use crate::change::line_edits;
use crate::rewrite::on_release;

pub(super) struct Work {
    /// The text so far, as the first release reads it.
    pub loaded: Loaded,
    pub from: Release,
    pub to: Release,
    pub reasons: Vec<MigrationNote>,
    pub obstacles: Vec<MigrationNote>,
    /// The changes that an edit has dealt with.
    pub settled: HashSet<ChangeId>,
}

/// What tells a named change from all others. Two plugins may give theirs the same id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ChangeId {
    plugin: Option<&'static str>,
    id: &'static str,
}

impl ChangeId {
    pub fn new(subject: Subject, change: &Change) -> Self {
        let plugin = match subject {
            Subject::Plugin(name) => Some(name),
            _ => None,
        };
        Self {
            plugin,
            id: change.id,
        }
    }
}

/// Edits with their reason, or why there can be none.
pub(super) struct Rewrite {
    pub at: Span,
    pub reason: String,
    pub edits: Result<Vec<SourceEdit>, String>,
}

impl Rewrite {
    /// Edits to the file that holds `at`.
    pub fn new(at: Span, reason: impl Into<String>, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self {
            at,
            reason: reason.into(),
            edits: Ok(edits.into_iter().map(|edit| (at.source, edit)).collect()),
        }
    }

    pub fn refused(at: Span, why: impl Into<String>) -> Self {
        Self {
            at,
            reason: String::new(),
            edits: Err(why.into()),
        }
    }
}

/// A directive, both as CoreDNS reads it and as it is written.
pub(super) struct Written<'a> {
    pub directive: &'a Directive,
    pub at: Span,
    pub tree: &'a Tree,
    pub node: &'a Node,
}

impl Written<'_> {
    pub fn name(&self) -> &str {
        &self.directive.name().text
    }
}

/// Each directive once, however many blocks import it.
pub(super) fn directives(loaded: &Loaded) -> Vec<Written<'_>> {
    let mut seen = HashSet::new();
    let all = loaded
        .servers
        .blocks
        .iter()
        .flat_map(|block| &block.written.directives);
    all.filter(|directive| seen.insert(directive.name().span))
        .filter_map(|directive| written(loaded, directive))
        .collect()
}

pub(super) fn written<'a>(loaded: &'a Loaded, directive: &'a Directive) -> Option<Written<'a>> {
    let at = directive.name().span;
    let (tree, node) = loaded
        .node(at)
        .filter(|(_, node)| node.range.start == at.range().start)?;
    Some(Written {
        directive,
        at,
        tree,
        node,
    })
}

pub(super) fn note(loaded: &Loaded, at: Span, message: impl Into<String>) -> MigrationNote {
    MigrationNote {
        location: loaded.location(at),
        message: message.into(),
    }
}

impl Work {
    pub fn new(loaded: &Loaded, to: Release) -> Self {
        let from = loaded.servers.release;
        let loaded = on_release(loaded, from);
        Self {
            loaded,
            from,
            to,
            reasons: Vec::new(),
            obstacles: Vec::new(),
            settled: HashSet::new(),
        }
    }

    pub fn is_upwards(&self) -> bool {
        self.from <= self.to
    }

    /// Which way the move crosses the edge of `change`, and the first release on the newer side of that edge.
    pub fn crossing(&self, change: &Change) -> Option<(Direction, Release)> {
        let older = self.from.min(self.to);
        let newer = self.from.max(self.to);
        let mut later = Release::all()
            .filter(|release| *release > older && older.has(change) != newer.has(change));
        let edge = later.find(|release| release.has(change) != older.has(change))?;
        Some((
            if self.to.has(change) {
                Direction::Into
            } else {
                Direction::OutOf
            },
            edge,
        ))
    }

    /// What `change` means for this move, as a sentence.
    pub fn sentence(&self, change: &Change) -> String {
        let edge = self.crossing(change).map_or(self.to, |(_, edge)| edge);
        let when = match (self.is_upwards(), self.to.has(change)) {
            (true, true) => "From",
            (true, false) => "No longer so from",
            (false, true) => "Before",
            (false, false) => "Not so before",
        };
        format!("{when} {edge}: {}", change.summary)
    }

    /// Makes the edits together. Text that the platform supplies stays, since the platform migrates it.
    pub fn apply(&mut self, rewrites: Vec<Rewrite>) {
        let loaded = &self.loaded;
        let mut all = Vec::new();
        let mut first = None;
        let is_preset = |(source, edit): &SourceEdit| {
            loaded
                .located(*source)
                .place(edit.range.clone())
                .is_preset()
        };
        for Rewrite { at, reason, edits } in rewrites {
            match edits {
                Err(why) => self.obstacles.push(note(loaded, at, why)),
                Ok(edits) if loaded.place(at).is_preset() || edits.iter().any(is_preset) => {}
                Ok(edits) => {
                    self.reasons.push(note(loaded, at, reason));
                    all.extend(edits);
                    first.get_or_insert(at);
                }
            }
        }
        let Some(first) = first else { return };
        match loaded.edited(&all) {
            Some(edited) => self.loaded = edited,
            None => self.obstacles.push(note(
                loaded,
                first,
                "blocks that share this text need it rewritten differently",
            )),
        }
    }

    /// Adds an obstacle for each error on the target release, unless its line has one already.
    pub fn require_start(&mut self, before: &Loaded) {
        let after = on_release(&self.loaded, self.to);
        let crashes = |diagnostic: &Diagnostic| diagnostic.grade == Grade::Crash;
        let crashed: HashSet<_> = before
            .servers
            .diagnostics
            .iter()
            .filter(|diagnostic| crashes(diagnostic))
            .map(|diagnostic| diagnostic.code)
            .collect();
        let stops = |diagnostic: &&Diagnostic| {
            diagnostic.grade == Grade::Fatal
                || crashes(diagnostic) && !crashed.contains(&diagnostic.code)
        };
        let explained: HashSet<String> = self
            .obstacles
            .iter()
            .map(|obstacle| obstacle.location.to_string())
            .collect();
        for error in after.servers.diagnostics.iter().filter(stops) {
            // The help for what a release lacks is to migrate, which has just been tried.
            let message = match &error.help {
                Some(help) if error.code != Code::NotInRelease => {
                    format!("{}; {help}", error.message)
                }
                _ => error.message.clone(),
            };
            let obstacle = note(&after, error.span, message);
            if !explained.contains(&obstacle.location.to_string()) {
                self.obstacles.push(obstacle);
            }
        }
    }

    /// The edits that turn the files of `original` into those of the result.
    pub fn edits_of(&self, original: &Loaded) -> Lowered {
        let mut edits = Vec::new();
        for (id, source) in original.servers.sources.iter() {
            let Some(result) = self.loaded.configuration.container.located(&source.path) else {
                continue;
            };
            let before = original.located(id);
            if before.content() != result.content() {
                edits.extend(
                    line_edits(before.content(), result.content())
                        .into_iter()
                        .map(|edit| (before.clone(), edit)),
                );
            }
        }
        edits
    }
}
