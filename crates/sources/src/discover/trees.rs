//! The configurations that kustomizations build.

use std::collections::HashSet;

use coreplan_syntax::path;

use super::search::{Search, drafts, finish, strays};
use super::{Discovery, Stray, Unreadable, input};
use crate::configuration::{Configuration, Origin};
use crate::document::Node;
use crate::error::Error;
use crate::files::Wanted;
use crate::kustomize::{self, Leaf};
use crate::sniff::{self, Interest};

impl Search<'_> {
    /// Adds what the leaf kustomizations build, and returns the files that this accounts for.
    pub fn trees(
        &self,
        wanted: &[Wanted],
        found: &mut Discovery,
    ) -> Result<HashSet<String>, Error> {
        let library = self.library;
        let files = &self.library.files;
        // Walking a tree takes one thread, so all of them read the files first.
        files.map(wanted, |wanted| {
            sniff::has_yaml_name(&wanted.file).then(|| library.interest(&wanted.file))
        });
        let leaves = kustomize::leaves(library, &self.surroundings.settings, wanted, &|chart| {
            self.install(chart)
        });
        let mut taken = HashSet::new();
        for (leaf, result) in leaves
            .iter()
            .zip(files.map(&leaves, |leaf| self.leaf(leaf)))
        {
            let start = wanted
                .binary_search_by(|wanted| wanted.file.cmp(&leaf.start))
                .ok()
                .map(|at| &wanted[at]);
            let is_claimed = start.is_some_and(|wanted| wanted.is_claimed);
            let speaks = |file: &str| library.interest(file) == Ok(Interest::Carrier);
            if let (Ok(configurations), Ok(output), false) = (&result, &leaf.output, is_claimed) {
                let strays = strays(&output.objects.clone().into(), configurations).into_iter();
                let may_lack_objects = !output.record.gaps.is_empty();
                found.strays.extend(strays.map(|stray| Stray {
                    may_lack_objects,
                    is_built: true,
                    ..stray
                }));
            }
            let causes = match result {
                Ok(configurations) if !configurations.is_empty() => {
                    taken.extend(leaf.files.iter().cloned());
                    if !is_claimed {
                        found.configurations.extend(configurations);
                    }
                    continue;
                }
                _ if is_claimed => continue,
                Err(error) if start.is_some_and(|wanted| wanted.is_named) => return Err(error),
                Err(error) => {
                    found.skip(&leaf.start, error.message());
                    if !leaf.files.iter().any(|file| speaks(file)) {
                        continue;
                    }
                    vec![input::unread(&error, &library.text(&leaf.start)?)]
                }
                // The Corefile may be in what was not followed.
                Ok(_) => {
                    let gaps = leaf.output.iter().flat_map(|output| &output.record.gaps);
                    let relevant =
                        gaps.filter(|gap| gap.kind.is_noted() && speaks(gap.place.file()));
                    relevant.cloned().map(Unreadable::Gap).collect()
                }
            };
            for cause in causes {
                found
                    .unread
                    .push(self.unread(cause, Vec::from_iter(leaf.files.clone())));
            }
        }
        // A tree may lead to a file by another path than the search did.
        let real: HashSet<String> = taken.iter().map(|file| files.real_path(file)).collect();
        let names: HashSet<&str> = real.iter().map(|file| path::file_name(file)).collect();
        let others = wanted
            .iter()
            .map(|wanted| &wanted.file)
            .filter(|file| names.contains(path::file_name(file)));
        let same: Vec<String> = others
            .filter(|file| real.contains(&files.real_path(file)))
            .cloned()
            .collect();
        taken.extend(same);
        Ok(taken)
    }

    fn leaf(&self, leaf: &Leaf) -> Result<Vec<Configuration>, Error> {
        let output = leaf.output.as_ref().map_err(Clone::clone)?;
        let scope = self.scope(output.objects.iter().cloned());
        let mut drafts = drafts(&scope)?;
        super::charts::credit_charts(&mut drafts, &output.charts);
        let is_alone = drafts.len() == 1;
        for draft in &mut drafts {
            let object = draft
                .workload
                .as_ref()
                .map(|workload| &workload.object)
                .or(draft.config_map.as_ref());
            let own = object
                .or(draft.custom.as_ref())
                .map_or(draft.carrier.name(), Node::name);
            draft.name = if is_alone {
                leaf.name.clone()
            } else {
                format!("{}:{own}", leaf.name)
            };
            draft.record.extend(&output.record);
            draft.assumptions.extend(output.assumptions.iter().cloned());
            for other in draft.alternatives.iter_mut() {
                other.record.extend(&output.record);
            }
        }
        let origin = Origin {
            paths: vec![leaf.start.clone()],
            is_kustomized: true,
            generated: output.generated.clone(),
            ..self.origin(leaf.files.iter().cloned().collect())
        };
        finish(&scope, drafts, origin)
    }
}
