//! The objects of one kustomization, in Kustomize's order of work.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::charts::Installer;
use super::graph::{self, Graph, Kustomization};
use super::resource::{self, Resource};
use super::{gaps, transform};
use crate::charts::Installed;
use crate::document::Node;
use crate::error::Error;
use crate::record::{Gap, GapKind, Record, tables};
use crate::sniff::{self, Interest};

/// Bases and components that are named twice at each level multiply a small tree.
const MAX_NESTING: usize = 50;
const MAX_OBJECTS: usize = 50_000;
const MAX_KUSTOMIZATIONS: usize = 10_000;
/// Each patch and each replacement may change every object.
const MAX_CHANGES: usize = 200_000;

#[derive(Clone, Default)]
pub(super) struct Build {
    pub resources: Vec<Resource>,
    /// What was not followed.
    pub record: Record,
    /// Whether something that concerns CoreDNS refers to an object which is missing.
    pub needs_missing: bool,
    /// Whether objects may be missing.
    pub is_open: bool,
    /// The files that were not parsed, since nothing in them bears on CoreDNS.
    pub passed_over: Vec<Arc<str>>,
    /// The entries of `nameReference` in the files of `configurations`.
    pub name_references: Vec<Node>,
    /// The charts whose objects are among the resources.
    pub charts: Vec<Arc<Installed>>,
}

impl Build {
    /// Records what was not followed. Its help is filled in once the leaf of the build is known.
    pub fn gap(&mut self, kind: GapKind, at: &Node, what: &str) {
        self.record.add(Gap::new(kind, at, what, ""));
    }

    /// Something that stops Kustomize, unless what it lacks comes from a part that was not followed.
    pub fn refusal(&mut self, at: &Node, why: &str) {
        if self.is_open {
            self.needs_missing |= gaps::mentions_dns(at);
        } else {
            self.gap(
                GapKind::Refused,
                at,
                &format!("all of this build: {why}, which Kustomize refuses"),
            );
        }
    }

    /// Objects that cannot be read, though Kustomize may have them where it runs.
    fn lack(&mut self, at: &Node, why: &str) {
        self.is_open = true;
        self.gap(
            GapKind::Missing,
            at,
            &format!("the objects of this entry: {why}"),
        );
    }

    fn add(&mut self, other: &Self) {
        self.resources.extend(other.resources.iter().cloned());
        self.record.extend(&other.record);
        self.needs_missing |= other.needs_missing;
        self.name_references
            .extend(other.name_references.iter().cloned());
        self.charts.extend(other.charts.iter().cloned());
        self.is_open |= other.is_open;
        self.passed_over.extend(other.passed_over.iter().cloned());
    }
}

pub(super) struct Builder<'a> {
    pub graph: Graph<'a>,
    pub installer: Option<Installer<'a>>,
    /// By real folder, so that a shared base is built once.
    built: HashMap<String, Arc<Build>>,
    /// Those that are being built, the leaf first.
    open: Vec<Arc<Kustomization>>,
    entered: usize,
    changes: Cell<usize>,
}

fn too_much(at: &Node, what: String) -> Error {
    Error::at(&at.place(), format!("this build has more than {what}")).limit()
}

impl<'a> Builder<'a> {
    pub fn new(graph: Graph<'a>) -> Self {
        Self {
            graph,
            installer: None,
            built: HashMap::new(),
            open: Vec::new(),
            entered: 0,
            changes: Cell::new(0),
        }
    }

    /// Starts a build with limits of its own.
    pub fn start(&mut self) -> Build {
        (self.open, self.entered) = (Vec::new(), 0);
        self.changes.set(0);
        Build::default()
    }

    /// Counts changes that the patch or replacement `entry` makes.
    pub fn count_changes(&self, entry: &Node, count: usize) -> Result<(), Error> {
        self.changes.set(self.changes.get() + count);
        if self.changes.get() > MAX_CHANGES {
            return Err(too_much(
                entry,
                format!("{MAX_CHANGES} changes by patches and replacements"),
            ));
        }
        Ok(())
    }

    /// Adds the objects of a file or a folder, which `entry` names.
    pub fn add(&mut self, entry: &Node, path: &str, build: &mut Build) -> Result<(), Error> {
        let library = self.graph.library;
        match (self.graph.at(path), library.interest(path)) {
            (Some(base), _) => {
                if !self.built.contains_key(&base.real_folder) {
                    let mut own = Build::default();
                    self.enter(entry, &base, &mut own)?;
                    self.built.insert(base.real_folder.clone(), own.into());
                }
                build.add(&self.built[&base.real_folder]);
            }
            (None, Err(error)) => {
                build.is_open = true;
                // Kustomize stops here, whatever the file would hold, unless a script writes it first.
                build.gap(
                    GapKind::Refused,
                    entry,
                    &format!("all of this build: {}", error.message()),
                );
            }
            _ if library.is_folder(path) == Ok(true) => {
                build.lack(entry, &format!("{path} has no kustomization"))
            }
            (None, Ok(Interest::None)) => build.passed_over.push(path.into()),
            _ => match library.objects(path, self.graph.settings) {
                Ok(objects) => build
                    .resources
                    .extend(objects.iter().cloned().map(Resource::new)),
                Err(error) if sniff::seems_to_hold_corefile(library.text(path)?.content()) => {
                    return Err(error);
                }
                Err(error) => build.lack(entry, error.message()),
            },
        }
        if build.resources.len()
            + build.passed_over.len()
            + build.record.gaps.len()
            + build.charts.len()
            + build.name_references.len()
            > MAX_OBJECTS
        {
            return Err(too_much(entry, format!("{MAX_OBJECTS} objects")));
        }
        Ok(())
    }

    /// Lays the components that `node` names over `build`.
    pub fn add_components(
        &mut self,
        node: &Node,
        folder: &str,
        build: &mut Build,
    ) -> Result<(), Error> {
        for entry in node.items_at("components") {
            let Some(written) = entry.as_str() else {
                continue;
            };
            if graph::is_remote(written) {
                build.is_open = true;
                build.gap(
                    GapKind::Transformer,
                    entry,
                    "what this remote component does",
                );
                continue;
            }
            let path = self.graph.join(folder, written);
            match self.graph.at(&path) {
                Some(component) => self.enter(entry, &component, build)?,
                None => build.lack(entry, &format!("no kustomization can be read in {path}")),
            }
        }
        Ok(())
    }

    fn local<'n>(
        &self,
        entries: impl IntoIterator<Item = &'n Node>,
        folder: &str,
        build: &mut Build,
    ) -> Vec<(&'n Node, String)> {
        let written = entries
            .into_iter()
            .filter_map(|entry| Some((entry, entry.as_str()?)));
        let (remote, local): (Vec<_>, Vec<_>) =
            written.partition(|(_, written)| graph::is_remote(written));
        for (entry, _) in remote.iter() {
            build.lack(
                entry,
                "they are remote, and coreplan never uses the network",
            );
        }
        local
            .into_iter()
            .map(|(entry, written)| (entry, self.graph.join(folder, written)))
            .collect()
    }

    fn enter(
        &mut self,
        entry: &Node,
        kustomization: &Arc<Kustomization>,
        build: &mut Build,
    ) -> Result<(), Error> {
        if let Some(first) = self
            .open
            .iter()
            .position(|open| open.real_folder == kustomization.real_folder)
        {
            let circle: Vec<&str> = self.open[first..]
                .iter()
                .chain([kustomization])
                .map(|open| open.folder())
                .collect();
            let error = Error::at(
                &entry.place(),
                format!("kustomizations form a cycle: {}", circle.join(" → ")),
            );
            return Err(error.with_help("remove one of these entries"));
        }
        self.entered += 1;
        if self.open.len() >= MAX_NESTING || self.entered > MAX_KUSTOMIZATIONS {
            return Err(too_much(
                entry,
                format!("{MAX_NESTING} levels or {MAX_KUSTOMIZATIONS} kustomizations"),
            ));
        }
        let node = &kustomization.node.clone()?;
        let folder = kustomization.folder();
        self.open.push(kustomization.clone());
        for (entry, path) in self.local(graph::resources(node), folder, build) {
            self.add(entry, &path, build)?;
        }
        build.record.read(node, &tables::KUSTOMIZATION);
        for (_, file) in self.local(node.items_at("configurations"), folder, build) {
            let documents = self.graph.library.objects(&file, self.graph.settings);
            for document in documents.iter().flat_map(|documents| documents.iter()) {
                build
                    .name_references
                    .extend(document.items_at("nameReference").iter().cloned());
            }
        }
        self.add_charts(node, folder, build)?;
        self.run_generators(node, folder, build);
        self.add_components(node, folder, build)?;
        self.transform(node, node.get("namespace"), folder, build)?;
        self.replace(node, folder, build)?;
        self.run_transformers(node, folder, build)?;
        self.open.pop();
        Ok(())
    }

    /// Applies the fields of a kustomization, or those of the same names in a Flux Kustomization.
    pub fn transform(
        &self,
        node: &Node,
        namespace: Option<&Node>,
        folder: &str,
        build: &mut Build,
    ) -> Result<(), Error> {
        for entry in node
            .items_at("patchesStrategicMerge")
            .iter()
            .chain(node.items_at("patches"))
        {
            self.patch(entry, folder, build)?;
        }
        for resource in &mut build.resources {
            transform::namespace(resource, namespace);
            transform::affixes(resource, node);
            transform::labels(resource, node);
        }
        for entry in node.items_at("patchesJson6902") {
            self.patch(entry, folder, build)?;
        }
        transform::replicas(&mut build.resources, node);
        transform::images(&mut build.resources, node.items_at("images"));
        Ok(())
    }

    /// Whether the file that `node` stands in speaks of CoreDNS.
    pub fn matters(&self, node: &Node) -> bool {
        self.graph.library.interest(node.source.name()) == Ok(Interest::Carrier)
    }

    /// Two objects of one name come from two clusters' worth of manifests, or from a base that is named twice.
    pub fn note_twins(&self, build: &mut Build) {
        let mut seen = HashSet::new();
        let nodes = build
            .resources
            .iter()
            .map(|resource| &resource.node)
            .filter(|object| !object.name().is_empty() && self.matters(object));
        let twin = { nodes }
            .find(|object| {
                !seen.insert((object.kind(), resource::namespace_of(object), object.name()))
            })
            .cloned();
        if let Some(twin) = twin {
            let why = format!(
                "all of this build: it has the {} `{}` twice, which Kustomize refuses",
                twin.kind(),
                twin.name()
            );
            build.gap(
                GapKind::Refused,
                twin.at("metadata.name").unwrap_or(&twin),
                &why,
            );
        }
    }
}
