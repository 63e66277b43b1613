//! The names that configurations spell out, as a partition for the renamings that can make them.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use coreplan_coredns::mapping::Mapping;
use indexmap::IndexMap;

use super::entries::Entries;
use crate::sets::{Budget, NO_MATCH, Partition, TooLarge, fixed_ends};

/// A pattern's captures are followed to at most so many names.
const MAX_TARGETS: usize = 10_000;

pub struct Literals<'a> {
    /// The names that are no entries of data. Each is a class of its own.
    written: &'a HashSet<String>,
    entries: &'a Entries,
    /// The partitions so far, by the texts with which their names start and end.
    known: HashMap<[String; 2], Rc<Partition>>,
}

impl<'a> Literals<'a> {
    pub fn new(written: &'a HashSet<String>, entries: &'a Entries) -> Self {
        Self {
            written,
            entries,
            known: HashMap::new(),
        }
    }

    /// The names that `mapping` may make. Entries that are alike share a class.
    pub fn made_by(
        &mut self,
        mapping: &Mapping,
        budget: &mut Budget,
    ) -> Result<Rc<Partition>, TooLarge> {
        let ends = fixed_ends(mapping).map(str::to_lowercase);
        if let Some(known) = self.known.get(&ends) {
            return Ok(known.clone());
        }
        let fits = |name: &str| name.starts_with(&ends[0]) && name.ends_with(&ends[1]);
        let written = self.written.iter().map(|name| (name.as_str(), None));
        let all = written
            .chain(self.entries.kinds())
            .filter(|(name, _)| fits(name));
        let fitting = Vec::from_iter(all.take(MAX_TARGETS + 1));
        if fitting.len() > MAX_TARGETS {
            return Err(TooLarge);
        }
        let mut parts = Vec::new();
        let mut alike: IndexMap<_, Vec<Partition>> = IndexMap::new();
        for (name, kind) in fitting {
            match kind {
                Some(kind) => alike.entry(kind).or_default().push(Partition::name(name)),
                None => parts.push(Partition::name(name)),
            }
        }
        for members in alike.values() {
            parts.push(Partition::first(members, budget)?.select(|class| class != NO_MATCH));
        }
        let partition = Rc::new(Partition::all(&parts, budget)?);
        self.known.insert(ends, partition.clone());
        Ok(partition)
    }
}
