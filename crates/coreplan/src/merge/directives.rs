//! Merges directives into one server block.

use std::collections::{HashMap, HashSet};

use coreplan_coredns::dns::name;
use coreplan_coredns::plugins;
use coreplan_coredns::server::Block;
use coreplan_coredns::spec::{Args, Merge, PluginSpec};
use coreplan_sources::Error;
use coreplan_syntax::{Directive, Edit, Span};

use super::identity::{self, Uses, first_wins_zone, is_repeatable};
use super::line::{Line, Mark, lay_out};
use super::plan::{Phase, Plan, Target, refuse};

/// Whether its sub-block only continues its line, as a rewrite rule's does, so that no part makes sense alone.
fn is_one_phrase(spec: &PluginSpec) -> bool {
    !spec.options.is_empty()
        && spec
            .options
            .iter()
            .all(|option| matches!(option.args, Args::Custom) && option.merge == Merge::List)
}

/// Where new directives go in their block.
#[derive(Clone, Copy)]
enum Spot<'a> {
    Before(Target<'a>),
    After(Target<'a>),
    Last,
}

impl Spot<'_> {
    fn key(self) -> Option<usize> {
        match self {
            Self::Before(next) => Some(next.node.range.start),
            Self::After(earlier) => Some(earlier.node.range.end),
            Self::Last => None,
        }
    }
}

impl<'a> Plan<'a> {
    pub fn directives(&mut self, lines: &[Line], block: &'a Block) -> Result<(), Error> {
        let loaded = self.loaded;
        let Some(home) = Target::at(loaded, block.head()) else {
            return Ok(());
        };
        let written = block
            .written
            .directives
            .iter()
            .filter_map(|directive| Target::at(loaded, directive.name().span));
        let mut base = Uses::default();
        let imports = home
            .children()
            .filter(|child| child.node.name() == "import");
        for target in written.clone().chain(imports) {
            base.add(target);
        }
        let mut counts: HashMap<String, usize> = HashMap::new();
        for line in lines.iter() {
            *counts.entry(identity::of_line(line)).or_default() += 1;
        }
        let mut seen = HashSet::new();
        let mut matched = HashMap::new();
        let mut new = Vec::new();
        for line in lines {
            let identity = identity::of_line(line);
            // A bare name removes every use of the plugin, which other lines may then replace.
            if line.mark == Mark::Remove && line.words.len() == 1 && line.body.is_none() {
                let uses = written
                    .clone()
                    .filter(|target| target.node.name() == line.name());
                if uses.clone().next().is_none() {
                    self.doubt_removal(line);
                }
                self.remove_all(line, uses, lines)?;
                continue;
            }
            let subject = [vec![identity.trim_end()], identity::patterns_of(line)]
                .concat()
                .join(" ");
            if !seen.insert(subject.clone()) {
                return Err(refuse(
                    line,
                    format!("the overlay gives `{subject}` twice"),
                    "make the two one",
                ));
            }
            match self.sole(
                line,
                &base.matching(line, &identity, counts[&identity], self.phase),
            )? {
                Some(target) => {
                    self.within(subject, |plan| {
                        plan.on_directive(line, target, |plan| plan.directive(line, target))
                    })?;
                    matched.insert(identity, target);
                }
                None if self.phase == Phase::Add
                    && line.mark != Mark::Remove
                    && !only_removes(line) =>
                {
                    self.set(line, Some(&subject));
                    new.push((line, matched.get(&identity).copied()));
                }
                None => {}
            }
        }
        self.insert(&new, block, home);
        Ok(())
    }

    fn remove_all<'t>(
        &mut self,
        line: &Line,
        uses: impl Iterator<Item = Target<'t>>,
        siblings: &[Line],
    ) -> Result<(), Error> {
        let is_given = |target: Target| {
            siblings
                .iter()
                .any(|sibling| sibling.mark != Mark::Remove && sibling.stands_as(target.node))
        };
        if self.phase != Phase::Remove {
            return Ok(());
        }
        for target in uses.filter(|target| !is_given(*target)) {
            self.change(line, Some(&identity::of_target(target)));
            self.on_directive(line, target, |plan| {
                plan.remove(line, target);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// New stanzas go ahead of the base's, where they take effect. Anything else goes last.
    ///
    /// Each line comes with the use that an earlier line of its identity matched, which it follows.
    fn insert(&mut self, new: &[(&Line, Option<Target>)], block: &Block, home: Target) {
        let is_own = |target: &Target| home.span().contains(target.span());
        let mut groups: Vec<(Spot, Vec<&Line>)> = Vec::new();
        for (line, elder) in new {
            let uses = block
                .written
                .directives
                .iter()
                .filter(|directive| directive.name().is(line.name()));
            let first = uses
                .clone()
                .next()
                .and_then(|first| self.in_block(first, home));
            let import = || home.children().find(|child| child.node.name() == "import");
            let spot = match elder
                .or_else(|| self.last_narrower(line, uses))
                .filter(is_own)
            {
                Some(earlier) => Spot::After(earlier),
                None if is_repeatable(line.name()) => {
                    first.or_else(import).map_or(Spot::Last, Spot::Before)
                }
                None => Spot::Last,
            };
            match groups
                .iter_mut()
                .find(|(other, _)| other.key() == spot.key())
            {
                Some((_, lines)) => lines.push(line),
                None => groups.push((spot, vec![line])),
            }
        }
        for (spot, lines) in groups {
            let lines = lay_out(lines);
            match spot {
                Spot::Before(next) => self.edit(home, [home.tree.insert_before(next.node, &lines)]),
                Spot::After(earlier) => {
                    self.edit(home, [home.tree.insert_after(earlier.node, &lines)])
                }
                Spot::Last => self.edit(home, home.tree.append_inside(home.node, &lines)),
            }
        }
    }

    /// The last use that `line` would cut off, among those that it can follow without being cut off itself.
    fn last_narrower<'d>(
        &self,
        line: &Line,
        uses: impl Iterator<Item = &'d Directive>,
    ) -> Option<Target<'a>> {
        let ours = first_wins_zone(line.name(), line.arguments().first().map(String::as_str))?;
        let zoned = uses.filter_map(|directive| {
            let target = Target::at(self.loaded, directive.name().span)?;
            Some((
                first_wins_zone(
                    line.name(),
                    target
                        .node
                        .arguments()
                        .first()
                        .map(|word| word.text.as_str()),
                )?,
                target,
            ))
        });
        let ahead = zoned.take_while(|(theirs, _)| !name::is_in(&ours, theirs));
        ahead
            .filter(|(theirs, _)| name::is_in(theirs, &ours))
            .map(|(_, target)| target)
            .last()
    }

    /// The line of the block itself that is, or imports, `directive`.
    fn in_block<'t>(&self, directive: &Directive, home: Target<'t>) -> Option<Target<'t>> {
        let imports = &self.loaded.servers.imports;
        let chain = std::iter::successors(directive.name().via, |id| imports[id.index()].via);
        let mut spans = [directive.name().span]
            .into_iter()
            .chain(chain.map(|id| imports[id.index()].span));
        let own: Span = spans.find(|span| home.span().contains(*span))?;
        home.children().find(|child| child.span().contains(own))
    }

    fn directive(&mut self, line: &Line, target: Target) -> Result<(), Error> {
        let spec = plugins::find(line.name());
        let is_whole = line.mark == Mark::Replace || spec.is_some_and(is_one_phrase);
        match (self.phase, line.mark) {
            (Phase::Remove, Mark::Remove) => {
                self.change(line, None);
                self.remove(line, target);
            }
            (_, Mark::Remove) => {}
            (Phase::Undo, _) if is_whole => self.undo_whole(line, target)?,
            (Phase::Undo, _) => self.undo(line, target)?,
            (Phase::Remove, _) if is_whole => {}
            (Phase::Remove, _) => self.remove_options(line, target),
            (Phase::Add, _) if is_whole => self.replace(line, target, None),
            (Phase::Add, _) => {
                self.arguments(line, target, spec);
                self.add_options(line, target, spec)?;
            }
        }
        Ok(())
    }

    fn arguments(&mut self, line: &Line, target: Target, spec: Option<&PluginSpec>) {
        const PART: Option<&str> = Some("its arguments");
        let content = target.tree.content();
        let old = target.node.arguments();
        let theirs: Vec<&str> = old
            .iter()
            .map(|word| &content[word.range.clone()])
            .collect();
        let ours: Vec<&str> = line.written[1..].iter().map(String::as_str).collect();
        let merged = merge_arguments(&ours, &theirs, spec.map_or("", |spec| spec.usage));
        if merged
            .iter()
            .map(|word| word.trim_matches('"'))
            .eq(theirs.iter().map(|word| word.trim_matches('"')))
        {
            if !ours.is_empty() {
                self.set(line, PART);
            }
            return;
        }
        self.change(line, PART);
        let edit = match old.first().zip(old.last()) {
            Some((first, last)) => Edit::new(first.range.start..last.range.end, merged.join(" ")),
            None => target.tree.append_words(target.node, &merged.join(" ")),
        };
        self.edit(target, [edit]);
    }
}

fn only_removes(line: &Line) -> bool {
    !line.children().is_empty() && line.kept().count() == 0
}

/// Given arguments replace. A final list that is left out altogether stays, and so does a leading number.
fn merge_arguments<'w>(ours: &[&'w str], theirs: &[&'w str], usage: &str) -> Vec<&'w str> {
    if let Some(rest) = usage.strip_prefix("[SECONDS] ") {
        let is_placeholder =
            |word: &str| word.starts_with(['$', '{']) && word.ends_with(['}', ')']);
        let is_number = |word: &&str| word.parse::<i64>().is_ok() || is_placeholder(word);
        let split = |words: &[&'w str]| usize::from(words.first().is_some_and(is_number));
        let ((our_number, ours), (their_number, theirs)) =
            (ours.split_at(split(ours)), theirs.split_at(split(theirs)));
        return [
            merge_arguments(our_number, their_number, ""),
            merge_arguments(ours, theirs, rest),
        ]
        .concat();
    }
    let ends_in_list = usage.trim_end_matches(']').ends_with('…');
    let omits_list = ends_in_list && ours.len() == usage.split(' ').count() - 1;
    if ours.is_empty() || omits_list {
        [ours, theirs.get(ours.len()..).unwrap_or_default()].concat()
    } else {
        ours.to_vec()
    }
}
