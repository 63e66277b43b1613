//! Lays overlays, which are Corefile fragments, over a configuration.

mod blocks;
mod braces;
mod custom;
mod directives;
mod emit;
mod hosts;
mod identity;
mod line;
mod options;
mod overlay;
mod plan;
mod undo;
mod verdict;

use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_sources::text::Lowered;
use coreplan_sources::{Carrier, Error};
use coreplan_syntax::{Assumption, SourceId, path};
use serde::{Deserialize, Serialize};

use crate::change::{FileChange, line_edits};
use crate::project::Project;
use overlay::Overlay;
use plan::{History, Phase, Plan};

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MergeOptions {
    /// The paths of the overlays. Later ones win.
    pub overlays: Vec<String>,
    /// Takes out what stands exactly as the overlays give it, instead of adding it.
    pub remove: bool,
    /// By default, the result has the form of the base.
    pub emit: Option<Emit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Emit {
    Corefile,
    Configmap,
    /// A merge patch for the ConfigMap, as kubectl and Kustomize take it.
    Patch,
    /// The configuration values of the EKS add-on.
    Eks,
    /// A ConfigMap whose keys have the overlay's effect on the platform.
    CorednsCustom,
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Merged {
    /// The result as one document; `None` if it is in the form of the base and several files change.
    pub text: Option<String>,
    /// The changes to the base's own files. There are none where a form is emitted.
    pub changes: Vec<FileChange>,
    /// Where one overlay won over another, and findings that the base did not have.
    pub warnings: Vec<String>,
    /// If the platform will overwrite the changed files, how to make the change last.
    pub lasting_way: Option<String>,
    pub assumptions: Vec<String>,
}

impl Project {
    /// Merges overlays into the project's one configuration. It is refused if the result would not start.
    pub fn merge(&self, options: &MergeOptions) -> Result<Merged, Error> {
        let base = self.only()?;
        let overlays = options
            .overlays
            .iter()
            .map(|path| Overlay::read(&*self.files, path, base));
        let overlays: Vec<Overlay> = overlays.collect::<Result<_, _>>()?;
        let carrier = base.configuration.carrier;
        let is_custom = options.emit.map_or(carrier == Carrier::Custom, |form| {
            form == Emit::CorednsCustom
        });
        let (result, mut warnings) =
            match custom::take_back(base, &overlays, options.remove).filter(|_| is_custom) {
                Some((without, earlier)) if options.remove => {
                    let (undone, warnings) = lay_over(&without, &overlays, true, is_custom)?;
                    (lay_over(&undone, &[earlier], false, is_custom)?.0, warnings)
                }
                Some((without, earlier)) => lay_over(
                    &lay_over(&without, &[earlier], false, is_custom)?.0,
                    &overlays,
                    false,
                    is_custom,
                )?,
                None => lay_over(base, &overlays, options.remove, is_custom)?,
            };
        verdict::require_start(base, result.within_limits()?, &overlays)?;
        let uncarried = overlays.iter().filter(|_| !is_custom && !options.remove);
        let uncarried =
            uncarried.flat_map(|overlay| overlay.files.iter().map(|(key, _)| (&overlay.name, key)));
        warnings.extend(uncarried.map(|(name, key)| {
            format!("{name}: only `--emit coredns-custom` carries the file `{key}`")
        }));
        let mut merged = Merged::default();
        let mut reached = None;
        match options
            .emit
            .or((carrier == Carrier::Stock).then_some(Emit::Corefile))
        {
            Some(Emit::CorednsCustom) => {
                let keys = custom::express(base, &result, &overlays, options.remove)?;
                merged.text = Some(emit::custom(base, &keys.all));
                reached = Some(keys.reached);
            }
            Some(form) => merged.text = Some(emit::document(form, base, &result)?),
            None if carrier == Carrier::Custom => {
                let keys = custom::express(base, &result, &overlays, options.remove)?;
                self.write_back(base, keys.edits(base)?, &mut merged)?;
                reached = Some(keys.reached);
            }
            None => {
                self.write_back(base, edits_between(base, &result), &mut merged)?;
                merged.lasting_way = lasting_way(base).filter(|_| !merged.changes.is_empty());
            }
        }
        let reached = reached.unwrap_or(result);
        warnings.extend(verdict::new_findings(base, &reached, &overlays));
        // The keys are the whole of their folder, so they bring nothing that the base did not assume.
        let folder = base
            .configuration
            .platform
            .and_then(|platform| platform.spec.custom_folder)
            .filter(|_| is_custom);
        let is_of_keys = |assumption: &&Assumption| match (assumption, folder) {
            (Assumption::EmptyImport { pattern, .. }, Some(folder)) => {
                path::below(folder, pattern).is_some()
            }
            _ => false,
        };
        let loading = reached
            .servers
            .assumptions
            .iter()
            .filter(|assumption| !is_of_keys(assumption));
        let mut assumptions = reached.configuration.assumptions.clone();
        assumptions.extend(loading.map(ToString::to_string));
        Ok(Merged {
            warnings,
            assumptions,
            ..merged
        })
    }

    fn write_back(&self, base: &Loaded, edits: Lowered, merged: &mut Merged) -> Result<(), Error> {
        let (changes, after) = self.rewrite(edits)?;
        after.only()?.require_start("the result would not start")?;
        merged.text = match &changes[..] {
            [] => Some(base.configuration.home.content().into()),
            [only] => Some(only.after.clone()),
            _ => None,
        };
        merged.changes = changes;
        Ok(())
    }
}

/// The merged configuration, and warnings about the overlays.
///
/// With `is_custom`, the Corefile is the platform's, so no line of it can have come from an overlay.
fn lay_over(
    base: &Loaded,
    overlays: &[Overlay],
    remove: bool,
    is_custom: bool,
) -> Result<(Loaded, Vec<String>), Error> {
    let steps: Vec<(&Overlay, Phase)> = match remove {
        true => overlays
            .iter()
            .rev()
            .map(|overlay| (overlay, Phase::Undo))
            .collect(),
        false => overlays
            .iter()
            .flat_map(|overlay| [(overlay, Phase::Remove), (overlay, Phase::Add)])
            .collect(),
    };
    let mut result = Loaded::new(base.configuration.clone());
    let mut history = History::default();
    for (overlay, phase) in steps {
        let mut plan = Plan::new(&result, phase, &mut history);
        plan.overlay(overlay)?;
        let mut edits = braces::close_up(&result, plan.edits, remove);
        edits.retain(|(source, _)| !(remove && is_custom && *source == SourceId::ROOT));
        if !edits.is_empty() {
            let clash = || {
                Error::new(format!(
                    "{}: two of its lines change the same text",
                    overlay.name
                ))
                .refusal()
            };
            result = result.edited(&edits).ok_or_else(clash)?;
        }
    }
    Ok((result, history.warnings))
}

/// For each file of `base` that `result` has changed, its container path and its new text.
fn changed_files<'a>(
    base: &'a Loaded,
    result: &'a Loaded,
) -> impl Iterator<Item = (&'a str, String)> {
    let mut seen = HashSet::new();
    base.servers
        .sources
        .iter()
        .filter(move |(_, source)| seen.insert(&source.path))
        .filter_map(|(_, source)| {
            let text = result.configuration.container.located(&source.path)?;
            (*text.content() != *source.text.content)
                .then(|| (source.path.as_str(), text.content().to_string()))
        })
}

fn edits_between(base: &Loaded, result: &Loaded) -> Lowered {
    let edits = changed_files(base, result).filter_map(|(path, after)| {
        let text = base.configuration.container.located(path)?;
        Some(
            line_edits(text.content(), &after)
                .into_iter()
                .map(move |edit| (text.clone(), edit)),
        )
    });
    edits.flatten().collect()
}

fn lasting_way(base: &Loaded) -> Option<String> {
    let platform = base
        .configuration
        .platform
        .filter(|_| base.configuration.carrier == Carrier::ConfigMap)?
        .spec;
    Some(format!(
        "{} overwrites this ConfigMap; to make it last, {}",
        platform.name, platform.lasting_way?
    ))
}
