//! Applies overlays to a loaded configuration, one after another.

use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_sources::Error;
use coreplan_syntax::SourceId;

use super::braces;
use super::overlay::Overlay;
use super::plan::{History, Phase, Plan};

/// Who can change the Corefile itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    User,
    /// The user has only the keys of `coredns-custom`, so no line of the Corefile can have come from an overlay.
    Platform,
}

/// A configuration with overlays applied or taken out.
pub(super) struct Layered {
    pub result: Loaded,
    /// Warnings about the overlays themselves.
    pub warnings: Vec<String>,
}

pub(super) fn add(base: &Loaded, overlays: &[Overlay]) -> Result<Layered, Error> {
    let steps = overlays
        .iter()
        .flat_map(|overlay| [(overlay, Phase::Remove), (overlay, Phase::Add)]);
    run(base, steps, Owner::User)
}

/// Takes out the lines that stand exactly as the overlays give them.
pub(super) fn take_out(
    base: &Loaded,
    overlays: &[Overlay],
    owner: Owner,
) -> Result<Layered, Error> {
    run(
        base,
        overlays.iter().rev().map(|overlay| (overlay, Phase::Undo)),
        owner,
    )
}

fn run<'a>(
    base: &Loaded,
    steps: impl Iterator<Item = (&'a Overlay, Phase)>,
    owner: Owner,
) -> Result<Layered, Error> {
    let mut result = Loaded::new(base.configuration.clone());
    let mut history = History::default();
    for (overlay, phase) in steps {
        let mut plan = Plan::new(&result, phase, owner, &mut history);
        plan.overlay(overlay)?;
        let mut edits = braces::close_up(&result, plan.edits, phase);
        if owner == Owner::Platform {
            edits.retain(|(source, _)| *source != SourceId::ROOT);
        }
        if edits.is_empty() {
            continue;
        }
        result = result.edited(&edits).ok_or_else(|| {
            Error::new(format!(
                "{}: two of its lines change the same text",
                overlay.name
            ))
            .refusal()
        })?;
    }
    Ok(Layered {
        result,
        warnings: history.warnings,
    })
}

/// For each file of `base` that `result` has changed, its path in the container and its new text.
pub(super) fn changed_files<'a>(base: &'a Loaded, result: &Loaded) -> Vec<(&'a str, String)> {
    let mut seen = HashSet::new();
    let mut changed = Vec::new();
    for (_, source) in base.servers.sources.iter() {
        if seen.insert(&source.path)
            && let Some(text) = result.configuration.container.located(&source.path)
            && *text.content() != *source.text.content
        {
            changed.push((source.path.as_str(), text.content().to_string()));
        }
    }
    changed
}
