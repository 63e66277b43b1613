//! Changes as they may be shown: Corefile text without its secrets, and nothing of the file around it.

use std::ops::Range;
use std::sync::Arc;

use coreplan_analysis::Secrets;
use coreplan_sources::{Located, MemoryFiles, Settings};
use similar::udiff::UnifiedHunkHeader;
use similar::{ChangeTag, DiffOp, TextDiff};

use crate::change::FileChange;
use crate::project::Project;

const CONTEXT_LINES: usize = 3;

/// A change to one file that is fit for a log or a pull request. It is for reading, and cannot be applied.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Preview {
    /// The file, with only the lines that go and the lines that come.
    pub change: FileChange,
    /// The hunks of a unified diff, without the two lines that name the file.
    pub hunks: String,
}

impl Project {
    /// Makes this project's `changes` fit to show. Secrets become asterisks, and other values beside a Corefile `…`.
    pub fn preview(&self, changes: &[FileChange]) -> Vec<Preview> {
        let mut old = self.secrets();
        let mut new = self
            .with_changes(changes)
            .map(|after| after.secrets())
            .unwrap_or_default();
        for change in changes {
            if !old.knows(&change.file) && !new.knows(&change.file) {
                old.extend(secrets_of_generated(&change.file, &change.before));
                new.extend(secrets_of_generated(&change.file, &change.after));
            }
        }
        changes
            .iter()
            .map(|change| preview(change, &old, &new))
            .collect()
    }

    fn secrets(&self) -> Secrets {
        let mut all = Secrets::default();
        for secrets in self
            .map(|_, loaded| Secrets::of(loaded))
            .unwrap_or_default()
        {
            all.extend(secrets);
        }
        all
    }
}

/// A generated file is no part of the project, so it is read on its own to find its Corefile.
fn secrets_of_generated(file: &str, text: &str) -> Secrets {
    let files = Arc::new(MemoryFiles::from_iter([(file, text)]));
    let project = Project::open(files, &[file.into()], &Settings::default());
    let mut secrets = project.map(|project| project.secrets()).unwrap_or_default();
    secrets.add_strays(&Located::file(file, text.into()));
    secrets
}

/// One version of a file.
struct Side<'a> {
    file: &'a str,
    content: &'a str,
    secrets: &'a Secrets,
    lines: Vec<Range<usize>>,
}

impl<'a> Side<'a> {
    fn new(file: &'a str, content: &'a str, secrets: &'a Secrets) -> Self {
        let mut lines = Vec::new();
        let mut start = 0;
        for line in content.split_inclusive('\n') {
            lines.push(start..start + line.len());
            start += line.len();
        }
        Self {
            file,
            content,
            secrets,
            lines,
        }
    }

    fn raw_lines(&self) -> Vec<&'a str> {
        self.lines
            .iter()
            .map(|line| &self.content[line.clone()])
            .collect()
    }

    fn quote(&self, line: usize) -> String {
        self.secrets
            .quote(self.file, self.content, self.lines[line].clone(), &[])
            .text
    }

    /// Whether a line that does not change may stand beside one that does.
    fn is_context(&self, line: usize) -> bool {
        let range = self.lines[line].clone();
        self.content[range.clone()].trim().is_empty() || self.secrets.has_quotable(self.file, range)
    }
}

/// Lines are compared before they are masked, so that a changed secret shows as a change.
fn preview(change: &FileChange, old: &Secrets, new: &Secrets) -> Preview {
    let old = Side::new(&change.file, &change.before, old);
    let new = Side::new(&change.file, &change.after, new);
    let old_lines = old.raw_lines();
    let new_lines = new.raw_lines();
    let diff = TextDiff::from_slices(&old_lines, &new_lines);
    let mut preview = Preview {
        change: FileChange::new(&change.file, "", ""),
        hunks: String::new(),
    };
    for mut hunk in diff.grouped_ops(CONTEXT_LINES) {
        trim_context(&mut hunk, &old);
        preview.hunks += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
        for line in hunk
            .iter()
            .flat_map(|operation| diff.iter_changes(operation))
        {
            let text = match (line.old_index(), line.new_index()) {
                (Some(index), Some(_)) if !old.is_context(index) => "…\n".into(),
                (Some(index), _) => new.secrets.mask(&old.quote(index)),
                (None, Some(index)) => old.secrets.mask(&new.quote(index)),
                (None, None) => continue,
            };
            preview.hunks += &format!("{}{text}", line.tag());
            if !text.ends_with('\n') {
                preview.hunks += "\n\\ No newline at end of file\n";
            }
            match line.tag() {
                ChangeTag::Delete => preview.change.before += &text,
                ChangeTag::Insert => preview.change.after += &text,
                ChangeTag::Equal => {}
            }
        }
    }
    preview
}

/// Ends the context at either edge of a hunk where the Corefile does.
fn trim_context(hunk: &mut [DiffOp], old: &Side) {
    if let Some(DiffOp::Equal {
        old_index,
        new_index,
        len,
    }) = hunk.first_mut()
    {
        let lines = *old_index..*old_index + *len;
        let kept = lines.rev().take_while(|line| old.is_context(*line)).count();
        *old_index += *len - kept;
        *new_index += *len - kept;
        *len = kept;
    }
    if let Some(DiffOp::Equal { old_index, len, .. }) = hunk.last_mut() {
        let lines = *old_index..*old_index + *len;
        *len = lines.take_while(|line| old.is_context(*line)).count();
    }
}
