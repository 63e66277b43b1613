//! Lays overlays, which are Corefile fragments, over a configuration.

mod blocks;
mod braces;
mod custom;
mod directives;
mod emit;
mod hosts;
mod identity;
mod layers;
mod line;
mod only_new;
mod options;
mod outcome;
mod output;
mod overlay;
mod plan;
mod reach;
mod undo;
mod verdict;

use coreplan_analysis::Loaded;
use coreplan_sources::Error;
use serde::{Deserialize, Serialize};

use crate::change::FileChange;
use crate::project::Project;
use crate::rewrite::{Purpose, require_no_new_error, require_reads_as};
use outcome::{Outcome, Product};

/// What [`Project::merge`] is to do. Start from `MergeOptions::default()`.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MergeOptions {
    /// The paths of the overlays. Later ones win.
    pub overlays: Vec<String>,
    /// Takes the overlays out again. It is refused unless that restores what the base had.
    pub remove: bool,
    /// Refuses unless the overlays only add server blocks, for zones that the base leaves to its catch-all.
    pub only_new: bool,
    /// The form of the result. By default, it is that of the base.
    pub emit: Option<Emit>,
    /// The file that is to hold the result, in place of the base's own files.
    pub output: Option<String>,
    /// Whether the result is only shown. Other configurations that read the same files are then not consulted.
    pub preview: bool,
}

/// A form in which a merged configuration can be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Emit {
    /// The Corefile alone.
    Corefile,
    /// A ConfigMap with the base's name, labels, annotations and other keys.
    Configmap,
    /// A merge patch for the ConfigMap, as kubectl and Kustomize take it.
    Patch,
    /// The configuration values of the EKS add-on, with the base's other values.
    Eks,
    /// A ConfigMap whose keys have the overlay's effect on the platform.
    CorednsCustom,
}

/// The result of [`Project::merge`].
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Merged {
    /// The result as one document. There is none if it is in the form of the base and several files change.
    pub text: Option<String>,
    /// The change to the output file if one is named, and otherwise those to the base's own files.
    /// An emitted form that has no output file changes nothing.
    pub changes: Vec<FileChange>,
    /// Where one overlay won over another, lines that can never run, and findings that the base did not have.
    pub warnings: Vec<String>,
    /// If the platform will overwrite the changed files, how to make the change last.
    pub lasting_way: Option<String>,
    /// What was assumed about things that were not supplied.
    pub assumptions: Vec<String>,
}

impl Project {
    /// Merges overlays into the project's configuration, or into several that were each named or selected.
    ///
    /// It is refused if the result would have a new error, or would harm another configuration that reads the same files.
    pub fn merge(&self, options: &MergeOptions) -> Result<Merged, Error> {
        let purpose = if options.preview {
            Purpose::Preview
        } else {
            Purpose::Write
        };
        let bases = self.bases(options)?;
        let output = match &options.output {
            Some(file) => Some(output::Output::new(self, bases[0], file, options)?),
            None => None,
        };
        let is_in_place = output.as_ref().is_some_and(|output| output.is_base);
        let form = if is_in_place { None } else { options.emit };
        let mut outcomes = Vec::new();
        for base in &bases {
            outcomes.push(Outcome::new(&*self.files, base, options, form)?);
        }
        let mut merged = Merged::default();
        if let Product::Document(text) = &outcomes[0].product {
            require_no_new_error(bases[0], &outcomes[0].result)?;
            merged.text = Some(text.clone());
        } else {
            // With another file to write, the base's own stay as they are.
            let is_copied = output.is_some() && !is_in_place;
            merged = self.write_back(
                &outcomes,
                if is_copied { Purpose::Preview } else { purpose },
            )?;
        }
        if let Some(output) = output {
            output.receive(self, &mut merged, purpose)?;
        }
        for outcome in outcomes {
            extend_with_new(&mut merged.warnings, outcome.warnings);
            extend_with_new(&mut merged.assumptions, outcome.assumptions);
        }
        Ok(merged)
    }

    /// A folder that happens to hold several configurations is no request to change them all.
    fn bases(&self, options: &MergeOptions) -> Result<Vec<&Loaded>, Error> {
        let are_chosen = self.paths.len() > 1 || !self.settings.select.is_empty();
        if are_chosen && options.emit.is_none() && options.output.is_none() {
            self.map(|_, loaded| loaded)
        } else {
            Ok(vec![self.only()?])
        }
    }

    /// Writes each configuration's outcome into the files that it came from.
    fn write_back(&self, outcomes: &[Outcome], purpose: Purpose) -> Result<Merged, Error> {
        let mut edits = Vec::new();
        for outcome in outcomes {
            if let Product::Edits(own) = &outcome.product {
                edits.extend(own.iter().cloned());
            }
        }
        let rewritten = self.rewrite(edits, purpose)?;
        for (index, outcome) in outcomes.iter().enumerate() {
            // Each configuration now has the others' edits too, and must still be what its own merge made of it.
            let result = &outcome.result.configuration;
            require_reads_as(
                rewritten.after.loaded(index),
                &result.corefile,
                result.text().content(),
            )?;
        }
        let text = match &rewritten.changes[..] {
            [] => Some(self.loaded(0).configuration.home.content().into()),
            [only] => Some(only.after.clone()),
            _ => None,
        };
        let mut merged = Merged {
            text,
            changes: rewritten.changes,
            ..Merged::default()
        };
        if !merged.changes.is_empty() {
            merged.lasting_way = outcomes
                .iter()
                .find_map(|outcome| outcome.lasting_way.clone());
        }
        Ok(merged)
    }
}

fn extend_with_new(all: &mut Vec<String>, more: Vec<String>) {
    let known: std::collections::HashSet<String> = all.iter().cloned().collect();
    all.extend(more.into_iter().filter(|text| !known.contains(text)));
}
