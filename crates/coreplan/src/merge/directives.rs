//! Merges directives into one server block.

use std::collections::{HashMap, HashSet};

use coreplan_carriers::Error;
use coreplan_coredns::plugins;
use coreplan_coredns::server::Block;
use coreplan_coredns::spec::{Args, Merge, PluginSpec, Repeat};
use coreplan_syntax::{Directive, Edit, Span};

use super::overlay::{Line, Mark, lay_out};
use super::plan::{Phase, Plan, Target, refuse};

/// A plugin's name and, if it may be repeated, what tells its uses apart.
fn identity(words: &[&str], inner: &[&str]) -> String {
    let (name, arguments) = words.split_first().unwrap_or((&"", &[]));
    match plugins::find(name).map(|spec| spec.repeat) {
        Some(Repeat::Each(identify)) => format!("{name} {}", identify(arguments, inner)),
        _ if *name == "import" => words.join(" "),
        _ => name.to_string(),
    }
}

fn identity_of_line(line: &Line) -> String {
    let words: Vec<&str> = line.words.iter().map(String::as_str).collect();
    identity(&words, &line.kept().flat_map(|child| &child.words).map(String::as_str).collect::<Vec<_>>())
}

fn identity_of_target(target: Target) -> String {
    identity(&target.words(), &target.children().flat_map(Target::words).collect::<Vec<_>>())
}

pub(super) fn is_repeatable(name: &str) -> bool {
    plugins::find(name).is_some_and(|spec| matches!(spec.repeat, Repeat::Each(_)))
}

/// Whether its sub-block only continues its line, as a rewrite rule's does, so that no part makes sense alone.
fn is_one_phrase(spec: &PluginSpec) -> bool {
    !spec.options.is_empty() && spec.options.iter().all(|it| matches!(it.args, Args::Custom) && it.merge == Merge::List)
}

impl<'a> Plan<'a> {
    pub fn directives(&mut self, lines: &[Line], block: &'a Block) -> Result<(), Error> {
        let loaded = self.loaded;
        let Some(home) = Target::at(loaded, block.head()) else { return Ok(()) };
        let written = block.written.directives.iter().filter_map(|directive| Target::at(loaded, directive.name().span));
        let mut base: HashMap<String, Vec<Target>> = HashMap::new();
        for target in written.clone().chain(home.children().filter(|child| child.node.name() == "import")) {
            base.entry(identity_of_target(target)).or_default().push(target);
        }
        let (mut seen, mut new) = (HashSet::new(), Vec::new());
        for line in lines {
            let identity = identity_of_line(line);
            // A bare name removes every use of the plugin, which other lines may then replace.
            if line.mark == Mark::Remove && line.words.len() == 1 && line.body.is_none() {
                let uses = written.clone().filter(|target| target.node.name() == line.name());
                self.remove_all(line, uses, lines)?;
                continue;
            }
            if !seen.insert(identity.clone()) {
                return Err(refuse(
                    line,
                    format!("the overlay gives `{}` twice", identity.trim_end()),
                    "make the two one",
                ));
            }
            match self.sole(line, base.get(&identity).map_or(&[], Vec::as_slice))? {
                Some(target) => {
                    self.within(identity, |plan| plan.on_directive(line, target, |plan| plan.directive(line, target)))?
                }
                None if self.phase == Phase::Add && line.mark != Mark::Remove && !only_removes(line) => {
                    self.set(line, Some(&identity));
                    new.push(line);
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
        let is_given = |target: Target| siblings.iter().any(|it| it.mark != Mark::Remove && it.stands_as(target.node));
        let is_removing = self.phase == Phase::Remove;
        for target in uses.filter(|target| is_removing && !is_given(*target)) {
            self.change(line, Some(&identity_of_target(target)));
            self.on_directive(line, target, |plan| {
                plan.remove(line, target);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// New stanzas go ahead of the base's, where they take effect. Anything else goes last.
    fn insert(&mut self, new: &[&Line], block: &Block, home: Target) {
        let mut groups: Vec<(Option<Target>, Vec<&Line>)> = Vec::new();
        for line in new {
            let first = block.written.directives.iter().find(|directive| directive.name().is(line.name()));
            let first = first.and_then(|first| self.in_block(first, home));
            let import = || home.children().find(|child| child.node.name() == "import");
            let anchor = first.or_else(import).filter(|_| is_repeatable(line.name()));
            match groups.iter_mut().find(|(other, _)| other.map(Target::span) == anchor.map(Target::span)) {
                Some((_, lines)) => lines.push(line),
                None => groups.push((anchor, vec![line])),
            }
        }
        for (anchor, lines) in groups {
            match anchor {
                Some(anchor) => self.edit(home, [home.tree.insert_before(anchor.node, &lay_out(lines))]),
                None => self.edit(home, home.tree.append_inside(home.node, &lay_out(lines))),
            }
        }
    }

    /// The line of the block itself that is, or imports, `directive`.
    fn in_block<'t>(&self, directive: &Directive, home: Target<'t>) -> Option<Target<'t>> {
        let imports = &self.loaded.servers.imports;
        let chain = std::iter::successors(directive.name().via, |id| imports[id.index()].via);
        let mut spans = [directive.name().span].into_iter().chain(chain.map(|id| imports[id.index()].span));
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
            (Phase::Undo, _) => self.undo(line, target, is_whole),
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
        let (content, old) = (target.tree.content(), target.node.arguments());
        let theirs: Vec<&str> = old.iter().map(|word| &content[word.range.clone()]).collect();
        let ours: Vec<&str> = line.written[1..].iter().map(String::as_str).collect();
        let merged = merge_arguments(&ours, &theirs, spec.map_or("", |spec| spec.usage));
        if merged.iter().map(|word| word.trim_matches('"')).eq(theirs.iter().map(|word| word.trim_matches('"'))) {
            return if ours.is_empty() {
            } else {
                self.set(line, PART)
            };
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
        let split = |words: &[&'w str]| usize::from(words.first().is_some_and(|first| first.parse::<i64>().is_ok()));
        let ((our_number, ours), (their_number, theirs)) = (ours.split_at(split(ours)), theirs.split_at(split(theirs)));
        return [merge_arguments(our_number, their_number, ""), merge_arguments(ours, theirs, rest)].concat();
    }
    let list_starts = usage.trim_end_matches(']').ends_with('…').then(|| usage.split(' ').count() - 1);
    let kept = theirs.get(ours.len()..).filter(|_| ours.is_empty() || list_starts == Some(ours.len()));
    [ours, kept.unwrap_or_default()].concat()
}
