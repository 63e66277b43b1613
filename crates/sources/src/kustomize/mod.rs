//! Kustomize and Flux trees: the objects that each leaf applies, with every text still in the file that holds it.

mod argo;
mod build;
mod charts;
mod field_path;
mod flux;
mod gaps;
mod generator;
mod graph;
mod json_patch;
mod merge;
mod patch;
mod plugins;
mod post_render;
mod references;
mod replacements;
mod resource;
mod transform;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use coreplan_syntax::path;

use crate::charts::Installed;
use crate::configuration::Generated;
use crate::document::{Node, tree};
use crate::error::Error;
use crate::files::Wanted;
use crate::library::Library;
use crate::record::{Record, tables};
use crate::settings::Settings;
use crate::sniff::{self, Interest};
use build::{Build, Builder};
use graph::{Graph, Kustomization};

pub(crate) use charts::{ChartEntry, Installer};
pub(crate) use post_render::post_render;

/// What one cluster gets from one kustomization that no other builds on.
pub(crate) struct Leaf {
    pub name: String,
    /// The kustomization, or the file that leads to a Flux Kustomization.
    pub start: String,
    /// All that the build reads or looks for.
    pub files: BTreeSet<String>,
    pub output: Result<Output, Error>,
}

pub(crate) struct Output {
    pub objects: Vec<Node>,
    pub generated: Vec<Generated>,
    /// The charts whose objects are among them.
    pub charts: Vec<Arc<Installed>>,
    pub record: Record,
    pub assumptions: Vec<String>,
}

/// The leaves among the `wanted` files that may have to do with CoreDNS, in the order of their names.
pub(crate) fn leaves(
    library: &Library,
    settings: &Settings,
    wanted: &[Wanted],
    installer: Installer,
) -> Vec<Leaf> {
    let mut forest = Forest {
        builder: Builder::new(Graph::new(library, settings)),
    };
    forest.builder.installer = Some(installer);
    let mut leaves = forest.roots(wanted);
    let taken: HashSet<&String> = leaves.values().flat_map(|leaf| &leaf.files).collect();
    let mut owners: Vec<(String, Vec<Node>)> = Vec::new();
    for file in wanted
        .iter()
        .map(|wanted| &wanted.file)
        .filter(|file| !taken.contains(file) && sniff::has_yaml_name(file))
    {
        let is_flux = library
            .interest(file)
            .is_ok_and(|interest| interest >= Interest::Flux)
            && library
                .text(file)
                .is_ok_and(|text| sniff::may_apply_a_folder(text.content()));
        owners.extend(
            is_flux
                .then(|| Some((file.clone(), library.objects(file, settings).ok()?.to_vec())))
                .flatten(),
        );
    }
    owners.extend(leaves.values().filter_map(|leaf| {
        Some((
            leaf.start.clone(),
            leaf.output.as_ref().ok()?.objects.clone(),
        ))
    }));

    let named = wanted
        .iter()
        .filter(|wanted| wanted.is_named && sniff::is_kustomization(&wanted.file));
    let mut kept: HashSet<String> = named
        .map(|wanted| library.files.real_path(path::parent(&wanted.file)))
        .collect();
    let has_all_variables = !owners
        .iter()
        .flat_map(|(_, objects)| objects)
        .any(flux::patches_variables);
    let mut replaced = HashSet::new();
    let mut applied = Vec::new();
    for (start, objects) in &owners {
        for (object, spec) in objects.iter().flat_map(|object| {
            flux::specs(object)
                .into_iter()
                .map(move |spec| (object, spec))
        }) {
            let spec = &spec;
            let Some(folder) = flux::folder(&forest.builder.graph, spec) else {
                continue;
            };
            let real = library.files.real_path(&folder);
            if flux::changes_objects(spec) {
                replaced.insert(real);
                let deployer = Deployer {
                    start,
                    beside: objects,
                    object,
                    spec,
                    has_all_variables,
                };
                applied.extend(forest.applied(&deployer, &folder));
            } else if kept.insert(real.clone()) && !leaves.contains_key(&real) {
                let leaf = forest
                    .builder
                    .graph
                    .at(&folder)
                    .and_then(|root| forest.leaf(&root));
                leaves.extend(leaf.map(|leaf| (real, leaf)));
            }
        }
    }
    leaves.retain(|real, _| kept.contains(real) || !replaced.contains(real));
    let mut all: Vec<Leaf> = leaves.into_values().chain(applied).collect();
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all
}

/// A Flux Kustomization or an Argo CD Application that changes what a folder builds.
struct Deployer<'a> {
    /// The file that leads to it.
    start: &'a str,
    /// The objects that are applied with it.
    beside: &'a [Node],
    object: &'a Node,
    spec: &'a Node,
    /// Whether no patch can give it variables besides those in `spec`.
    has_all_variables: bool,
}

struct Forest<'a> {
    builder: Builder<'a>,
}

impl Forest<'_> {
    /// By real folder.
    fn roots(&mut self, wanted: &[Wanted]) -> BTreeMap<String, Leaf> {
        let graph = &mut self.builder.graph;
        let found = wanted
            .iter()
            .filter(|wanted| sniff::is_kustomization(&wanted.file));
        let mut found: Vec<_> = found
            .filter_map(|wanted| Some((graph.at(path::parent(&wanted.file))?, wanted.is_named)))
            .collect();
        let parts = found.iter().flat_map(|(root, _)| &root.parts);
        let used: HashSet<String> = parts
            .filter_map(|part| Some(graph.at(part)?.real_folder.clone()))
            .collect();
        found.retain(|(root, _)| !root.is_component());
        // One that is used, though no leaf reaches it, lies on a cycle.
        found.sort_by_key(|(root, _)| used.contains(&root.real_folder));
        let mut reached = HashSet::new();
        let mut leaves = BTreeMap::new();
        for (root, is_named) in found {
            if is_named || !reached.contains(&root.real_folder) {
                let graph = &mut self.builder.graph;
                let files = graph.closure(vec![root.folder().into()]);
                let folders = files
                    .iter()
                    .filter(|file| sniff::is_kustomization(file))
                    .map(|file| path::parent(file));
                reached.extend(
                    folders.filter_map(|folder| Some(graph.at(folder)?.real_folder.clone())),
                );
                leaves.extend(
                    self.leaf(&root)
                        .map(|leaf| (root.real_folder.clone(), leaf)),
                );
            }
        }
        leaves
    }

    fn has(&self, files: &BTreeSet<String>, least: Interest) -> bool {
        files.iter().any(|file| {
            self.builder
                .graph
                .library
                .interest(file)
                .is_ok_and(|interest| interest >= least)
        })
    }

    /// A chart in the repository may deploy CoreDNS under any name.
    fn has_charts(&self, files: &BTreeSet<String>) -> bool {
        let library = self.builder.graph.library;
        let names_charts = |file: &String| {
            library
                .text(file)
                .is_ok_and(|text| text.content().contains("helmCharts"))
        };
        files
            .iter()
            .any(|file| sniff::is_kustomization(file) && names_charts(file))
    }

    fn leaf(&mut self, root: &Arc<Kustomization>) -> Option<Leaf> {
        let files = self.builder.graph.closure(vec![root.folder().into()]);
        if root.node.is_ok() && !self.has(&files, Interest::Flux) && !self.has_charts(&files) {
            return None;
        }
        let mut build = self.builder.start();
        let result = root
            .node
            .clone()
            .and_then(|node| self.builder.add(&node, root.folder(), &mut build));
        let output = result.map(|()| self.output(build, root.folder()));
        let name = if root.folder() == "." {
            &root.file
        } else {
            root.folder()
        };
        Some(Leaf {
            name: name.into(),
            start: root.file.clone(),
            files,
            output,
        })
    }

    /// What `deployer` makes of `folder`.
    fn applied(&mut self, deployer: &Deployer, folder: &str) -> Option<Leaf> {
        let Deployer {
            start,
            beside,
            object,
            spec,
            has_all_variables,
        } = *deployer;
        let graph = &mut self.builder.graph;
        let parts = flux::parts(graph, folder);
        let own = graph.at(folder).and_then(|root| root.node.clone().ok());
        let spec = &own.map_or_else(|| spec.clone(), |own| transform::outer_images(spec, &own));
        let components = spec
            .items_at("components")
            .iter()
            .filter_map(|entry| Some(graph.join(folder, entry.as_str()?)));
        let mut files = graph.closure(parts.iter().cloned().chain(components).collect());
        if !self.has(&files, Interest::Carrier) {
            return None;
        }
        let builder = &mut self.builder;
        let owner = path::parent(start);
        let mut build = builder.start();
        let result = (parts
            .iter()
            .try_for_each(|part| builder.add(spec.get("path").unwrap_or(spec), part, &mut build)))
        .and_then(|()| builder.add_components(spec, folder, &mut build))
        .and_then(|()| builder.transform(spec, spec.get("targetNamespace"), folder, &mut build));
        build.record.read(spec, &tables::FLUX_KUSTOMIZATION);
        let mut output = result.map(|()| self.output(build, folder));
        let graph = &mut self.builder.graph;
        if let Some((post_build, output)) = spec.get("postBuild").zip(output.as_mut().ok()) {
            let mut variables = flux::Variables::new(graph, post_build, beside, owner);
            if !has_all_variables {
                variables.leave_open();
            }
            for object in output.objects.iter_mut() {
                if gaps::mentions_dns(object) {
                    output
                        .assumptions
                        .extend(variables.assumptions(object, graph.settings));
                }
                *object = variables.fill(object, graph.settings);
            }
            files.extend(variables.files);
        }
        // A patch, in any file on the way to it, may have changed the Flux Kustomization.
        let on_the_way = if sniff::is_kustomization(start) {
            graph.closure(vec![owner.into()])
        } else {
            [].into()
        };
        let library = graph.library;
        let may_change = |file: &String| {
            sniff::is_kustomization(file)
                || library
                    .text(file)
                    .is_ok_and(|text| text.content().contains("Kustomization"))
        };
        files.extend(
            on_the_way
                .into_iter()
                .filter(may_change)
                .chain([object.source.name().into()]),
        );
        Some(Leaf {
            name: format!("{owner}:{}", object.name()),
            start: start.into(),
            files,
            output,
        })
    }

    fn output(&self, mut build: Build, folder: &str) -> Output {
        let is_local = |node: &Node| {
            let mark = node
                .at("metadata.annotations")
                .and_then(|annotations| annotations.get("config.kubernetes.io/local-config"));
            mark.is_some_and(|mark| mark.as_str() != Some("false"))
        };
        build.resources.retain(|resource| !is_local(&resource.node));
        self.builder.note_twins(&mut build);
        let nodes = references::followed(&build.resources, &build.name_references)
            .into_iter()
            .zip(&build.resources);
        // The carriers take a ConfigMap without a kind for a patch, which may lack keys.
        let objects = nodes.map(|(node, resource)| {
            if resource.is_partial && node.kind() == "ConfigMap" {
                tree::without(&node, "kind")
            } else {
                node
            }
        });
        let generated = build.resources.iter().filter_map(|resource| {
            let (place, is_hashed) = resource.generated.clone()?;
            Some(Generated {
                name: resource.node.name().into(),
                place,
                is_hashed,
            })
        });
        let generated = generated.collect();
        let objects = objects.collect();
        Output {
            charts: build.charts.clone(),
            objects,
            generated,
            record: gaps::record(build, folder),
            assumptions: Vec::new(),
        }
    }
}
