//! Changes in what clients get while upstreams fail.

use std::cmp::Ordering;
use std::time::Duration;

use coreplan_coredns::server::Query;

use super::rehearsal::{Fate, Harm, Phase, Scenario};
use super::{Finding, Group, Rehearsals};
use crate::diff::{ChangeClass, NEW, Note, OLD};
use crate::query::Outage;

/// So many further scenarios are named.
const MAX_NOTES: usize = 4;

impl Rehearsals<'_> {
    fn scenarios(&self, queries: &[Query; 2]) -> Vec<Scenario> {
        let healthy =
            [OLD, NEW].map(|side| self.sides[side].servers.ask_during(&[], &queries[side]));
        let mut upstreams = Vec::new();
        for upstream in healthy
            .iter()
            .flat_map(|reply| &reply.hops)
            .flat_map(|hop| &hop.to)
        {
            if !upstreams.contains(upstream) {
                upstreams.push(upstream.clone());
            }
        }
        let given = &self.sides[NEW].servers.world.outages;
        let all = if given.is_empty() || upstreams.is_empty() {
            Scenario::outages_of(&upstreams)
        } else {
            vec![given.clone()]
        };
        let mut phases = vec![Phase::First, Phase::Settled];
        // It is two seconds past, since older releases give a reply for one more second without a refresh.
        let longest = healthy.iter().filter_map(|reply| reply.kept_for).max();
        phases.extend(longest.map(|kept| Phase::Expired(Duration::from_secs(u64::from(kept) + 2))));
        let each = phases.into_iter().flat_map(|phase| {
            all.iter().map(move |outages| Scenario {
                outages: outages.clone(),
                phase,
            })
        });
        each.collect()
    }

    /// A change in what clients get while upstreams fail. The gravest harm stands for it, or else the greatest gain.
    pub(super) fn outages(
        &mut self,
        group: &Group,
        queries: &[Query; 2],
        notes: &mut Vec<Note>,
    ) -> Option<Finding> {
        let mut contrasts: Vec<Contrast> = Vec::new();
        for scenario in self.scenarios(queries) {
            let fates =
                [OLD, NEW].map(|side| scenario.rehearse(&self.sides[side].servers, &queries[side]));
            let Some(harm) = fates[NEW].harm_beyond(&fates[OLD]) else {
                continue;
            };
            let contrast = Contrast {
                scenario,
                fates,
                harm,
            };
            if !contrasts.iter().any(|earlier| earlier.repeats(&contrast)) {
                contrasts.push(contrast);
            }
        }
        let rank = |contrast: &Contrast| {
            (
                !contrast.is_futile(),
                contrast.harm.is_worse(),
                contrast.harm.size(),
            )
        };
        contrasts.sort_by(|first, second| {
            rank(second)
                .partial_cmp(&rank(first))
                .unwrap_or(Ordering::Equal)
        });
        let mut contrasts = contrasts.into_iter();
        let first = contrasts.next()?;
        let cause = self.blame(group, |side, undone| {
            first
                .scenario
                .rehearse(&undone.servers, &queries[side])
                .harm_beyond(&first.fates[side])
                .is_some()
        });
        let mut cause = match cause {
            Some(cause) => cause,
            // An upgrade that only changes how soon a hopeless query fails is worth knowing, but fails no gate.
            None if first.is_futile() => {
                let cause = self.release_cause(&first.fates[NEW].worst);
                notes.push(Note::new(
                    format!("{}: {}", cause.text, first.text()),
                    cause.location,
                ));
                return None;
            }
            None => self.release_cause(&first.fates[NEW].worst),
        };
        cause
            .notes
            .extend(contrasts.take(MAX_NOTES).map(|contrast| contrast.text()));
        let outages = first
            .scenario
            .outages
            .iter()
            .map(|outage| Outage(outage.clone()).to_string());
        Some(Finding {
            class: ChangeClass::Resilience,
            summary: first.text(),
            cause,
            outages: outages.collect(),
            replies: first.fates.map(|fate| fate.worst),
        })
    }
}

/// A scenario in which the two sides fare differently.
struct Contrast {
    scenario: Scenario,
    fates: [Fate; 2],
    harm: Harm,
}

impl Contrast {
    /// Whether the query fails on both sides, and only the wait for that differs.
    fn is_futile(&self) -> bool {
        self.fates.iter().all(Fate::always_fails)
    }

    /// Whether the other says the same of the same outage, at another point of it.
    fn repeats(&self, other: &Self) -> bool {
        self.scenario.outages == other.scenario.outages
            && self.harm.is_worse() == other.harm.is_worse()
    }

    fn text(&self) -> String {
        let verdict = if self.harm.is_worse() {
            "worse"
        } else {
            "better"
        };
        format!(
            "{verdict} {}: {} → {}",
            self.scenario.text(),
            self.fates[OLD].text(),
            self.fates[NEW].text()
        )
    }
}
