//! Changes in how long an old reply can outlive a change at its source.

use std::time::Duration;

use coreplan_coredns::go::time_text;
use coreplan_coredns::server::{Life, Query, Reply};

use super::{Finding, Group, Rehearsals, lowest_ttl};
use crate::diff::classify::{ReplyWorth, worth_of};
use crate::diff::{ChangeClass, NEW, OLD};

impl Rehearsals<'_> {
    /// A change in how long an old answer or an old denial can outlive a change.
    pub(super) fn lives(&mut self, group: &Group, queries: &[Query; 2]) -> Option<Finding> {
        let replies =
            [OLD, NEW].map(|side| self.sides[side].servers.ask_during(&[], &queries[side]));
        let lives = replies.each_ref().map(known_lives);
        let shown_ttl = lowest_ttl(&replies[NEW]).map_or(0, u64::from);
        let mut clauses = Vec::new();
        for (position, kind) in ["an old answer", "an old NXDOMAIN"].into_iter().enumerate() {
            let [Some(old), Some(new)] = lives.map(|lives| lives[position]) else {
                continue;
            };
            if group.has_other_ttls && new.total_in_outage() <= shown_ttl.max(old.total_in_outage())
            {
                continue;
            }
            let text = |seconds| time_text(Duration::from_secs(seconds));
            if old.total() != new.total() {
                clauses.push(format!(
                    "{kind} lives up to {} → {}",
                    text(old.total()),
                    text(new.total())
                ));
            } else if old.total_in_outage() != new.total_in_outage() {
                let [old, new] = [old, new].map(|life| text(life.total_in_outage()));
                clauses.push(format!(
                    "{kind} lives up to {old} → {new} while its source fails"
                ));
            }
        }
        if clauses.is_empty() {
            return None;
        }
        let cause = self.blame(group, |side, undone| {
            known_lives(&undone.servers.ask_during(&[], &queries[side])) != lives[side]
        });
        Some(Finding {
            class: ChangeClass::Ttl,
            summary: clauses.join("; "),
            cause: cause.unwrap_or_else(|| self.release_cause(&replies[NEW])),
            outages: Vec::new(),
            replies,
        })
    }
}

/// The lives of an answer and of a denial, as far as this reply tells them.
///
/// An upstream that was not supplied may give either, with any TTL. Any other source shows only the kind that it gave.
fn known_lives(reply: &Reply) -> [Option<Life>; 2] {
    let uncached = lowest_ttl(reply).map(|last_ttl| Life {
        last_ttl,
        ..Life::default()
    });
    let answer = reply.lives.map(|lives| lives.answer).or(uncached);
    let denial = reply.lives.map(|lives| lives.denial);
    match worth_of(reply) {
        ReplyWorth::Upstream => [answer, denial],
        ReplyWorth::Records => [answer, None],
        ReplyWorth::Denial => [None, denial.or(uncached)],
        ReplyWorth::Failure => [None, None],
    }
}
