//! Makes sure that a class whose example gets the same reply on both sides has no name that does not.
//!
//! The names of a class pass the same lines, but a rewrite or a template can make something different of each. Two
//! patterns may capture the same text from the example, and other text from another name. So wherever the sides compute
//! with different lines, those lines must be shown to agree, or a name must be found on which they do not. If neither
//! succeeds, the search has a doubt.

use std::collections::{HashMap, HashSet};

use coreplan_analysis::Loaded;
use coreplan_analysis::search::{Doubt, Probe, Search, Subject, branches_of, is_name};
use coreplan_analysis::sets::{Agreement, Budget, Class, Partition, Style, TooLarge, agreement};
use coreplan_coredns::dns::name;
use coreplan_coredns::mapping::Mapping;
use coreplan_coredns::plugin::{Branch, Resumption};
use coreplan_coredns::plugins::template;
use coreplan_coredns::server::{Act, Reply};
use coreplan_syntax::Span;

use super::sides::{ask, queries};
use super::{ChangeClass, NEW, OLD, Sides, classify};

/// How much longer than the example of a class its other examples are at least, so that no capture stays empty.
const EXTRA_LENGTHS: [usize; 5] = [0, 1, 3, 8, 20];

/// A line that computes from the name, and that a query passed.
#[derive(Clone, Copy)]
struct Link<'a> {
    block: usize,
    branch: &'a Branch,
}

/// The branches of one side that compute from the name, by their block and by the places that their steps have.
struct Computing(HashMap<(usize, Span), Vec<Branch>>);

impl Computing {
    fn new(loaded: &Loaded) -> Self {
        let mut branches: HashMap<_, Vec<Branch>> = HashMap::new();
        for (block, branch) in branches_of(&loaded.servers) {
            let place = match (branch.records.first(), branch.renaming()) {
                (Some((_, record)), _) => *record,
                (None, Some(_)) => branch.span,
                (None, None) => continue,
            };
            branches.entry((block, place)).or_default().push(branch);
        }
        Self(branches)
    }

    /// The branches that the query for `asked` took, in order.
    fn links(&self, asked: &str, reply: &Reply) -> Vec<Link<'_>> {
        let mut links = Vec::new();
        let mut current = asked.to_string();
        for step in reply
            .trace
            .iter()
            .filter(|step| matches!(step.act, Act::Rewrote | Act::Answered | Act::Failed))
        {
            let Some((block, span)) = step.block.zip(step.span) else {
                continue;
            };
            let Some(rivals) = self.0.get(&(block, span)) else {
                continue;
            };
            let branch = rivals
                .iter()
                .find(|branch| branch.test.matches(&current))
                .unwrap_or(&rivals[0]);
            if let Some(new) = branch
                .renaming()
                .and_then(|renaming| renaming.mapping.apply(&current))
            {
                current = new;
            }
            links.push(Link { block, branch });
        }
        links
    }
}

/// Adds to `search` the names that show a change which the example of their class hides, and the doubts that remain.
pub fn examine(sides: Sides, search: &mut Search) {
    let computing = sides.map(Computing::new);
    if computing.iter().all(|side| side.0.is_empty()) {
        return;
    }
    let mut examiner = Examiner {
        sides,
        search,
        budget: Budget::default(),
        doubts: Vec::new(),
        always_agree: HashMap::new(),
    };
    let mut siblings = Vec::new();
    for (position, subject) in search.subjects.iter().enumerate() {
        let Some(class) = subject.class else { continue };
        let mut seen = HashSet::new();
        for probe in search.probes(subject) {
            let replies = ask(sides, &queries(sides, &probe));
            let links = [OLD, NEW].map(|side| computing[side].links(&subject.name, &replies[side]));
            let spans = links
                .each_ref()
                .map(|links| Vec::from_iter(links.iter().map(|link| link.branch.span)));
            let kind = [OLD, NEW].map(|side| {
                (
                    classify::source(&replies[side]),
                    shows_name(&replies[side], &links[side]),
                )
            });
            if !differ(&replies) && seen.insert((spans, kind)) {
                let found = examiner.examine(subject, class, &probe, &replies, &links);
                siblings.extend(found.map(|name| (position, name)));
            }
        }
    }
    search.doubts.extend(examiner.doubts);
    for (position, name) in siblings {
        search.add_sibling(position, name);
    }
}

/// Whether they differ in more than their TTLs.
fn differ(replies: &[Reply; 2]) -> bool {
    classify::class(&replies[OLD], &replies[NEW]).is_some_and(|class| class != ChangeClass::Ttl)
}

/// Whether another name of the class could get other records, or go upstream under another name.
///
/// A template's fixed records are the same for every name.
fn shows_name(reply: &Reply, links: &[Link]) -> bool {
    let has_answers = reply
        .message
        .as_ref()
        .is_some_and(|message| !message.answers.is_empty());
    let mut renamings = links.iter().filter_map(|link| link.branch.renaming());
    let has_fixed_owners =
        renamings.all(|renaming| renaming.restores && renaming.owner_rules.is_empty());
    let is_from_template = reply
        .trace
        .iter()
        .all(|step| step.act != Act::Answered || step.plugin == template::SPEC.name);
    !reply.hops.is_empty() || has_answers && !(has_fixed_owners && is_from_template)
}

/// Whether a template could make no record of the name, though it may of others in the class. The classes themselves
/// tell whether a CNAME target is a name.
fn has_failed(reply: &Reply, links: &[Link]) -> bool {
    let unfollowed = links.iter().filter(|link| link.branch.renaming().is_none());
    let records = || unfollowed.clone().flat_map(|link| &link.branch.records);
    let mut failures = reply.trace.iter().filter(|step| step.act == Act::Failed);
    failures.any(|step| records().any(|(_, span)| step.span == Some(*span)))
}

struct Examiner<'a> {
    sides: Sides<'a>,
    search: &'a Search,
    budget: Budget,
    doubts: Vec<Doubt>,
    /// For the places of two mappings, whether they agree on every name that both match.
    always_agree: HashMap<[Span; 2], bool>,
}

impl Examiner<'_> {
    /// Another name of the class that must be asked too, if there is one.
    fn examine(
        &mut self,
        subject: &Subject,
        class: Class,
        probe: &Probe,
        replies: &[Reply; 2],
        links: &[Vec<Link>; 2],
    ) -> Option<String> {
        let fails =
            has_failed(&replies[OLD], &links[OLD]) || has_failed(&replies[NEW], &links[NEW]);
        let is_computed = links
            .iter()
            .flatten()
            .any(|link| !link.branch.records.is_empty());
        let is_shown = |side: usize| shows_name(&replies[side], &links[side]);
        if !is_computed && !is_shown(OLD) && !is_shown(NEW) {
            return None;
        }
        // One doubt about these lines is as good as many, and looking for names is slow.
        let is_doubted = |side: usize, link: &Link| {
            let mut doubts = self.doubts.iter().filter(|doubt| doubt.reaches_further);
            doubts.any(|doubt| (doubt.side, doubt.spans[0]) == (side, link.branch.span))
        };
        if [OLD, NEW]
            .into_iter()
            .all(|side| links[side].iter().all(|link| is_doubted(side, link)))
        {
            return None;
        }
        let (mut candidates, agree) = match self.agreement(class, links) {
            Ok(Agreement::Same) if !fails => return None,
            Ok(Agreement::Same) => (Vec::new(), true),
            Ok(Agreement::Doubtful(names)) => (names, false),
            Err(TooLarge) => (Vec::new(), false),
        };
        candidates.extend(self.other_examples(class, &subject.name));
        let sides = self.sides;
        let settles = |candidate: &String| {
            let Some(name) = name::parse(candidate).filter(|_| is_name(candidate)) else {
                return false;
            };
            let replies = ask(
                sides,
                &queries(
                    sides,
                    &Probe {
                        name,
                        ..probe.clone()
                    },
                ),
            );
            differ(&replies) || agree && !has_failed(&replies[NEW], &links[NEW])
        };
        let found = candidates.into_iter().find(settles);
        if found.is_none() {
            self.doubt(links, agree);
        }
        found
    }

    fn doubt(&mut self, links: &[Vec<Link>; 2], agree: bool) {
        let text = if agree {
            "no name was found of which this template makes a record"
        } else {
            "the two sides may make different text of some names that this line takes"
        };
        for side in [NEW, OLD] {
            for Link { block, branch } in &links[side] {
                let records = branch.records.iter().map(|(_, span)| *span);
                self.doubts.push(Doubt {
                    side,
                    block: *block,
                    reaches_further: !agree,
                    spans: [branch.span].into_iter().chain(records).collect(),
                    text: text.into(),
                });
            }
        }
    }

    fn other_examples(&mut self, class: Class, example: &str) -> Vec<String> {
        let Ok(members) = self.search.members(class, &mut self.budget) else {
            return Vec::new();
        };
        let mut names = Vec::from_iter(members.example(Style::Shortest));
        let shortest = names.first().map_or(example.len(), String::len);
        for (seed, extra) in EXTRA_LENGTHS.into_iter().enumerate() {
            if let Ok(longer) =
                members.and(&Partition::at_least(shortest + extra), &mut self.budget)
            {
                names.extend(longer.example(Style::Varied(seed)));
            }
        }
        names
    }

    fn always_agree(&mut self, pair: [&Mapping; 2]) -> bool {
        let places = pair.map(|mapping| mapping.from_span);
        let prove =
            || agreement(pair, &Partition::names(), &mut self.budget) == Ok(Agreement::Same);
        pair[OLD].is_written_as(pair[NEW]) || *self.always_agree.entry(places).or_insert_with(prove)
    }

    /// Whether both sides compute the same from every name of `class`.
    fn agreement(&mut self, class: Class, links: &[Vec<Link>; 2]) -> Result<Agreement, TooLarge> {
        let unknown = Ok(Agreement::Doubtful(Vec::new()));
        if links[OLD].len() != links[NEW].len() {
            return unknown;
        }
        for (position, (old, new)) in links[OLD].iter().zip(&links[NEW]).enumerate() {
            let Some((on_name, on_reply)) = counterparts([old.branch, new.branch]) else {
                return unknown;
            };
            // Only the first line is known to see the very names of the class.
            let on_name = on_name.into_iter().map(|pair| (pair, position == 0));
            for (pair, sees_class) in on_name.chain(on_reply.into_iter().map(|pair| (pair, false)))
            {
                if self.always_agree(pair) {
                    continue;
                }
                if !sees_class {
                    return unknown;
                }
                let among = self.search.members(class, &mut self.budget)?;
                if let doubtful @ Agreement::Doubtful(_) =
                    agreement(pair, &among, &mut self.budget)?
                {
                    return Ok(doubtful);
                }
            }
        }
        Ok(Agreement::Same)
    }
}

type Pairs<'a> = Vec<[&'a Mapping; 2]>;

/// The mappings that must agree for two branches to do so: those of the name, and those of the reply's owners. It is
/// `None` if the branches differ in any other way.
fn counterparts([old, new]: [&Branch; 2]) -> Option<(Pairs<'_>, Pairs<'_>)> {
    let texts =
        |branch: &Branch| Vec::from_iter(branch.records.iter().map(|(text, _)| text.clone()));
    if texts(old) != texts(new) {
        return None;
    }
    if let (Some(before), Some(after)) = (&old.inputs, &new.inputs) {
        return Some((vec![[before, after]], Vec::new()));
    }
    let [before, after] = [old.renaming()?, new.renaming()?];
    let on_reply = Vec::from_iter(
        before
            .owner_rules
            .iter()
            .zip(&after.owner_rules)
            .map(|(a, b)| [a, b]),
    );
    // The classes tell which names the first rule for owners takes, but not which a second one takes after it.
    let are_comparable = on_reply.len() < 2 || on_reply.iter().all(|[a, b]| a.is_written_as(b));
    let is_alias = [before, after].map(|renaming| renaming.resumes == Resumption::Server);
    let are_alike = before.restores == after.restores
        && before.owner_rules.len() == after.owner_rules.len()
        && is_alias[OLD] == is_alias[NEW];
    (are_alike && are_comparable).then(|| (vec![[&before.mapping, &after.mapping]], on_reply))
}
