//! Edits to the user's files, which are read again and compared before anyone may write them.

use std::sync::Arc;

use coreplan_analysis::Secrets;
use coreplan_sources::text::Lowered;
use coreplan_sources::{Changed, Error, Located, lower};
use coreplan_syntax::{Edit, edit};
use serde::Serialize;

use crate::project::Project;

/// New content for one file. The library writes nothing; the caller does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileChange {
    pub file: String,
    pub before: String,
    pub after: String,
}

impl FileChange {
    pub fn new(file: &str, before: &str, after: &str) -> Self {
        Self {
            file: file.into(),
            before: before.into(),
            after: after.into(),
        }
    }

    /// The change as a unified diff.
    pub fn diff(&self) -> String {
        let diff = similar::TextDiff::from_lines(&self.before, &self.after);
        diff.unified_diff()
            .header(&self.file, &self.file)
            .to_string()
    }
}

impl Project {
    /// What masks the secrets in any text about `changes`: those that the project has, and those that it would have.
    #[doc(hidden)]
    pub fn masker(&self, changes: &[FileChange]) -> impl Fn(&str) -> String + use<> {
        let mut secrets = Secrets::default();
        let after = self.after(changes);
        let projects = [self].into_iter().chain(&after);
        for found in projects
            .flat_map(|project| project.map(|_, loaded| Secrets::of(loaded)))
            .flatten()
        {
            secrets.extend(found);
        }
        // A generated file is in neither project, and may hold its Corefile on one line.
        for text in changes
            .iter()
            .flat_map(|change| [&change.before, &change.after])
        {
            secrets.add_strays(&Located::file("", text.replace("\\n", "\n").into()));
        }
        move |text| secrets.mask(text)
    }

    fn after(&self, changes: &[FileChange]) -> Result<Project, Error> {
        let changes = changes
            .iter()
            .map(|change| (&change.file, &change.after))
            .collect();
        Project::open(
            Arc::new(Changed {
                base: self.files.clone(),
                changes,
            }),
            &self.paths,
            &self.settings,
        )
    }

    /// The files that `edits` change, and the project that they then make.
    ///
    /// It is refused unless each file that CoreDNS reads comes out with the intended words on the intended lines.
    pub(crate) fn rewrite(&self, edits: Lowered) -> Result<(Vec<FileChange>, Project), Error> {
        let mut changes = Vec::new();
        for (file, after) in lower(edits.clone()).map_err(Error::refusal)? {
            changes.push(FileChange {
                before: self.files.text(&file)?.to_string(),
                file,
                after,
            });
        }
        let unsound =
            |why: &str| Error::new(format!("the edit was not made, since {why}")).refusal();
        let after = self
            .after(&changes)
            .map_err(|error| unsound(&format!("the result cannot be read: {}", error.message())))?;
        if after.found.configurations.len() != self.found.configurations.len() {
            return Err(unsound("it would change which configurations there are"));
        }
        for (index, configuration) in after.found.configurations.iter().enumerate() {
            let old = self.loaded(index);
            for (id, source) in old.servers.sources.iter() {
                let own = edits.iter().filter(|(text, _)| text == old.located(id));
                let Some(intended) = intended(
                    &source.text.content,
                    own.map(|(_, edit)| edit.clone()).collect(),
                ) else {
                    continue;
                };
                let result = configuration.container.located(&source.path);
                if !result.is_some_and(|result| words(result.content()).eq(words(&intended))) {
                    return Err(unsound(&format!(
                        "{} would not read as intended",
                        old.located(id).name()
                    )));
                }
            }
        }
        Ok((changes, after))
    }
}

fn intended(content: &str, mut edits: Vec<Edit>) -> Option<String> {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    edits.dedup();
    edit::apply(content, &edits).filter(|_| !edits.is_empty())
}

/// Some carriers cannot hold indentation or blank lines, and CoreDNS reads neither.
fn words(content: &str) -> impl Iterator<Item = Vec<&str>> {
    content
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>())
        .filter(|words| !words.is_empty())
}

/// The edits, of whole lines, that turn `before` into `after`.
pub(crate) fn line_edits(before: &str, after: &str) -> Vec<Edit> {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let starts: Vec<usize> = [0]
        .into_iter()
        .chain(old.iter().scan(0, |at, line| {
            Some(*at + line.len()).inspect(|end| *at = *end)
        }))
        .collect();
    let operations = similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new);
    let changed = operations
        .iter()
        .map(|operation| operation.as_tag_tuple())
        .filter(|(tag, ..)| *tag != similar::DiffTag::Equal);
    changed
        .map(|(_, from, to)| Edit::new(starts[from.start]..starts[from.end], new[to].concat()))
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
