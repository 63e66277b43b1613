//! How a change reaches the server that is running.

use std::fmt;

use coreplan_coredns::plugins::reload::{Uptake, uptake};
use serde::Serialize;

use super::{changed_data, is_watched, restarts};
use crate::diff::edits::Edits;
use crate::diff::{ChangeClass, Diff, NEW, OLD, Sides};
use crate::query::seconds_text;
use crate::text::some_of;

/// How a change reaches the server that is running.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", tag = "by")]
#[non_exhaustive]
pub enum Delivery {
    /// The `reload` plugin takes it up, and the caches start empty.
    Reload {
        /// The most seconds from when the server's file changes, unless an argument of `reload` was not supplied.
        within: Option<f64>,
        /// Whether the kubelet must first bring a ConfigMap to the pod, which by default takes up to about a minute more.
        after_kubelet: bool,
    },
    /// The plugin that reads the changed hosts or zone file takes it up, on a timer of its own.
    Timer,
    /// The change itself replaces the server.
    Rollout,
    /// The server goes on as it was until someone restarts it.
    Restart,
}

impl fmt::Display for Delivery {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Reload {
                within,
                after_kubelet,
            } => {
                out.write_str("by a reload, which empties the caches")?;
                let start = if after_kubelet {
                    "the kubelet updating the file"
                } else {
                    "the file changing"
                };
                within.map_or(Ok(()), |within| {
                    write!(out, ", within {} of {start}", seconds_text(within))
                })
            }
            Self::Timer => out.write_str("when the plugin next reads its file"),
            Self::Rollout => out.write_str("by a rollout"),
            Self::Restart => out.write_str("only when CoreDNS is restarted"),
        }
    }
}

/// `None` if there is nothing to deliver, or if `diff` says already that the change does not arrive.
pub fn find(sides: Sides, diff: &Diff) -> Option<Delivery> {
    let is_stuck = diff
        .changes
        .iter()
        .any(|change| matches!(change.class, ChangeClass::Broken | ChangeClass::Unapplied));
    let is_evaluated = diff
        .changes
        .iter()
        .any(|change| change.class != ChangeClass::Unverified)
        || !diff.settings.is_empty();
    if is_stuck || !is_evaluated || !sides[OLD].may_start() {
        return None;
    }
    if restarts(sides) {
        return Some(Delivery::Rollout);
    }
    let [old, new] = sides.map(|side| &side.servers);
    if let Uptake::Reloads(within) = uptake(old, old, new) {
        let configuration = &sides[NEW].configuration;
        return Some(Delivery::Reload {
            within: within.map(|time| time.as_secs_f64()),
            after_kubelet: configuration.config_map.is_some() || configuration.platform.is_some(),
        });
    }
    let changed = changed_data(sides);
    let are_watched = !changed.is_empty()
        && changed
            .iter()
            .all(|source| is_watched(sides[NEW], &new.sources[*source].path));
    if are_watched && Edits::new(sides).all.is_empty() {
        return Some(Delivery::Timer);
    }
    Some(Delivery::Restart)
}

impl Diff {
    /// One sentence for each way in which the changes arrive, with the configurations if they differ in it.
    pub(crate) fn delivery_lines(&self) -> Vec<String> {
        let mut ways: Vec<(Delivery, Vec<String>)> = Vec::new();
        for compared in &self.configurations {
            let Some(delivery) = compared.delivery else {
                continue;
            };
            match ways.iter_mut().find(|(way, _)| *way == delivery) {
                Some((_, names)) => names.push(compared.name.clone()),
                None => ways.push((delivery, vec![compared.name.clone()])),
            }
        }
        match &ways[..] {
            [(only, _)] => vec![format!("takes effect {only}")],
            _ => ways
                .iter()
                .map(|(way, names)| format!("takes effect {way} in {}", some_of(names, 2)))
                .collect(),
        }
    }
}
