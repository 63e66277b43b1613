//! The file that is to hold a merge's result. Whatever else it holds must not be lost.

use coreplan_analysis::Loaded;
use coreplan_sources::{Carrier, Changes, Error, Located, Node, yaml};

use super::{Emit, MergeOptions, Merged};
use crate::change::FileChange;
use crate::project::Project;
use crate::rewrite::Purpose;

pub(super) struct Output {
    file: String,
    /// What it holds now, which is nothing if it does not exist.
    before: String,
    /// Whether the base is read from it. It is then edited in place, which keeps its comments and other documents.
    pub is_base: bool,
}

impl Output {
    pub fn new(
        project: &Project,
        base: &Loaded,
        file: &str,
        options: &MergeOptions,
    ) -> Result<Self, Error> {
        let files = &project.files;
        let file = coreplan_syntax::path::clean(file);
        if files.read(&file)?.is_none() {
            return Ok(Self {
                file,
                before: String::new(),
                is_base: false,
            });
        }
        let change = Changes::new(files, std::slice::from_ref(&file));
        if change.touch(&options.overlays) {
            return Err(refusal(format!(
                "{file} is an overlay, which the result would replace"
            )));
        }
        let is_base = change.affect(&base.configuration);
        if is_base
            && options
                .emit
                .is_some_and(|form| !is_form_of(form, base.configuration.carrier))
        {
            return Err(refusal(format!(
                "{file} is a part of the base, which another form would replace"
            )));
        }
        Ok(Self {
            before: files.text(&file)?.to_string(),
            file,
            is_base,
        })
    }

    /// Makes the changes of `merged` those to this file.
    pub fn receive(
        self,
        project: &Project,
        merged: &mut Merged,
        purpose: Purpose,
    ) -> Result<(), Error> {
        if self.is_base {
            let real_path = project.files.real_path(&self.file);
            let other = merged
                .changes
                .iter()
                .find(|change| project.files.real_path(&change.file) != real_path);
            return match other {
                Some(change) => Err(Error::new(format!(
                    "the merge changes {}, not {}",
                    change.file, self.file
                ))
                .with_help("pass --write to change the base's own files")
                .refusal()),
                None => Ok(()),
            };
        }
        let Some(text) = &merged.text else {
            return Err(
                Error::new("the merge changes several files").with_help("pass --write or --diff")
            );
        };
        merged.lasting_way = None;
        merged.changes.clear();
        // A checkout may have other line ends than the file was generated with.
        if lines(&self.before).eq(lines(text)) {
            return Ok(());
        }
        let change = FileChange::new(&self.file, &self.before, text);
        if purpose == Purpose::Write && !self.before.is_empty() {
            self.require_nothing_lost(text)?;
            project.require_readers_sound(&change)?;
        }
        merged.changes.push(change);
        Ok(())
    }

    /// An earlier result may be replaced, but not the objects or values that someone has put beside it.
    fn require_nothing_lost(&self, after: &str) -> Result<(), Error> {
        let old = Located::file(&self.file, self.before.as_str().into());
        old.require_unsigned().map_err(Error::refusal)?;
        let kept = members(&Located::file(&self.file, after.into()));
        match members(&old)
            .into_iter()
            .find(|member| !kept.contains(member))
        {
            Some(lost) => Err(Error::new(format!(
                "{} also holds {lost}, which the result lacks",
                self.file
            ))
            .with_help("name that file as the base and pass --write, or delete it first")
            .refusal()),
            None => Ok(()),
        }
    }
}

fn refusal(message: String) -> Error {
    Error::new(message)
        .with_help("name another file with --output")
        .refusal()
}

fn is_form_of(form: Emit, carrier: Carrier) -> bool {
    match form {
        Emit::Corefile => carrier == Carrier::Plain,
        Emit::Configmap | Emit::Patch => matches!(carrier, Carrier::ConfigMap | Carrier::NodeCache),
        Emit::Eks => carrier == Carrier::Eks,
        Emit::CorednsCustom => carrier == Carrier::Custom,
    }
}

fn lines(text: &str) -> std::str::Lines<'_> {
    text.trim_start_matches('\u{feff}').lines()
}

/// The Kubernetes objects in a YAML or JSON text, and the keys of its other documents. A Corefile has none.
fn members(text: &Located) -> Vec<String> {
    let mut members = Vec::new();
    for object in yaml::parse(text)
        .unwrap_or_default()
        .iter()
        .flat_map(Node::objects)
    {
        if object.kind().is_empty() {
            let keys = object.entries().iter().filter_map(|(key, _)| key.as_str());
            // A colon in a Corefile can make its first words look like a key.
            members.extend(
                keys.filter(|key| !key.contains([' ', '{']))
                    .map(|key| format!("`{key}`")),
            );
        } else {
            members.push(format!("the {} `{}`", object.kind(), object.name()));
        }
    }
    members
}
