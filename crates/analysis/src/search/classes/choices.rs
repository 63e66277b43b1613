//! The classes of one plugin's choice, with all that stands behind it pulled back through its renamings.

use std::rc::Rc;

use coreplan_coredns::mapping::Match;
use coreplan_coredns::plugin::{Branch, Choice, Effect, Renaming, Resumption};
use coreplan_coredns::server::Instance;

use super::{Builder, Site};
use crate::sets::{Budget, Partition, TooLarge};

/// All that tells names apart from one plugin on.
pub struct Behind {
    parts: Vec<Rc<Partition>>,
    product: Option<Rc<Partition>>,
    /// Whether some of it is in other blocks.
    reenters: bool,
}

impl Behind {
    /// `onward` has the partitions of the blocks to which the query may be sent on.
    pub fn new(own: &[Rc<Partition>], onward: &[Rc<Partition>]) -> Self {
        Self {
            parts: [own, onward].concat(),
            product: None,
            reenters: !onward.is_empty(),
        }
    }

    /// A text that is no name is `NO_MATCH` in it.
    fn product(&mut self, budget: &mut Budget) -> Result<Rc<Partition>, TooLarge> {
        if let Some(known) = &self.product {
            return Ok(known.clone());
        }
        let parts = Vec::from_iter(self.parts.iter().map(Rc::as_ref));
        Ok(self
            .product
            .insert(Rc::new(Partition::names().split_by(&parts, budget)?))
            .clone())
    }
}

impl<'a> Builder<'a> {
    pub(super) fn choice(
        &mut self,
        site: Site<'a>,
        instance: &Instance,
        choice: &Choice,
        behind: &mut Behind,
    ) -> Result<Partition, TooLarge> {
        let plugin = instance.spec.name;
        let mut later = Vec::new();
        // The name of an exact rule is asked by itself.
        let branches = choice
            .branches
            .iter()
            .filter(|branch| !matches!(branch.test, Match::Exact(_)));
        for branch in branches.clone().rev() {
            later.push(self.branch(site, plugin, branch, &later, behind));
        }
        later.reverse();
        let first = Partition::first(&later, &mut self.budget).unwrap_or_else(|TooLarge| {
            let text = format!(
                "the patterns of `{plugin}` tell too many kinds of name apart to try them all"
            );
            let spans = branches.map(|branch| branch.span).collect();
            Partition::doubted(self.doubt(site, spans, text, instance.spec.asks_server))
        });
        match choice.zones {
            Some(zones) => Partition::zones(zones.names(), &mut self.budget)?
                .split_by(&[&first], &mut self.budget),
            None => Ok(first),
        }
    }

    /// The names that pass the test of `branch`, split by what follows. `later` has the later branches, last first.
    fn branch(
        &mut self,
        site: Site<'a>,
        plugin: &str,
        branch: &Branch,
        later: &[Rc<Partition>],
        behind: &mut Behind,
    ) -> Rc<Partition> {
        let followed = match &branch.effect {
            Effect::Answers => self.set(branch.test.matcher()),
            Effect::Renames(renaming) => self.renamed(site, renaming, later, behind).map(Rc::new),
            Effect::Unknown(_) => Err(TooLarge),
        };
        followed.unwrap_or_else(|TooLarge| {
            let text = match branch.effect {
                Effect::Unknown(what) => format!("the search cannot cover {what}"),
                _ => format!("the names that this `{plugin}` takes are too varied to follow"),
            };
            let resumes = branch.renaming().map(|renaming| renaming.resumes);
            let doubt = self.doubt(
                site,
                vec![branch.span],
                text,
                resumes.is_none_or(|at| at == Resumption::Server),
            );
            // A set that is too wide must not hide later branches, but a doubt on it covers those too.
            let taken = self
                .set(branch.test.matcher())
                .map_or_else(|TooLarge| Partition::everything(), Rc::unwrap_or_clone);
            Rc::new(taken.with_doubt(doubt))
        })
    }

    fn renamed(
        &mut self,
        site: Site<'a>,
        renaming: &Renaming,
        later: &[Rc<Partition>],
        behind: &mut Behind,
    ) -> Result<Partition, TooLarge> {
        let mapping = &renaming.mapping;
        if mapping.is_constant() {
            return self.set(mapping.from.matcher()).map(Rc::unwrap_or_clone);
        }
        let mut targets = vec![behind.product(&mut self.budget)?];
        match renaming.resumes {
            Resumption::NextPlugin => {}
            Resumption::NextBranch => {
                let in_order = Vec::from_iter(later.iter().rev().cloned());
                targets.push(Rc::new(Partition::first(&in_order, &mut self.budget)?));
            }
            Resumption::Server => targets.push(self.server(site, site.side)?),
        }
        for rule in &renaming.owner_rules {
            targets.push(self.set(rule.from.matcher())?);
        }
        // The one name that a prefix or suffix rule turns into a listed one is asked by itself, within the same block.
        let is_inverted = matches!(mapping.from, Match::Prefix(_) | Match::Suffix(_))
            && renaming.resumes != Resumption::Server
            && !behind.reenters;
        if !is_inverted {
            targets.push(self.literals.made_by(mapping, &mut self.budget)?);
        }
        let pulled = targets
            .iter()
            .map(|target| target.pulled_back(mapping, &mut self.budget));
        Partition::all(&pulled.collect::<Result<Vec<_>, _>>()?, &mut self.budget)
    }
}
