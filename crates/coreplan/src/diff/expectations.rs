//! The changes that an author has declared, with `--expect` or a `DNS-Expect` trailer.

use coreplan_coredns::dns::name;
use coreplan_coredns::go::regex::Pattern;
use coreplan_sources::Error;
use coreplan_syntax::path;

use super::declarations::{between_slashes, compile};
use super::pairs::{Projects, shared};
use super::{ChangeClass, Diff, DiffOptions, NEW, OLD};

/// A value such as `Corefile.j2` is both a zone and a path, so each is taken for all that it can be.
pub struct Expectations<'a> {
    projects: Projects<'a>,
    values: Vec<String>,
    /// In lower case, with a final dot.
    pub zones: Vec<String>,
    pub patterns: Vec<Pattern>,
    /// The real path of the repository's top, at which a trailer's path starts.
    top: String,
}

impl<'a> Expectations<'a> {
    pub fn new(projects: Projects<'a>, options: &DiffOptions) -> Result<Self, Error> {
        for value in &options.expect {
            if between_slashes(value).is_some_and(|expression| compile(expression).is_none()) {
                let message = format!("`{value}` is not a valid regular expression");
                return Err(
                    Error::new(message).with_help("write it as in a Corefile, between slashes")
                );
            }
            let exists = projects
                .iter()
                .any(|project| matches!(project.files.read(value), Ok(Some(_))));
            if zone(value).is_none() && !value.contains('/') && !exists {
                let error = Error::new(format!("`{value}` is neither a zone nor a file"));
                return Err(
                    error.with_help("write corp.internal, 10.in-addr.arpa or the path of a file")
                );
            }
        }
        let mut values: Vec<String> = Vec::new();
        for value in options.expect.iter().chain(&options.declared) {
            if !values.contains(value) {
                values.push(value.clone());
            }
        }
        let files = &projects[NEW].files;
        let top = files.real_path(&files.ancestors(".").last().unwrap_or_default());
        Ok(Self {
            projects,
            zones: values.iter().filter_map(|value| zone(value)).collect(),
            patterns: values
                .iter()
                .filter_map(|value| compile(between_slashes(value)?))
                .collect(),
            values,
            top,
        })
    }

    pub fn covers_name(&self, asked: &str) -> bool {
        self.zones.iter().any(|zone| name::is_in(asked, zone))
            || self.patterns.iter().any(|pattern| pattern.is_match(asked))
    }

    /// Marks the unverified and unapplied edits and the removals that were declared, and says how to declare the rest.
    pub fn apply(&self, diff: &mut Diff) {
        for change in &mut diff.changes {
            if matches!(
                change.class,
                ChangeClass::Unverified | ChangeClass::Unapplied
            ) && let Some(location) = &change.cause.location
            {
                change.expected = self.covers_path(&location.file);
                change.expect = vec![self.in_repository(&location.file)];
            }
        }
        let undeclared = diff.removed.iter().filter(|name| !self.covers_path(name));
        diff.undeclared_removals = undeclared.map(|name| self.in_repository(name)).collect();
        diff.declared.clone_from(&self.values);
    }

    /// The path of `file` from the top of the repository.
    fn in_repository(&self, file: &str) -> String {
        let real = self.projects[NEW].files.real_path(file);
        path::below(&self.top, &real)
            .filter(|inside| !inside.is_empty())
            .unwrap_or(file)
            .into()
    }

    fn covers_path(&self, file: &str) -> bool {
        let in_repository = self.in_repository(file);
        let spellings = [
            file,
            &in_repository,
            shared(self.projects, OLD, file),
            shared(self.projects, NEW, file),
        ];
        self.values
            .iter()
            .any(|value| spellings.contains(&path::clean(value).as_str()))
    }
}

fn zone(text: &str) -> Option<String> {
    if text.is_empty() || text.contains(['/', ' ', ':']) {
        return None;
    }
    let bare = if text == "*" {
        "."
    } else {
        text.strip_prefix("*.").unwrap_or(text)
    };
    name::parse(bare).map(|parsed| name::key(&parsed))
}
