//! The configurations in one group of paths.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use coreplan_syntax::path;

use super::groups::Group;
use super::input::{self, Input, NO_MENTION};
use super::pools::{self, Member};
use super::{Discovery, Skipped, Stray, Unread, Unreadable};
use crate::carriers::{Draft, FINDERS, Scope, config_map, plain, secret, workload};
use crate::configuration::{Carrier, Configuration, Origin};
use crate::document::Node;
use crate::error::Error;
use crate::files::Wanted;
use crate::library::Library;
use crate::sniff;
use crate::surroundings::Surroundings;
use crate::text::Located;

pub(super) struct Search<'a> {
    pub library: &'a Library,
    group: &'a Group,
    pub surroundings: Surroundings,
}

pub(super) fn run(library: &Library, group: &Group) -> Result<Discovery, Error> {
    let search = Search {
        library,
        group,
        surroundings: group.surroundings(library)?,
    };
    let mut found = Discovery::default();
    if let Some(platform) = search
        .surroundings
        .platform
        .filter(|_| group.paths.is_empty())
    {
        let scope = search.scope([]);
        found
            .configurations
            .push(scope.finish(scope.stock(platform))?);
    }
    let mut wanted = group.wanted(library)?;
    let taken = search.trees(&wanted, &mut found)?;
    wanted.retain(|wanted| !wanted.is_claimed && !taken.contains(&wanted.file));
    for it in wanted.extract_if(.., |wanted| sniff::is_kustomization(&wanted.file)) {
        found.skip(&it.file, "it builds no Corefile");
    }
    let mut taken = search.charts(&wanted, &mut found)?;
    taken.extend(search.modules(&wanted, &mut found)?);
    taken.extend(search.roles(&wanted, &mut found));
    wanted.retain(|wanted| !taken.contains(&wanted.file));
    search.loose(&wanted, &mut found)?;
    if let Some(name) = &group.name {
        let is_alone = found.configurations.len() == 1;
        for configuration in &mut found.configurations {
            configuration.name = if is_alone {
                name.clone()
            } else {
                format!("{name}:{}", configuration.name)
            };
        }
    }
    Ok(found)
}

impl Search<'_> {
    pub fn scope(&self, objects: impl IntoIterator<Item = Node>) -> Scope<'_> {
        Scope {
            surroundings: &self.surroundings,
            objects: secret::as_config_maps(objects.into_iter().collect()).into(),
        }
    }

    pub fn unread(&self, cause: Unreadable, files: Vec<String>) -> Unread {
        Unread {
            cause,
            files,
            settings: self.surroundings.settings.clone(),
            is_of_playbook: false,
        }
    }

    pub fn origin(&self, files: Vec<String>) -> Origin {
        let settings_file = self.group.file.as_ref().map(|file| file.path.clone());
        Origin {
            paths: files.clone(),
            files,
            settings_file,
            ..Origin::default()
        }
    }

    /// Files that no kustomization takes. Those that were named are applied together; of the others, each folder's are.
    fn loose(&self, wanted: &[Wanted], found: &mut Discovery) -> Result<(), Error> {
        let files = &self.library.files;
        let settings = &self.surroundings.settings;
        let mut sets: BTreeMap<Option<&str>, Vec<Member>> = BTreeMap::new();
        let mut corefiles = Vec::new();
        let mut companions = Vec::new();
        for (it, input) in wanted
            .iter()
            .zip(files.map(wanted, |wanted| input::read(self.library, wanted, settings)))
        {
            let file = it.file.as_str();
            let folder = (!it.is_named).then(|| path::parent(&it.file));
            match input? {
                Input::Corefile(text) => corefiles.push((text, it.is_named)),
                Input::Objects(objects) => sets
                    .entry(folder)
                    .or_default()
                    .push(Member { file, objects }),
                Input::Companion => companions.push(file),
                Input::Skipped(why) => found.skipped.push(Skipped {
                    file: file.into(),
                    why,
                    is_mistaken: it.is_named,
                }),
                Input::Unread(cause) => {
                    found.skip(file, &cause.diagnostic().message);
                    found.unread.push(self.unread(cause, vec![file.into()]));
                }
            }
        }
        let beside: Vec<&str> = companions
            .extract_if(.., |file| sets.contains_key(&Some(path::parent(file))))
            .collect();
        for file in companions.iter() {
            found.skip(file, NO_MENTION);
        }
        for (file, objects) in beside
            .iter()
            .zip(files.map(&beside, |file| self.library.objects(file, settings)))
        {
            match objects {
                Ok(objects) => sets
                    .entry(Some(path::parent(file)))
                    .or_default()
                    .push(Member { file, objects }),
                Err(error) => found.skip(file, error.message()),
            }
        }
        let named: Vec<&Located> = corefiles
            .iter()
            .filter(|(_, is_named)| *is_named)
            .map(|(text, _)| text)
            .collect();
        let base = named.first().copied().filter(|_| named.len() == 1);
        let sets: Vec<_> = sets.into_iter().collect();
        let mut carried = Discovery::default();
        for part in files.map(&sets, |(folder, members)| {
            self.set(members, folder.is_none(), base)
        }) {
            carried.append(part?);
        }
        let homes: HashSet<&str> = carried
            .configurations
            .iter()
            .map(|configuration| configuration.home.file())
            .collect();
        let alone: Vec<&Located> = corefiles
            .iter()
            .map(|(text, _)| text)
            .filter(|text| !homes.contains(text.name()))
            .collect();
        for configuration in files.map(&alone, |text| self.plain(text)) {
            found.configurations.push(configuration?);
        }
        found.append(carried);
        Ok(())
    }

    fn plain(&self, text: &Located) -> Result<Configuration, Error> {
        let scope = self.scope([]);
        let configuration = scope.finish(plain::draft(&scope, text))?;
        Ok(Configuration {
            origin: Arc::new(self.origin(vec![text.name().into()])),
            ..configuration
        })
    }

    /// The files of one folder, or those that were named. `base` is the one plain Corefile that was named.
    pub fn set(
        &self,
        members: &[Member],
        are_named: bool,
        base: Option<&Located>,
    ) -> Result<Discovery, Error> {
        let mut found = Discovery::default();
        let base = base.filter(|_| are_named);
        let pools = pools::split(members, are_named);
        for pool in &pools {
            let scope = self.scope(
                pool.iter()
                    .flat_map(|member| member.objects.iter().cloned()),
            );
            let mut files: Vec<String> = pool.iter().map(|member| member.file.into()).collect();
            let result = drafts(&scope).and_then(|mut drafts| {
                let is_laid = |text: &&Located| {
                    config_map::replace_stock(&mut drafts, &plain::draft(&scope, text))
                };
                files.extend(base.filter(is_laid).map(|text| text.name().into()));
                finish(&scope, drafts, self.origin(files.clone()))
            });
            match result {
                Ok(configurations) => {
                    found.strays.extend(strays(&scope.objects, &configurations));
                    found.configurations.extend(configurations);
                }
                Err(error) if are_named => return Err(error),
                Err(error) => {
                    let cause = input::unread(&error, &self.library.text(pool[0].file)?);
                    found.unread.push(self.unread(cause, files));
                }
            }
        }
        if pools.len() > 1 {
            drop_repeats(&mut found.configurations);
        }
        // Values for a chart, unlike manifests, have no mark by which to know them.
        let are_manifests = found.configurations.iter().all(|configuration| {
            configuration.config_map.is_some() || configuration.custom.is_some()
        });
        let homes: HashSet<&str> = found
            .configurations
            .iter()
            .map(|configuration| configuration.home.file())
            .collect();
        for member in members {
            let has_objects = member
                .objects
                .iter()
                .any(|object| !object.kind().is_empty() || object.get("data").is_some());
            let stray = member
                .objects
                .iter()
                .find(|object| object.at("data.Corefile").is_some() && !config_map::is_map(object));
            let why =
                stray.map(|object| format!("its `kind` is `{}`, not `ConfigMap`", object.kind()));
            let file = member.file.into();
            let why = why.unwrap_or("it holds no Corefile".into());
            let is_mistaken =
                are_named && are_manifests && !has_objects && !homes.contains(member.file);
            found.skipped.push(Skipped {
                file,
                why,
                is_mistaken,
            });
        }
        Ok(found)
    }
}

pub(super) fn drafts(scope: &Scope) -> Result<Vec<Draft>, Error> {
    let mut drafts = Vec::new();
    for find in FINDERS {
        drafts.extend(find(scope)?);
    }
    config_map::drop_mounted(&mut drafts);
    Ok(drafts)
}

pub(super) fn finish(
    scope: &Scope,
    drafts: Vec<Draft>,
    origin: Origin,
) -> Result<Vec<Configuration>, Error> {
    let origin = Arc::new(origin);
    let finish = |draft| {
        let mut configuration = Configuration {
            origin: origin.clone(),
            ..scope.finish(draft)?
        };
        for other in configuration.alternatives.iter_mut() {
            other.origin = origin.clone();
        }
        Ok(configuration)
    };
    drafts.into_iter().map(finish).collect()
}

/// Pools share the files that hold no Corefile of a cluster's own, and what those give is wanted once.
fn drop_repeats(configurations: &mut Vec<Configuration>) {
    let at = |node: Option<&Node>| {
        node.map(|node| (node.source.name().to_string(), node.place().range.start))
    };
    let over_corefile = configurations
        .iter()
        .filter(|configuration| configuration.carrier != Carrier::Custom);
    let laid: HashSet<_> = over_corefile
        .filter_map(|configuration| at(configuration.custom.as_ref()))
        .collect();
    let mut seen = HashSet::new();
    configurations.retain(|configuration| {
        let custom = at(configuration.custom.as_ref());
        let workload = at(configuration
            .workload
            .as_ref()
            .map(|workload| &workload.container));
        let is_laid = configuration.carrier == Carrier::Custom
            && custom.as_ref().is_some_and(|custom| laid.contains(custom));
        !is_laid
            && seen.insert((
                configuration.home.to_string(),
                at(configuration.config_map.as_ref()),
                custom,
                workload,
            ))
    });
}

/// The containers among `objects` that run CoreDNS, and none of `configurations`.
pub(super) fn strays(objects: &Arc<[Node]>, configurations: &[Configuration]) -> Vec<Stray> {
    let known: Vec<_> = configurations
        .iter()
        .filter_map(|configuration| configuration.workload.as_ref())
        .collect();
    let all = objects.iter().flat_map(workload::containers);
    all.filter(|workload| !known.iter().any(|other| other.is_same_as(workload)))
        .map(|workload| Stray {
            workload,
            objects: objects.clone(),
            may_lack_objects: false,
            is_built: false,
        })
        .collect()
}
