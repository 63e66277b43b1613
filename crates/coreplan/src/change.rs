//! New content for the user's files.

use coreplan_syntax::Edit;
use serde::Serialize;
use similar::{Algorithm, DiffTag, TextDiff};

/// New content for one file. The library writes nothing; the caller does.
///
/// It holds the whole file, secrets included. [`Project::preview`](crate::Project::preview) makes it fit to show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileChange {
    /// The path of the file.
    pub file: String,
    /// The text that was read. The command line's JSON has only the lines that change.
    pub before: String,
    /// The text to write. The command line's JSON has only the lines that change.
    pub after: String,
}

impl FileChange {
    /// A change of `file` from the text `before` to the text `after`.
    pub fn new(file: &str, before: &str, after: &str) -> Self {
        Self {
            file: file.into(),
            before: before.into(),
            after: after.into(),
        }
    }

    /// The change as a unified diff, with nothing hidden.
    pub fn diff(&self) -> String {
        let diff = TextDiff::from_lines(&self.before, &self.after);
        diff.unified_diff()
            .header(&self.file, &self.file)
            .to_string()
    }
}

/// The edits, of whole lines, that turn `before` into `after`.
pub(crate) fn line_edits(before: &str, after: &str) -> Vec<Edit> {
    let old: Vec<&str> = before.split_inclusive('\n').collect();
    let new: Vec<&str> = after.split_inclusive('\n').collect();
    let mut starts = vec![0];
    for line in &old {
        starts.push(starts[starts.len() - 1] + line.len());
    }
    similar::capture_diff_slices(Algorithm::Myers, &old, &new)
        .iter()
        .filter(|operation| operation.tag() != DiffTag::Equal)
        .map(|operation| {
            let lines = operation.old_range();
            Edit::new(
                starts[lines.start]..starts[lines.end],
                new[operation.new_range()].concat(),
            )
        })
        .collect()
}

/// Folds `later` into `changes`, so that each file has one change from its first text to its last.
pub(crate) fn compose(changes: &mut Vec<FileChange>, later: Vec<FileChange>) {
    for change in later {
        match changes
            .iter_mut()
            .find(|earlier| earlier.file == change.file)
        {
            Some(earlier) => earlier.after = change.after,
            None => changes.push(change),
        }
    }
}
