//! Merges the lines of one directive's sub-block, as the plugin's table says.

use std::collections::{BTreeMap, HashSet};

use coreplan_coredns::spec::{Merge, PluginSpec};
use coreplan_sources::Error;

use super::braces;
use super::line::{Line, Mark, lay_out};
use super::plan::{Plan, Target, refuse};

impl Plan<'_> {
    pub fn rule(&self, spec: Option<&PluginSpec>, name: &str) -> Merge {
        spec.and_then(|spec| spec.option(name, self.loaded.servers.release))
            .map_or(Merge::Keyed(0), |option| option.merge)
    }

    /// What an option line shares with the lines that it replaces.
    fn key(&self, spec: Option<&PluginSpec>, words: &[&str]) -> (Merge, String) {
        let rule = self.rule(spec, words.first().copied().unwrap_or_default());
        let count = match rule {
            Merge::Keyed(arguments) => arguments.saturating_add(1),
            Merge::SameName => 1,
            Merge::List | Merge::HostsEntry => 0,
        };
        (rule, words[..count.min(words.len())].join(" "))
    }

    /// `-WORDS` removes the lines that start with those words.
    pub fn remove_options(&mut self, line: &Line, target: Target) {
        let spec = coreplan_coredns::plugins::find(line.name());
        let (entries, options): (Vec<&Line>, Vec<&Line>) = line
            .children()
            .iter()
            .partition(|option| self.rule(spec, option.name()) == Merge::HostsEntry);
        let mut gone = self.remove_entries(&entries, target);
        for child in target.children() {
            let names = |option: &&&Line| {
                child
                    .words()
                    .get(..option.words.len())
                    .is_some_and(|start| option.words == start)
            };
            if let Some(option) = options
                .iter()
                .filter(|option| option.mark == Mark::Remove)
                .find(names)
            {
                self.change(option, Some(&self.key(spec, &child.words()).1));
                gone.push((option, child));
            }
        }
        self.remove_inside(target, &gone);
    }

    pub fn add_options(
        &mut self,
        line: &Line,
        target: Target,
        spec: Option<&PluginSpec>,
    ) -> Result<(), Error> {
        let key_of = |option: &Line| {
            self.key(
                spec,
                &option.words.iter().map(String::as_str).collect::<Vec<_>>(),
            )
        };
        let keyed: Vec<((Merge, String), &Line)> =
            line.kept().map(|option| (key_of(option), option)).collect();
        let mut base: BTreeMap<String, Vec<Target>> = BTreeMap::new();
        for child in target.children() {
            base.entry(self.key(spec, &child.words()).1)
                .or_default()
                .push(child);
        }
        let (mut seen, mut new, mut replaced) = (HashSet::new(), Vec::new(), HashSet::new());
        for ((rule, key), option) in keyed
            .iter()
            .filter(|((rule, _), _)| *rule != Merge::HostsEntry)
        {
            let theirs = base.get(key).map_or(&[][..], Vec::as_slice);
            let is_first = seen.insert(key);
            if theirs.is_empty() && (is_first || !matches!(rule, Merge::Keyed(_))) {
                self.set(option, Some(key));
                new.push(*option);
            } else if !matches!(rule, Merge::Keyed(_)) {
                let ours: Vec<&Line> = keyed
                    .iter()
                    .filter(|((_, other), _)| other == key)
                    .map(|(_, target)| *target)
                    .collect();
                if is_first && self.replace_list(&ours, theirs, key) {
                    replaced.extend(theirs[1..].iter().map(|gone| gone.span()));
                }
            } else if !is_first {
                return Err(refuse(
                    option,
                    format!("the overlay gives `{key}` twice"),
                    "keep one",
                ));
            } else if let Some(theirs) = self.sole(option, theirs)? {
                self.replace(option, theirs, Some(key));
            }
        }
        let entries = keyed
            .iter()
            .filter(|((rule, _), _)| *rule == Merge::HostsEntry)
            .map(|(_, entry)| *entry);
        let entries = self.new_entries(entries, target);
        // Hosts entries may not follow `fallthrough`.
        match target
            .children()
            .find(|child| child.node.name() == "fallthrough")
        {
            Some(end) if !entries.is_empty() => self.edit(
                target,
                [target.tree.insert_before(end.node, &lay_out(&entries))],
            ),
            _ => new = entries.iter().chain(new).collect(),
        }
        match target
            .children()
            .rfind(|child| !replaced.contains(&child.span()))
        {
            _ if new.is_empty() => {}
            Some(last) => self.edit(target, [target.tree.insert_after(last.node, &lay_out(new))]),
            None => self.edit(target, braces::fill(target, &lay_out(new))),
        }
        Ok(())
    }

    /// Replaces the base's list with the overlay's, and returns whether the two differed.
    fn replace_list(&mut self, ours: &[&Line], theirs: &[Target], key: &str) -> bool {
        if ours.len() == theirs.len()
            && ours
                .iter()
                .zip(theirs)
                .all(|(line, target)| line.stands_as(target.node))
        {
            self.set(ours[0], Some(key));
            return false;
        }
        self.change(ours[0], Some(key));
        let text: Vec<String> = ours.iter().map(|line| line.bare_text()).collect();
        self.edit(
            theirs[0],
            [theirs[0].tree.replace(theirs[0].node, &text.join("\n"))],
        );
        for gone in theirs[1..].iter() {
            self.edit(*gone, [gone.tree.remove(gone.node)]);
        }
        true
    }
}
