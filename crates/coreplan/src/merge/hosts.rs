//! Hosts entries, which are told apart by name and address family.

use std::collections::{HashMap, HashSet};

use coreplan_coredns::dns::name;
use coreplan_syntax::Edit;

use super::line::{Line, Mark};
use super::plan::{Plan, Target};

/// A name, and whether its address is IPv6.
type Slot = (String, bool);

fn slot(address: &str, host: &str) -> Slot {
    (name::normalize(host), address.contains(':'))
}

fn canonical(address: &str) -> String {
    address
        .parse::<std::net::IpAddr>()
        .map_or_else(|_| address.into(), |address| address.to_string())
}

pub(super) fn is_entry(child: &Target) -> bool {
    !child
        .node
        .name()
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || byte == b'_')
}

impl Plan<'_> {
    /// Takes out of the base's entries the names that `lines` remove or give another address.
    ///
    /// Returns the entries that are left with no name, for the caller to remove.
    pub fn remove_entries<'o, 't>(
        &mut self,
        lines: &[&'o Line],
        target: Target<'t>,
    ) -> Vec<(&'o Line, Target<'t>)> {
        let mut given: HashMap<Slot, Vec<&Line>> = HashMap::new();
        let mut removed: HashMap<(String, Option<String>), &Line> = HashMap::new();
        for line in lines {
            let hosts = line.arguments().iter();
            match line.mark {
                Mark::Remove if line.arguments().is_empty() => {
                    removed.insert((canonical(line.name()), None), line);
                }
                Mark::Remove => removed
                    .extend(hosts.map(|host| {
                        ((canonical(line.name()), Some(name::normalize(host))), *line)
                    })),
                _ => {
                    for host in hosts {
                        given.entry(slot(line.name(), host)).or_default().push(line);
                    }
                }
            }
        }
        let mut emptied = Vec::new();
        for entry in target.children().filter(is_entry) {
            let address = canonical(entry.node.name());
            let hosts = entry.node.arguments();
            let cause = |host: &str| {
                let by_removal = removed
                    .get(&(address.clone(), None))
                    .or(removed.get(&(address.clone(), Some(name::normalize(host)))));
                let others = given
                    .get(&slot(&address, host))
                    .filter(|lines| lines.iter().all(|line| canonical(line.name()) != address));
                by_removal.copied().or(others.map(|lines| lines[0]))
            };
            let going: Vec<(usize, &Line)> = hosts
                .iter()
                .enumerate()
                .filter_map(|(at, word)| Some((at, cause(&word.text)?)))
                .collect();
            for (at, line) in &going {
                self.change(
                    line,
                    Some(&format!("{:?}", slot(&address, &hosts[*at].text))),
                );
            }
            match going[..] {
                [(_, line), ..] if going.len() == hosts.len() => {
                    let takes_its_place = line.mark != Mark::Remove
                        && going.iter().all(|(_, other)| std::ptr::eq(*other, line));
                    if takes_its_place {
                        let address = entry.node.words[0].range.clone();
                        self.edit(entry, [Edit::new(address, &line.written[0])]);
                    } else {
                        emptied.push((line, entry));
                    }
                }
                _ => self.edit(
                    entry,
                    going.iter().map(|(at, _)| {
                        Edit::delete(entry.node.words[*at].range.end..hosts[*at].range.end)
                    }),
                ),
            }
        }
        emptied
    }

    /// The overlay's entries, each with only the names that the base lacks at that address.
    pub fn new_entries<'o>(
        &mut self,
        lines: impl Iterator<Item = &'o Line>,
        target: Target,
    ) -> Vec<Line> {
        let pairs = |entry: Target| {
            let address = canonical(entry.node.name());
            entry
                .node
                .arguments()
                .iter()
                .map(|host| (address.clone(), name::normalize(&host.text)))
                .collect::<Vec<_>>()
        };
        let mut listed: HashSet<(String, String)> =
            target.children().filter(is_entry).flat_map(pairs).collect();
        let mut new = Vec::new();
        for line in lines {
            for host in line.arguments().iter() {
                self.set(line, Some(&format!("{:?}", slot(line.name(), host))));
            }
            let is_new = |at: &usize| {
                *at == 0
                    || listed.insert((canonical(line.name()), name::normalize(&line.words[*at])))
            };
            let kept: Vec<usize> = (0..line.words.len()).filter(is_new).collect();
            let mut entry = line.clone();
            entry.written = kept.iter().map(|at| line.written[*at].clone()).collect();
            if kept.len() > 1 {
                new.push(entry);
            }
        }
        new
    }
}
