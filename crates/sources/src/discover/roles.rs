//! The configurations that Ansible's roles and playbooks deploy.

use std::collections::{BTreeMap, HashSet};

use coreplan_syntax::path;

use super::search::{Search, drafts, finish, strays};
use super::variants::{self, Label, Variant};
use super::{Discovery, Unread, input};
use crate::ansible::{self, Deployment, Written};
use crate::carriers::{Draft, FOLDER, Scope, plain};
use crate::configuration::Origin;
use crate::container::{Content, Mount};
use crate::document::{Node, yaml};
use crate::error::{Error, ErrorKind};
use crate::files::Wanted;
use crate::library::invalid;

impl Search<'_> {
    /// Adds what roles and playbooks deploy, and returns the files that this accounts for.
    pub fn roles(&self, wanted: &[Wanted], found: &mut Discovery) -> HashSet<String> {
        let settings = &self.surroundings.settings;
        let mut taken = HashSet::new();
        if settings.rendered {
            return taken;
        }
        let mut units: BTreeMap<String, Vec<Variant>> = BTreeMap::new();
        let mut reported = HashSet::new();
        let deployments = ansible::deployments(self.library, wanted, settings);
        let results = self.library.files.map(&deployments, |deployment| {
            let deployment = deployment.as_ref().map_err(Clone::clone)?;
            Ok::<_, Error>((deployment.clone(), self.deployed(deployment)?))
        });
        for result in results {
            match result {
                Ok((deployment, part)) => {
                    if !part.configurations.is_empty() {
                        let written = deployment
                            .corefiles
                            .iter()
                            .chain(&deployment.manifests)
                            .chain(&deployment.companions);
                        taken.extend(written.map(|written| written.source.name().to_string()));
                    }
                    taken.extend(deployment.unused);
                    let labels = deployment
                        .targets
                        .into_iter()
                        .map(|(name, route)| Label { name, route })
                        .collect();
                    units.entry(deployment.unit).or_default().push(Variant {
                        labels,
                        found: part,
                    });
                }
                // The template is then read like any other whose values are not known.
                Err(error) => {
                    if let Some(place) = error
                        .place()
                        .filter(|place| reported.insert(place.to_string()))
                    {
                        let cause = match error.kind() {
                            ErrorKind::Limit => input::unrendered(invalid(&error, &place.text)),
                            _ => input::unread(&error, &place.text),
                        };
                        found.unread.push(Unread {
                            is_of_playbook: true,
                            ..self.unread(cause, vec![place.file().into()])
                        });
                    }
                }
            }
        }
        for variants in units.into_values() {
            found.append(variants::merged(variants));
        }
        for wanted in wanted.iter().filter(|wanted| taken.contains(&wanted.file)) {
            found.skip(
                &wanted.file,
                "no task renders it with the values in the repository",
            );
        }
        taken
    }

    fn deployed(&self, deployment: &Deployment) -> Result<Discovery, Error> {
        let mut objects: Vec<Node> = Vec::new();
        for manifest in &deployment.manifests {
            for object in yaml::parse_template(&manifest.text, &self.surroundings.settings)?
                .iter()
                .flat_map(Node::objects)
            {
                // An object that is applied again replaces the earlier one.
                let identity = |node: &Node| {
                    (
                        node.kind().to_string(),
                        node.name().to_string(),
                        node.namespace().map(String::from),
                    )
                };
                objects.retain(|earlier| identity(earlier) != identity(&object));
                objects.push(object);
            }
        }
        let scope = self.scope(objects);
        let mut drafts = drafts(&scope)?;
        drafts.extend(
            deployment
                .corefiles
                .iter()
                .map(|corefile| on_host(&scope, deployment, corefile)),
        );
        for draft in &mut drafts {
            draft.record.extend(&deployment.record);
            draft
                .assumptions
                .extend(deployment.assumptions.iter().cloned());
        }
        let templates = deployment.corefiles.iter().chain(&deployment.manifests);
        let origin = Origin {
            paths: templates
                .map(|written| written.source.name().into())
                .collect(),
            ..self.origin(deployment.record.files.iter().cloned().collect())
        };
        let configurations = finish(&scope, drafts, origin)?;
        let strays = if configurations.is_empty() {
            Vec::new()
        } else {
            strays(&scope.objects, &configurations)
        };
        Ok(Discovery {
            configurations,
            strays,
            ..Discovery::default()
        })
    }
}

/// A Corefile with the files that are put beside it.
fn on_host(scope: &Scope, deployment: &Deployment, corefile: &Written) -> Draft {
    let mut draft = plain::draft(scope, &corefile.source);
    draft.stated_release.clone_from(&deployment.release);
    let mounts = &mut draft.container.mounts;
    mounts.push(Mount::exact(
        &draft.corefile,
        Content::File(corefile.text.clone()),
    ));
    let Some(folder) = corefile.destination.as_deref().map(path::parent) else {
        return draft;
    };
    for companion in &deployment.companions {
        let Some(destination) = &companion.destination else {
            continue;
        };
        let Some(below) = path::below(folder, destination) else {
            continue;
        };
        // A container usually has the folder at CoreDNS's own, whatever it is called on the host.
        for place in [destination.clone(), path::join(FOLDER, below)] {
            mounts.push(Mount::exact(&place, Content::File(companion.text.clone())));
        }
    }
    draft
}
