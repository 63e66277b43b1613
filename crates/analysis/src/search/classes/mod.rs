//! Splits all names into the classes that some configurations treat alike.
//!
//! A block's plugins are walked from the last to the first, gathering the sets of names that each tells apart. Where a
//! plugin renames a query, all that was gathered behind it is pulled back through the renaming. So two names of one class
//! pass the same tests at every point of their way, whatever they have become by then.
//!
//! Names that are spelt out are not in the automata, since each is asked by itself. The exception is behind a renaming
//! that can make one such name from many.

mod choices;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use coreplan_coredns::Servers;
use coreplan_coredns::plugin::{Choice, Matcher, Role};
use coreplan_coredns::plugins::forward::routes_in;
use coreplan_coredns::server::{Block, Instance};
use coreplan_syntax::Span;

use super::doubt::Doubt;
use super::literals::Literals;
use super::scope::{Purpose, Scope};
use crate::sets::{Budget, Partition, TooLarge};
use choices::Behind;

/// How many times a query is followed back into a server after it was renamed.
const MAX_REENTRIES: usize = 2;

/// A block, with the index of its configuration.
#[derive(Clone, Copy)]
struct Site<'a> {
    side: usize,
    block: &'a Block,
    /// How many times the query has entered a server again.
    reentries: usize,
}

struct Builder<'a> {
    all: &'a [&'a Servers],
    scope: &'a Scope,
    literals: Literals<'a>,
    budget: Budget,
    doubts: Vec<Doubt>,
    /// The positions of the doubts that stand for the entries which were not followed.
    unfollowed: HashSet<usize>,
    sets: HashMap<Matcher, Rc<Partition>>,
    /// The partition of each site, by its side, its block and its number of entries.
    blocks: HashMap<[usize; 3], Rc<Partition>>,
    /// Likewise for a whole configuration.
    servers: HashMap<[usize; 2], Rc<Partition>>,
}

/// The classes of the names in `scope`, and the doubts that any of them is in.
pub fn split(all: &[&Servers], scope: &Scope, literals: Literals) -> (Partition, Vec<Doubt>) {
    let mut builder = Builder {
        all,
        scope,
        literals,
        budget: Budget::default(),
        doubts: Vec::new(),
        unfollowed: HashSet::new(),
        sets: HashMap::new(),
        blocks: HashMap::new(),
        servers: HashMap::new(),
    };
    let partition = builder
        .whole()
        .unwrap_or_else(|TooLarge| builder.given_up());
    let mut met = partition.all_doubts();
    if !met.is_disjoint(&builder.unfollowed) && builder.has_converged() == Ok(true) {
        met = &met - &builder.unfollowed;
    }
    let numbered = builder.doubts.into_iter().enumerate();
    let doubts = numbered
        .filter(|(number, _)| met.contains(number))
        .map(|(_, doubt)| doubt);
    (partition, doubts.collect())
}

/// Whether a query that `block` has renamed may enter a server again under its new name.
pub fn may_reenter(servers: &Servers, block: &Block) -> bool {
    let mut upstreams = routes_in(block).flat_map(|route| &route.upstreams);
    asks_again(block) || upstreams.any(|upstream| upstream.own_listener(servers).is_some())
}

/// Whether a plugin such as `dns64` asks the server for the very name that it was given.
fn asks_again(block: &Block) -> bool {
    let mut plugins = block.plugins.iter();
    plugins.any(|instance| instance.spec.asks_server && instance.plugin.role() == Role::Filter)
}

fn is_pattern(matcher: &Matcher) -> bool {
    matches!(
        matcher,
        Matcher::Prefix(_) | Matcher::Suffix(_) | Matcher::Substring(_) | Matcher::Regex(_)
    )
}

impl<'a> Builder<'a> {
    fn sites(&self) -> impl Iterator<Item = Site<'a>> + use<'a> {
        let scope = self.scope;
        let sides = self.all.iter().enumerate();
        let all = sides.flat_map(|(side, servers)| {
            servers.blocks.iter().map(move |block| Site {
                side,
                block,
                reentries: 0,
            })
        });
        all.filter(move |site| site.block.keys.iter().any(|key| scope.meets(&key.zone)))
    }

    fn whole(&mut self) -> Result<Partition, TooLarge> {
        let scope = self.scope;
        let mut parts = Vec::new();
        for site in self.sites() {
            parts.push(self.block(site)?);
        }
        parts.extend(scope.mentions().map(|zone| Rc::new(Partition::zone(zone))));
        for pattern in &scope.patterns {
            parts.push(self.set(pattern.clone())?);
        }
        let budget = &mut self.budget;
        let inside = Partition::zones(scope.zones.iter().map(String::as_str), budget)?;
        let left_out = Partition::zones(scope.except.iter().map(String::as_str), budget)?;
        let names = Partition::names()
            .and(&inside, budget)?
            .and(&left_out.complement(), budget)?;
        names.split_by(&Vec::from_iter(parts.iter().map(Rc::as_ref)), budget)
    }

    /// Whether following one more entry into a server splits no class. Then no further one does, as with a CNAME loop.
    fn has_converged(&mut self) -> Result<bool, TooLarge> {
        // Within a narrower scope, the first entry leaves out tests that later ones have.
        if self.scope.zones != ["."] {
            return Ok(false);
        }
        let mut counts = Vec::new();
        for reentries in [0, 1] {
            let mut parts = Vec::new();
            for (side, servers) in self.all.iter().enumerate() {
                for block in &servers.blocks {
                    parts.push(self.block(Site {
                        side,
                        block,
                        reentries,
                    })?);
                }
            }
            let parts = Vec::from_iter(parts.iter().map(Rc::as_ref));
            counts.push(
                Partition::names()
                    .split_by(&parts, &mut self.budget)?
                    .class_count(),
            );
        }
        Ok(counts[0] == counts[1])
    }

    /// One class of all names, which is in doubt for every block.
    fn given_up(&mut self) -> Partition {
        let mut partition = Partition::everything();
        for site in self.sites() {
            let mut spans = Vec::new();
            for instance in &site.block.plugins {
                instance
                    .plugin
                    .matchers(self.all[site.side], &mut |matcher, span| {
                        if is_pattern(&matcher) {
                            spans.push(span);
                        }
                    });
            }
            spans.push(site.block.head());
            let text = "the zones and patterns tell too many kinds of name apart to try them all";
            partition = partition.with_doubt(self.doubt(site, spans, text.into(), true));
        }
        partition
    }

    fn doubt(
        &mut self,
        site: Site,
        spans: Vec<Span>,
        text: String,
        reaches_further: bool,
    ) -> usize {
        self.doubts.push(Doubt {
            side: site.side,
            block: site.block.index,
            reaches_further: reaches_further || may_reenter(self.all[site.side], site.block),
            spans,
            text,
        });
        self.doubts.len() - 1
    }

    fn set(&mut self, matcher: Matcher) -> Result<Rc<Partition>, TooLarge> {
        if let Some(known) = self.sets.get(&matcher) {
            return Ok(known.clone());
        }
        let set = Rc::new(Partition::matching(&matcher, &mut self.budget)?);
        self.sets.insert(matcher, set.clone());
        Ok(set)
    }

    /// The names that may come to a block, split by all that can happen to them from there on.
    fn block(&mut self, site: Site<'a>) -> Result<Rc<Partition>, TooLarge> {
        let key = [site.side, site.block.index, site.reentries];
        if let Some(known) = self.blocks.get(&key) {
            return Ok(known.clone());
        }
        let plugins = &site.block.plugins;
        let choices = Vec::from_iter(
            plugins
                .iter()
                .map(|instance| instance.plugin.choices(self.all[site.side])),
        );
        let mut branches = choices.iter().flatten().flat_map(|choice| &choice.branches);
        let renames = branches.any(|branch| branch.renaming().is_some());

        let mut parts = Vec::from_iter(
            site.block
                .keys
                .iter()
                .map(|key| Rc::new(Partition::zone(&key.zone))),
        );
        let onward = if renames {
            self.onward(site)?
        } else {
            Vec::new()
        };
        for (instance, choices) in plugins.iter().zip(&choices).rev() {
            parts.extend(self.plain_tests(site, instance, choices)?);
            let mut behind = Behind::new(&parts, &onward);
            for choice in choices {
                let is_met = choice
                    .zones
                    .is_none_or(|zones| zones.names().any(|zone| self.scope.meets(zone)));
                if !choice.branches.is_empty() && (is_met || renames || site.reentries > 0) {
                    parts.push(Rc::new(self.choice(site, instance, choice, &mut behind)?));
                }
            }
        }
        let entrance = self.entrance(site)?;
        let partition = Rc::new(entrance.split_by(
            &Vec::from_iter(parts.iter().map(Rc::as_ref)),
            &mut self.budget,
        )?);
        self.blocks.insert(key, partition.clone());
        Ok(partition)
    }

    /// The set of the names that may come to a block.
    fn entrance(&mut self, site: Site) -> Result<Partition, TooLarge> {
        let servers = self.all[site.side];
        let block = site.block;
        let zones = Partition::zones(
            block.keys.iter().map(|key| key.zone.as_str()),
            &mut self.budget,
        )?;
        // A DS query passes over a longer zone for any shorter one but the root, so only the root can be ruled out.
        if block.keys.iter().any(|key| key.zone != ".") {
            return Ok(zones);
        }
        let takes_all = |&(other, key): &(usize, usize)| {
            let other = &servers.blocks[other];
            other.view.is_none()
                && other.keys[key].filter.is_none()
                && other.chain().next().is_some()
        };
        let is_own =
            |rivals: &Vec<(usize, usize)>| rivals.iter().any(|(other, _)| *other == block.index);
        let own = servers
            .listeners
            .iter()
            .filter(|listener| listener.zones.get(".").is_some_and(is_own));
        let taken = own.map(|listener| {
            let zones = listener
                .zones
                .iter()
                .filter(|(zone, rivals)| *zone != "." && rivals.iter().any(takes_all));
            zones.map(|(zone, _)| zone.as_str()).collect::<HashSet<_>>()
        });
        let everywhere = taken.reduce(|a, b| &a & &b).unwrap_or_default();
        Ok(Partition::zones(everywhere.into_iter(), &mut self.budget)?.complement())
    }

    /// The partitions of the blocks to which `site` may send a query under its new name.
    fn onward(&mut self, site: Site<'a>) -> Result<Vec<Rc<Partition>>, TooLarge> {
        let servers = self.all[site.side];
        let mut parts = Vec::new();
        if asks_again(site.block) {
            parts.push(self.server(site, site.side)?);
        }
        if self.scope.purpose != Purpose::Comparison && site.side + 1 < self.all.len() {
            parts.push(self.server(site, site.side + 1)?);
        }
        let upstreams = routes_in(site.block).flat_map(|route| &route.upstreams);
        let listeners = upstreams.filter_map(|upstream| upstream.own_listener(servers));
        let mut blocks = Vec::from_iter(
            listeners
                .flat_map(|listener| listener.zones.values().flatten())
                .map(|(block, _)| *block),
        );
        blocks.sort_unstable();
        blocks.dedup();
        for block in blocks {
            parts.push(self.reentered(site, site.side, &servers.blocks[block])?);
        }
        Ok(parts)
    }

    /// The partition of a whole configuration, for a query that `from` sends there.
    fn server(&mut self, from: Site<'a>, side: usize) -> Result<Rc<Partition>, TooLarge> {
        if let Some(known) = self.servers.get(&[side, from.reentries]) {
            return Ok(known.clone());
        }
        let mut parts = Vec::new();
        for block in &self.all[side].blocks {
            parts.push(self.reentered(from, side, block)?);
        }
        let partition = Rc::new(Partition::all(&parts, &mut self.budget)?);
        self.servers
            .insert([side, from.reentries], partition.clone());
        Ok(partition)
    }

    fn reentered(
        &mut self,
        from: Site,
        side: usize,
        block: &'a Block,
    ) -> Result<Rc<Partition>, TooLarge> {
        let reentries = from.reentries + 1;
        let site = Site {
            side,
            block,
            reentries,
        };
        if reentries <= MAX_REENTRIES {
            return self.block(site);
        }
        let text =
            "a name may be changed and sent through the server again too many times to follow";
        let doubt = self.doubt(site, vec![block.head()], text.into(), true);
        self.unfollowed.insert(doubt);
        Ok(Rc::new(self.entrance(site)?.with_doubt(doubt)))
    }

    /// The sets of a plugin's tests, apart from single names and from those that are in its choices.
    fn plain_tests(
        &mut self,
        site: Site,
        instance: &Instance,
        choices: &[Choice],
    ) -> Result<Vec<Rc<Partition>>, TooLarge> {
        let chosen: HashSet<Span> = choices
            .iter()
            .flat_map(|choice| &choice.branches)
            .map(|branch| branch.span)
            .collect();
        let mut seen = HashSet::new();
        let mut tests = Vec::new();
        instance
            .plugin
            .matchers(self.all[site.side], &mut |matcher, span| {
                let counts = matches!(matcher, Matcher::Zone(_) | Matcher::Form(_))
                    || is_pattern(&matcher) && !chosen.contains(&span);
                if counts && seen.insert(matcher.clone()) {
                    tests.push(matcher);
                }
            });
        tests.into_iter().map(|matcher| self.set(matcher)).collect()
    }
}
