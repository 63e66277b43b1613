//! The one way from edits to new file contents. `fix`, `merge`, `migrate` and `format` all take it.
//!
//! The edits are carried back to the user's files, and the project is opened again on the result. Nothing here knows
//! about carriers: whatever a carrier cannot write back exactly shows in that second reading, and is refused.

mod others;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use coreplan_analysis::Loaded;
use coreplan_coredns::Release;
use coreplan_lint::{Finding, Severity};
use coreplan_sources::text::Lowered;
use coreplan_sources::{Changed, Error, Located, lower};
use coreplan_syntax::{Edit, edit};

use crate::change::FileChange;
use crate::project::Project;

pub(crate) use others::changes_an_answer;

/// What will become of the changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// They may be written, so every configuration that reads a changed file has a say.
    Write,
    /// They are only shown, so the rest of the repository is not searched.
    Preview,
}

/// Changes that have been verified, and the project that they make.
pub(crate) struct Rewritten {
    pub changes: Vec<FileChange>,
    pub after: Project,
}

impl Project {
    /// Makes `edits`, unless a file would not read as intended or a configuration would come to harm.
    pub(crate) fn rewrite(&self, edits: Lowered, purpose: Purpose) -> Result<Rewritten, Error> {
        self.rewrite_for(edits, purpose, None)
    }

    /// Like [`rewrite`](Self::rewrite), for a result that may be meant for another `release` than its files state.
    pub(crate) fn rewrite_for(
        &self,
        edits: Lowered,
        purpose: Purpose,
        release: Option<Release>,
    ) -> Result<Rewritten, Error> {
        let changes = self.file_changes(&edits)?;
        let after = self.after(&changes)?;
        let mut edits_by_file: HashMap<&str, Vec<&(Located, Edit)>> = HashMap::new();
        for aimed in &edits {
            edits_by_file.entry(aimed.0.name()).or_default().push(aimed);
        }
        let verdicts = after.map(|index, new| {
            let old = self.loaded(index);
            require_intended(old, new, &edits_by_file)?;
            match release {
                Some(release) => require_no_new_error(old, &on_release(new, release)),
                None => require_no_new_error(old, new),
            }
        })?;
        verdicts.into_iter().collect::<Result<(), Error>>()?;
        if purpose == Purpose::Write {
            self.require_others_unharmed(&changes)?;
        }
        Ok(Rewritten { changes, after })
    }

    /// Verifies a change that replaces a whole file with a generated one. The user named that file, so whatever reads
    /// it is meant to change, and only must not gain an error.
    pub(crate) fn require_readers_sound(&self, change: &FileChange) -> Result<(), Error> {
        others::require_sound(self, std::slice::from_ref(change))
    }

    /// Refuses changes that harm a configuration which reads a changed file and is not in this project.
    pub(crate) fn require_others_unharmed(&self, changes: &[FileChange]) -> Result<(), Error> {
        others::require_unharmed(self, changes)
    }

    /// One change for each file that `edits` reach, however many names it has.
    fn file_changes(&self, edits: &Lowered) -> Result<Vec<FileChange>, Error> {
        let mut changes: Vec<FileChange> = Vec::new();
        let mut positions: HashMap<String, usize> = HashMap::new();
        for (before, after) in lower(edits.clone()).map_err(Error::refusal)? {
            let file = before.name();
            let real_path = self.files.real_path(file);
            if let Some(&position) = positions.get(&real_path) {
                let other = &changes[position];
                if other.after != after {
                    let why = format!(
                        "{} and {file} are one file, and need different edits",
                        other.file
                    );
                    return Err(unsound(&why));
                }
                continue;
            }
            positions.insert(real_path, changes.len());
            // A manifest in UTF-16 can be read, but not written back.
            self.files.text(file).map_err(Error::refusal)?;
            changes.push(FileChange::new(file, before.content(), &after));
        }
        Ok(changes)
    }

    /// The project as it would be after `changes`, whether or not it has the same configurations.
    pub(crate) fn with_changes(&self, changes: &[FileChange]) -> Result<Project, Error> {
        let texts = changes.iter().map(|change| (&change.file, &change.after));
        let files = Changed::new(&self.files, texts);
        Project::open(Arc::new(files), &self.paths, &self.settings)
    }

    /// The project as it would be after `changes`, with the same configurations in the same order.
    fn after(&self, changes: &[FileChange]) -> Result<Project, Error> {
        let after = self
            .with_changes(changes)
            .map_err(|error| unsound(&format!("the result cannot be read: {}", error.message())))?;
        if after.found.configurations.len() != self.found.configurations.len() {
            return Err(unsound("it would change which configurations there are"));
        }
        Ok(after)
    }
}

/// The same files as another release reads them.
pub(crate) fn on_release(loaded: &Loaded, release: Release) -> Loaded {
    let mut configuration = loaded.configuration.clone();
    configuration.release.release = release;
    Loaded::new(configuration)
}

fn unsound(why: &str) -> Error {
    Error::new(format!("the edit was not made, since {why}")).refusal()
}

/// Each edited file that CoreDNS reads must come out with the intended words on the intended lines.
fn require_intended(
    old: &Loaded,
    new: &Loaded,
    edits_by_file: &HashMap<&str, Vec<&(Located, Edit)>>,
) -> Result<(), Error> {
    for (id, source) in old.servers.sources.iter() {
        let text = old.located(id);
        let mut own: Vec<Edit> = edits_by_file
            .get(text.name())
            .into_iter()
            .flatten()
            .filter(|(edited, _)| edited == text)
            .map(|(_, edit)| edit.clone())
            .collect();
        if own.is_empty() {
            continue;
        }
        own.sort_by_key(|edit| (edit.range.start, edit.range.end));
        own.dedup();
        let intended =
            edit::apply(text.content(), &own).ok_or_else(|| unsound("two edits overlap"))?;
        require_reads_as(new, &source.path, &intended)?;
    }
    Ok(())
}

/// Refuses unless the container's file at `path` has the words of `intended`, line by line.
pub(crate) fn require_reads_as(loaded: &Loaded, path: &str, intended: &str) -> Result<(), Error> {
    let found = loaded.configuration.container.located(path);
    if found
        .as_ref()
        .is_some_and(|text| have_same_words(text.content(), intended))
    {
        return Ok(());
    }
    let name = found.as_ref().map_or(path, |text| text.name());
    Err(unsound(&format!("{name} would not read as intended")))
}

/// Some carriers cannot hold indentation or blank lines, and CoreDNS reads neither.
pub(crate) fn have_same_words(one: &str, other: &str) -> bool {
    fn words(content: &str) -> impl Iterator<Item = Vec<&str>> {
        content
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>())
            .filter(|words| !words.is_empty())
    }
    words(one).eq(words(other))
}

/// Refuses if `new` has an error that `old` does not.
///
/// Errors are counted by rule, since an edit moves their places and may reword them.
pub(crate) fn require_no_new_error(old: &Loaded, new: &Loaded) -> Result<(), Error> {
    let name = &old.configuration.name;
    if old.may_start() {
        new.require_start(&format!("{name} would not start"))?;
    } else if new.may_start() {
        // Most rules cannot run on a Corefile that does not load, so what they find now may have been there before.
        return Ok(());
    }
    let found = errors(new);
    if found.is_empty() {
        return Ok(());
    }
    let known = errors(old);
    for (rule, findings) in &found {
        if let Some(finding) = findings.get(known.get(rule).map_or(0, Vec::len)) {
            let message = format!("{name} would gain an error: {} [{rule}]", finding.message);
            let help = finding
                .help
                .as_deref()
                .unwrap_or("make the edit by hand, and run `coreplan check`");
            return Err(Error::new(message).with_help(help).refusal());
        }
    }
    Ok(())
}

fn errors(loaded: &Loaded) -> BTreeMap<String, Vec<Finding>> {
    let mut by_rule: BTreeMap<String, Vec<Finding>> = BTreeMap::new();
    for finding in coreplan_lint::findings(loaded) {
        if finding.severity == Severity::Error {
            by_rule
                .entry(finding.rule.to_string())
                .or_default()
                .push(finding);
        }
    }
    by_rule
}
