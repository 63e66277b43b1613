//! The reasons why the queries of a proof may not stand for all others. Each leaves the policy undecided.

use coreplan_analysis::Loaded;
use coreplan_analysis::search::{Doubt, Scope, Search, branches_of};
use coreplan_coredns::plugin::Matcher;
use coreplan_coredns::server::{Act, Reply, Step};
use coreplan_syntax::Span;
use indexmap::IndexSet;

use crate::expect::case::Test;
use crate::query::Route;

/// A directive that may treat two queries of one kind differently. It counts once a query gets that far.
struct Spot {
    process: usize,
    text: String,
    /// The test that cannot be covered.
    test: Span,
    directive: Span,
    /// The places at which the directive turns a query away for a reason that the search does cover.
    exits: Vec<Span>,
}

impl Spot {
    fn new(route: Route, doubt: &Doubt) -> Self {
        let loaded = route.processes()[doubt.side];
        let test = doubt.spans[0];
        let mut spot = Self {
            process: doubt.side,
            text: placed(loaded, test, &doubt.text),
            test,
            directive: test,
            exits: Vec::new(),
        };
        for instance in &loaded.servers.blocks[doubt.block].plugins {
            let Some(stanza) = instance
                .stanzas
                .iter()
                .find(|stanza| stanza.span.contains(test))
            else {
                continue;
            };
            spot.directive = stanza.span;
            spot.exits.push(stanza.head());
            instance
                .plugin
                .matchers(&loaded.servers, &mut |matcher, span| {
                    if matches!(matcher, Matcher::Regex(_))
                        && span != test
                        && stanza.span.contains(span)
                    {
                        spot.exits.push(span);
                    }
                });
        }
        spot
    }

    fn is_met_at(&self, step: &Step) -> bool {
        let Some(span) = step
            .span
            .filter(|span| step.configuration == self.process && self.directive.contains(*span))
        else {
            return false;
        };
        match step.act {
            Act::Skipped => !self.exits.contains(&span),
            // A template says at its first line that it lets a query pass, which an earlier step has the reason for.
            Act::Passed => self.exits.first() != Some(&span) || self.test.contains(span),
            _ => true,
        }
    }
}

pub struct BlindSpots {
    waiting: Vec<Spot>,
    met: IndexSet<String>,
}

impl BlindSpots {
    pub fn new(route: Route, search: &Search, scope: &Scope, test: &Test) -> Self {
        let processes = route.processes();
        let mut met = IndexSet::new();
        if search.has_unasked_classes {
            met.insert("there are too many kinds of name to try them all".to_string());
        }
        for doubt in &search.doubts {
            met.insert(placed(processes[doubt.side], doubt.spans[0], &doubt.text));
        }
        let mut waiting = Vec::new();
        for (side, loaded) in processes.into_iter().enumerate() {
            met.extend(unread_blocks(loaded, scope));
            waiting.extend(Doubt::of_opaque_tests(side, &loaded.servers));
            if test.answer.is_some() || test.rcode.is_some() {
                waiting.extend(computed_records(side, loaded));
            }
        }
        Self {
            waiting: waiting
                .iter()
                .map(|doubt| Spot::new(route, doubt))
                .collect(),
            met,
        }
    }

    /// Whether the traces must have the lines that turned a query away too.
    pub fn needs_full_traces(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn observe(&mut self, reply: &Reply) {
        let is_met = |spot: &mut Spot| reply.trace.iter().any(|step| spot.is_met_at(step));
        self.met
            .extend(self.waiting.extract_if(.., is_met).map(|spot| spot.text));
    }

    pub fn add(&mut self, text: String) {
        self.met.insert(text);
    }

    pub fn met(self) -> impl Iterator<Item = String> {
        self.met.into_iter()
    }
}

fn placed(loaded: &Loaded, span: Span, text: &str) -> String {
    format!("{}: {text}", loaded.location(span))
}

/// The places that may hold a server block for names in `scope`, or that take only some of a class.
fn unread_blocks(loaded: &Loaded, scope: &Scope) -> Vec<String> {
    let servers = &loaded.servers;
    let mut found = Vec::from_iter(
        servers
            .gaps
            .iter()
            .map(|gap| placed(loaded, gap.span, &gap.need.to_string())),
    );
    for key in servers.blocks.iter().flat_map(|block| &block.keys) {
        if let Some(need) = &key.unknown {
            found.push(placed(loaded, key.span, &need.to_string()));
        } else if key.filter.is_some() && scope.meets(&key.zone) {
            let text =
                "the search cannot cover a network that this release does not split into zones";
            found.push(placed(loaded, key.span, text));
        }
    }
    found
}

/// The lines that make a reply's records from the name, so that one name's reply says nothing of another's.
fn computed_records(side: usize, loaded: &Loaded) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    for (block, branch) in branches_of(&loaded.servers) {
        let owner_rules = branch
            .renaming()
            .map_or(&[][..], |renaming| &renaming.owner_rules);
        if !branch.records.is_empty() || !owner_rules.is_empty() {
            doubts.push(Doubt {
                side,
                block,
                reaches_further: false,
                spans: vec![
                    branch
                        .records
                        .first()
                        .map_or(branch.span, |(_, span)| *span),
                ],
                text: "this line makes other records of each name".into(),
            });
        }
    }
    doubts
}
