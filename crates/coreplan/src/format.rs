//! Indentation and spacing, wherever a Corefile or an imported file stands.

use std::collections::HashSet;
use std::ops::Range;

use coreplan_analysis::Location;
use coreplan_coredns::server::changes::dialect;
use coreplan_sources::text::Lowered;
use coreplan_sources::{Configuration, Error, Located, lower};
use coreplan_syntax::format::{self, Frame};
use coreplan_syntax::{Braces, Edit, expand, path};
use serde::{Deserialize, Serialize};

use crate::change::FileChange;
use crate::project::Project;
use crate::rewrite::{Purpose, Rewritten};

/// What [`Project::format`] is to do. Start from `FormatOptions::default()`.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FormatOptions {
    /// Format only what stands in this file. Otherwise imports are followed.
    pub file: Option<String>,
    /// Whether the result is only shown. Other configurations that read the same files are then not consulted.
    pub preview: bool,
}

/// The result of [`Project::format`].
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Formatted {
    /// The files that are not tidy yet.
    pub changes: Vec<FileChange>,
    /// The texts that cannot be formatted.
    pub unformatted: Vec<Unformatted>,
}

/// A text that is left as it is, such as one whose braces do not pair up.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Unformatted {
    /// What stands in the way.
    #[serde(flatten)]
    pub location: Location,
    /// Why the text is left as it is.
    pub message: String,
}

impl Project {
    /// Formats every Corefile and imported file. Refused unless CoreDNS would read the same words on the same lines.
    pub fn format(&self, options: &FormatOptions) -> Result<Formatted, Error> {
        let before = self.map(|_, loaded| texts(&loaded.configuration))?.concat();
        let (mut edits, mut unformatted) = all_edits(&before, options);
        let purpose = if options.preview {
            Purpose::Preview
        } else {
            Purpose::Write
        };
        while !edits.is_empty() {
            let Rewritten { changes, after } = self.rewrite(edits.clone(), purpose)?;
            let after: Vec<Located> = after.found.configurations.iter().flat_map(texts).collect();
            require_same_words(&before, &after)?;
            // A template that is included at two depths is never tidy in both, and each run would undo the last.
            let Some(file) = untidy_file(&after, options) else {
                return Ok(Formatted {
                    changes,
                    unformatted,
                });
            };
            let place = |(text, edit): &(Located, Edit)| text.place(edit.range.clone());
            let mut dropped = Vec::from_iter(edits.extract_if(.., |it| place(it).file() == file));
            if dropped.is_empty() {
                dropped = std::mem::take(&mut edits);
            }
            unformatted.push(Unformatted {
                location: Location::new(place(&dropped[0])),
                message: "no one spacing is tidy everywhere that this text is used".into(),
            });
        }
        Ok(Formatted {
            changes: Vec::new(),
            unformatted,
        })
    }
}

/// The edits that tidy those of `texts` which `options` ask for, and the ones that stay as they are.
fn all_edits(texts: &[Located], options: &FormatOptions) -> (Lowered, Vec<Unformatted>) {
    let wanted = options.file.as_deref().map(path::clean);
    let mut edits = Vec::new();
    let mut unformatted = Vec::new();
    let mut seen = HashSet::new();
    for text in texts
        .iter()
        .filter(|text| !text.is_preset() && !is_generated(text))
    {
        let whole = text.place(0..text.content().len());
        let is_wanted = wanted.as_ref().is_none_or(|file| file == whole.file());
        if !is_wanted || !seen.insert((whole.file().to_string(), whole.range.start)) {
            continue;
        }
        match text_edits(text) {
            Ok(own) => edits.extend(own),
            Err(left) => unformatted.push(*left),
        }
    }
    (edits, unformatted)
}

/// The path of a file that formatting `texts` would change.
fn untidy_file(texts: &[Located], options: &FormatOptions) -> Option<String> {
    let (edits, _) = all_edits(texts, options);
    // Some edits change nothing, since their YAML string cannot hold indentation.
    let mut files = lower(edits).ok()?.into_iter();
    let (file, _) = files.find(|(file, after)| file.content() != after)?;
    Some(file.name().into())
}

fn require_same_words(before: &[Located], after: &[Located]) -> Result<(), Error> {
    for (at, old) in before.iter().enumerate() {
        if !after
            .get(at)
            .is_some_and(|new| format::reads_alike(old.text(), new.text()))
        {
            let why = "nothing was formatted, since CoreDNS would read other words here";
            return Err(Error::at(&old.first_line(), why).refusal());
        }
    }
    Ok(())
}

/// The edits that tidy one text, or why it stays as it is.
fn text_edits(text: &Located) -> Result<Lowered, Box<Unformatted>> {
    let whole = text.place(0..text.content().len());
    let frame = if whole.range.len() == whole.content().len() {
        Frame::File
    } else {
        Frame::String
    };
    let edits =
        format::edits(text.text(), frame, &filled(text)).map_err(|declined| Unformatted {
            location: Location::new(text.place(declined.range)),
            message: declined.why.into(),
        })?;
    let edits: Lowered = edits.into_iter().map(|edit| (text.clone(), edit)).collect();
    // One text that cannot be written back, as in a signed file, is no reason to leave the others untidy.
    lower(edits.clone()).map_err(|error| Unformatted {
        location: error
            .location()
            .unwrap_or_else(|| Location::new(text.first_line())),
        message: error.cause().into(),
    })?;
    Ok(edits)
}

/// The Corefile and what it imports, on any platform that it may be for. Zone and hosts files are not among them.
fn texts(configuration: &Configuration) -> Vec<Located> {
    let read = |configuration: &Configuration| {
        let dialect = dialect(configuration.release.release);
        let sources = expand(
            &configuration.corefile,
            configuration.text().text(),
            &configuration.container,
            dialect,
            Braces::AsWritten,
        )
        .sources;
        sources
            .iter()
            .filter_map(|(_, source)| configuration.container.located(&source.path))
            .collect::<Vec<_>>()
    };
    std::iter::once(configuration)
        .chain(&configuration.alternatives)
        .flat_map(read)
        .collect()
}

/// Whether it has words that stand in no file, as when a chart prints it from values. Its layout is then not the user's.
fn is_generated(text: &Located) -> bool {
    let pieces = text.pieces();
    let starts = pieces
        .iter()
        .map(|piece| piece.at.start)
        .chain([text.content().len()]);
    let mut gaps = [0]
        .into_iter()
        .chain(pieces.iter().map(|piece| piece.at.end))
        .zip(starts);
    let has_glue = gaps.any(|(from, to)| {
        text.content()
            .get(from..to)
            .is_some_and(|gap| !gap.trim().is_empty())
    });
    !pieces.is_empty()
        && (has_glue || pieces[0].parent.pieces().len() > 1 && is_generated(&pieces[0].parent))
}

/// The values of placeholders. Escapes and folded line breaks differ from their source too, but are not templates.
fn filled(text: &Located) -> Vec<Range<usize>> {
    let values = text.pieces().iter().filter(|piece| {
        let written = &piece.parent.content()[piece.from.clone()];
        *written != text.content()[piece.at.clone()]
            && !written.trim_start().starts_with('\\')
            && written.contains(char::is_alphanumeric)
    });
    values.map(|piece| piece.at.clone()).collect()
}
