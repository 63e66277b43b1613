//! The configurations that Terraform modules deploy.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use coreplan_syntax::path;

use super::pools::Member;
use super::search::Search;
use super::variants::{self, Label, Variant};
use super::{Discovery, Unreadable, input};
use crate::configuration::Origin;
use crate::error::Error;
use crate::files::Wanted;
use crate::hcl::{Modules, Run};
use crate::terraform::{self, Applied, Root, Roots};

/// What the evaluations of one root module give.
#[derive(Default)]
struct Evaluated {
    /// By the address of a module's instance.
    variants: BTreeMap<String, Vec<Variant>>,
    /// The files of values, and the templates that resources are made from.
    used: BTreeSet<String>,
}

impl Search<'_> {
    /// Adds what root modules deploy, and returns the files that this accounts for.
    pub fn modules(
        &self,
        wanted: &[Wanted],
        found: &mut Discovery,
    ) -> Result<HashSet<String>, Error> {
        let files = &self.library.files;
        let modules = Modules::new(&**files);
        let Roots { roots, folders } = Roots::among(&modules, wanted);
        let mut taken = HashSet::new();
        for folder in &folders {
            taken.extend(
                modules
                    .get(folder)
                    .files
                    .iter()
                    .map(|file| file.name().to_string()),
            );
        }
        for (root, result) in roots
            .iter()
            .zip(files.map(&roots, |root| self.root(&modules, root, &folders)))
        {
            let is_named = |wanted: &Wanted| {
                wanted.is_named && path::parent(&wanted.file) == root.module.folder
            };
            match (result, root.module.files.first()) {
                (Ok(evaluated), _) => {
                    taken.extend(evaluated.used);
                    for variants in evaluated.variants.into_values() {
                        found.append(variants::merged(variants));
                    }
                }
                (Err(error), Some(first)) if !wanted.iter().any(is_named) => {
                    let own = root.module.files.iter().map(|file| file.name().to_string());
                    found
                        .unread
                        .push(self.unread(input::unread(&error, first), own.collect()));
                }
                (Err(error), _) => return Err(error),
            }
        }
        for wanted in wanted.iter().filter(|wanted| taken.contains(&wanted.file)) {
            found.skip(&wanted.file, "it holds no Corefile");
        }
        Ok(taken)
    }

    fn root(
        &self,
        modules: &Modules,
        root: &Root,
        folders: &BTreeSet<String>,
    ) -> Result<Evaluated, Error> {
        let settings = &self.surroundings.settings;
        let mut evaluated = Evaluated::default();
        for values in root.value_sets(modules, settings)? {
            let run = Run::new(modules, root.module.clone(), &values.files, &settings.var);
            let all = terraform::apply(&run, |folder| folders.contains(folder))?;
            let opened = run.finish()?;
            let mut inputs: BTreeSet<String> = values
                .files
                .iter()
                .map(|file| file.source.name().into())
                .collect();
            evaluated.used.extend(inputs.iter().cloned());
            inputs.extend(
                all.iter()
                    .flat_map(|applied| applied.evaluated.iter().cloned()),
            );
            for applied in &all {
                let found = self.applied(root, applied, &inputs, &opened)?;
                let objects = applied
                    .documents
                    .values()
                    .flatten()
                    .filter(|document| !document.kind().is_empty());
                evaluated
                    .used
                    .extend(objects.map(|object| object.source.name().to_string()));
                evaluated.used.extend(
                    found
                        .configurations
                        .iter()
                        .flat_map(|configuration| configuration.sources()),
                );
                let label = Label {
                    name: values.label.clone(),
                    route: String::new(),
                };
                let variant = Variant {
                    labels: vec![label],
                    found,
                };
                evaluated
                    .variants
                    .entry(applied.address.clone())
                    .or_default()
                    .push(variant);
            }
        }
        Ok(evaluated)
    }

    /// `inputs` are the files that were evaluated, and `opened` those that functions looked for.
    fn applied(
        &self,
        root: &Root,
        applied: &Applied,
        inputs: &BTreeSet<String>,
        opened: &BTreeSet<String>,
    ) -> Result<Discovery, Error> {
        let members: Vec<Member> = applied
            .documents
            .iter()
            .map(|(file, documents)| Member {
                file,
                objects: documents
                    .iter()
                    .flat_map(|document| document.objects())
                    .collect(),
            })
            .collect();
        let mut found = self.set(&members, false, None)?;
        found.skipped.clear();
        for gap in &applied.unread {
            found
                .unread
                .push(self.unread(Unreadable::Gap(gap.clone()), vec![gap.place.file().into()]));
        }
        let folder = &root.module.folder;
        let origin = Arc::new(Origin {
            paths: vec![folder.clone()],
            ..self.origin(
                inputs
                    .iter()
                    .chain(applied.documents.keys())
                    .chain(opened)
                    .cloned()
                    .collect(),
            )
        });
        for configuration in &mut found.configurations {
            if !applied.address.is_empty() {
                configuration.name = path::join(folder, &applied.address);
            } else if path::below(folder, configuration.home.file()).is_none() {
                configuration.name =
                    format!("{folder}:{}", path::file_name(configuration.home.file()));
            }
            configuration.origin = origin.clone();
            configuration.record.files.extend(inputs.iter().cloned());
            configuration
                .record
                .gaps
                .extend(applied.gaps.iter().cloned());
        }
        Ok(found)
    }
}
