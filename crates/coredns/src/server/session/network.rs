//! The upstreams as they change over time.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use crate::world::{Resolver, UpstreamName, UpstreamState};

/// It keeps every past state, so that health probes can be worked out when they matter instead of one by one.
///
/// An upstream has several names, such as its address with and without the port. The latest change to any of them counts.
#[derive(Default)]
pub struct Network {
    states: HashMap<UpstreamName, Vec<Dated<UpstreamState>>>,
    records: HashMap<UpstreamName, Dated<Arc<Resolver>>>,
    /// When any upstream changed its state, in order.
    changes: Vec<Duration>,
}

struct Dated<T> {
    since: Duration,
    /// It orders changes that happen at the same time.
    serial: usize,
    value: T,
}

impl Network {
    pub(super) fn set_state(
        &mut self,
        upstream: UpstreamName,
        value: UpstreamState,
        now: Duration,
    ) {
        self.changes.push(now);
        let change = Dated {
            since: now,
            serial: self.changes.len(),
            value,
        };
        self.states.entry(upstream).or_default().push(change);
    }

    pub(super) fn set_records(
        &mut self,
        upstream: UpstreamName,
        value: Arc<Resolver>,
        now: Duration,
    ) {
        let latest = self.records.values().map(|change| change.serial).max();
        let change = Dated {
            since: now,
            serial: latest.unwrap_or(0) + 1,
            value,
        };
        self.records.insert(upstream, change);
    }

    fn histories<'a>(
        &'a self,
        names: &'a [UpstreamName],
    ) -> impl Iterator<Item = &'a Vec<Dated<UpstreamState>>> {
        names.iter().filter_map(|name| self.states.get(name))
    }

    pub fn state(&self, names: &[UpstreamName], at: Duration) -> UpstreamState {
        self.histories(names)
            .filter_map(|history| {
                history[..history.partition_point(|change| change.since <= at)].last()
            })
            .max_by_key(|change| change.serial)
            .map_or(UpstreamState::Up, |change| change.value)
    }

    /// The records that an event has given the upstream, if any has.
    pub fn records(&self, names: &[UpstreamName]) -> Option<Arc<Resolver>> {
        let changes = names.iter().filter_map(|name| self.records.get(name));
        changes
            .max_by_key(|change| change.serial)
            .map(|change| change.value.clone())
    }

    /// Whether the upstream has closed its TCP connections since that time.
    pub fn has_hung_up(&self, names: &[UpstreamName], since: Duration) -> bool {
        self.histories(names).any(|history| {
            let mut recent = history
                .iter()
                .rev()
                .take_while(|change| change.since >= since);
            recent.any(|change| change.value.refuses_tcp())
        })
    }

    /// The first time after `at` when any upstream changed its state.
    pub fn next_change(&self, at: Duration) -> Option<Duration> {
        let position = self.changes.partition_point(|change| *change <= at);
        self.changes.get(position).copied()
    }
}
