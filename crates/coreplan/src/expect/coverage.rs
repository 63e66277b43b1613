//! Which server blocks and rules the tests reach.

use std::collections::{BTreeMap, BTreeSet};

use coreplan_analysis::{Loaded, Location};
use coreplan_coredns::plugin::Role;
use coreplan_coredns::spec::Repeat;
use coreplan_syntax::Span;
use serde::Serialize;

use crate::query::{Action, Answer, Route};

/// A server block or a rule that no test reached.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Unreached {
    /// Such as "server block corp.internal:53" or "rewrite".
    pub what: String,
    /// Where it stands.
    #[serde(flatten)]
    pub location: Location,
}

/// A line that several configurations share is reached if any of them reaches it.
#[derive(Default)]
pub(super) struct Coverage(BTreeMap<(String, usize), (Unreached, bool)>);

/// For each file, where steps point.
type Marks<'a> = BTreeMap<&'a str, BTreeSet<usize>>;

impl Coverage {
    pub fn record<'a>(&mut self, route: Route, answers: impl Iterator<Item = &'a Answer>) {
        let attempts = answers.flat_map(|answer| {
            answer
                .lookup
                .iter()
                .flat_map(|lookup| &lookup.attempts)
                .chain([answer])
        });
        let steps = attempts
            .flat_map(|answer| &answer.trace)
            .filter(|step| step.action != Action::Skipped);
        let mut marks = Marks::new();
        for location in steps.filter_map(|step| step.location.as_ref()) {
            marks
                .entry(&location.file)
                .or_default()
                .insert(location.place.range.start);
        }
        for loaded in route
            .node_cache
            .into_iter()
            .chain([route.cluster])
            .filter(|loaded| loaded.may_start())
        {
            for block in &loaded.servers.blocks {
                if !self.note(
                    loaded,
                    format!("server block {}", block.title()),
                    block.head(),
                    &[block.head()],
                    &marks,
                ) {
                    continue;
                }
                for instance in block.chain().filter(|instance| {
                    instance.plugin.role() == Role::Backend
                        || instance.plugin.role() == Role::Filter
                            && matches!(instance.spec.repeat, Repeat::Each(_))
                }) {
                    for stanza in &instance.stanzas {
                        // A step may point into a file that the stanza reads.
                        let sources = loaded.servers.sources.iter().filter(|(_, source)| {
                            stanza.files.iter().any(|file| file.path == source.path)
                        });
                        let files =
                            sources.map(|(id, source)| Span::new(id, 0..source.text.content.len()));
                        self.note(
                            loaded,
                            instance.spec.name.into(),
                            stanza.head(),
                            &Vec::from_iter(files.chain([stanza.span])),
                            &marks,
                        );
                    }
                }
            }
        }
    }

    /// Whether a step lies in one of `spans`.
    fn note(
        &mut self,
        loaded: &Loaded,
        what: String,
        head: Span,
        spans: &[Span],
        marks: &Marks,
    ) -> bool {
        let is_reached = spans.iter().map(|span| loaded.place(*span)).any(|place| {
            marks
                .get(place.file())
                .is_some_and(|offsets| offsets.range(place.range.clone()).next().is_some())
        });
        let location = loaded.location(head);
        if !location.place.is_preset() {
            let key = (location.file.clone(), location.place.range.start);
            self.0
                .entry(key)
                .or_insert((Unreached { what, location }, false))
                .1 |= is_reached;
        }
        is_reached
    }

    pub fn unreached(self) -> Vec<Unreached> {
        self.0
            .into_values()
            .filter(|(_, is_reached)| !is_reached)
            .map(|(part, _)| part)
            .collect()
    }
}
