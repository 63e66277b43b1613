//! The `generators` and `transformers` of a kustomization. The built-in ones are followed, and programs are gaps.

use super::build::{Build, Builder};
use super::field_path::{self, Step};
use super::resource::{self, Resource};
use super::{graph, transform};
use crate::document::{Node, tree, yaml};
use crate::error::Error;
use crate::library::Library;
use crate::record::{Feed, GapKind};
use crate::settings::Settings;

const GENERATORS: [&str; 2] = ["ConfigMapGenerator", "SecretGenerator"];

/// The configurations in an entry, if each is for a built-in plugin. `file` is the path that the entry names.
pub(super) fn built_in(
    library: &Library,
    settings: &Settings,
    entry: &Node,
    file: &str,
) -> Option<Vec<Node>> {
    let documents = if graph::is_inline(entry) {
        yaml::parse_template(&entry.located()?, settings).ok()?
    } else {
        library.objects(file, settings).ok()?.to_vec()
    };
    documents
        .iter()
        .all(|document| document.str_at("apiVersion") == Some("builtin"))
        .then_some(documents)
}

impl Builder<'_> {
    fn built_in(&self, entry: &Node, folder: &str) -> Option<Vec<Node>> {
        built_in(
            self.graph.library,
            self.graph.settings,
            entry,
            &self.graph.join(folder, entry.as_str()?),
        )
    }

    pub(super) fn run_generators(&self, kustomization: &Node, folder: &str, build: &mut Build) {
        for (field, kind) in [
            ("configMapGenerator", "ConfigMap"),
            ("secretGenerator", "Secret"),
        ] {
            for generator in kustomization.items_at(field) {
                self.generate(
                    kind,
                    kustomization.get("generatorOptions"),
                    generator,
                    folder,
                    build,
                );
            }
        }
        for entry in kustomization.items_at("generators") {
            let are_known =
                |all: &Vec<Node>| all.iter().all(|plugin| GENERATORS.contains(&plugin.kind()));
            let Some(plugins) = self.built_in(entry, folder).filter(are_known) else {
                build.is_open = true;
                build.record.add(self.program(
                    GapKind::Missing,
                    entry,
                    folder,
                    "what this generator makes",
                ));
                continue;
            };
            for plugin in &plugins {
                // The name and the namespace stand in `metadata`, and the rest is as in a kustomization.
                let generator = tree::united(plugin.get("metadata"), plugin);
                self.generate(
                    plugin.kind().trim_end_matches("Generator"),
                    None,
                    &generator,
                    folder,
                    build,
                );
            }
        }
    }

    pub(super) fn run_transformers(
        &self,
        kustomization: &Node,
        folder: &str,
        build: &mut Build,
    ) -> Result<(), Error> {
        for entry in kustomization.items_at("transformers") {
            let plugins = self.built_in(entry, folder);
            let mut is_followed = plugins.is_some();
            for plugin in plugins.iter().flatten() {
                is_followed &= self.run_transformer(plugin, folder, build)?;
            }
            if !is_followed {
                build.record.add(self.program(
                    GapKind::Transformer,
                    entry,
                    folder,
                    "what this transformer does",
                ));
            }
        }
        self.note_variables(kustomization, folder, build);
        Ok(())
    }

    /// Returns whether the transformer is one that is followed.
    fn run_transformer(
        &self,
        plugin: &Node,
        folder: &str,
        build: &mut Build,
    ) -> Result<bool, Error> {
        let resources = &mut build.resources;
        match plugin.kind() {
            "PatchTransformer" => self.patch(plugin, folder, build)?,
            "PatchJson6902Transformer" => {
                let inline = plugin
                    .get("jsonOp")
                    .map(|operations| tree::with(plugin, "patch", operations.clone()));
                self.patch(inline.as_ref().unwrap_or(plugin), folder, build)?;
            }
            "PatchStrategicMergeTransformer" => {
                for entry in plugin.items_at("paths").iter().chain(plugin.get("patches")) {
                    self.patch(entry, folder, build)?;
                }
            }
            "ReplacementTransformer" => self.replace(plugin, folder, build)?,
            "ImageTagTransformer" => transform::images(resources, plugin.get("imageTag")),
            "ReplicaCountTransformer" => {
                let name = plugin.str_at("replica.name");
                let is_named = |resource: &&mut Resource| {
                    resource.identities().any(|(_, own)| Some(own) == name)
                };
                for resource in resources.iter_mut().filter(is_named) {
                    change_fields(resource, plugin, &|_| plugin.at("replica.count").cloned());
                }
            }
            "LabelTransformer" | "AnnotationsTransformer" => {
                let pairs = plugin.get("labels").or(plugin.get("annotations"));
                for resource in resources {
                    change_fields(resource, plugin, &|old| Some(tree::united(old, pairs?)));
                }
            }
            "NamespaceTransformer" => {
                let keeps = |resource: &&mut Resource| {
                    plugin.str_at("unsetOnly") == Some("true")
                        && resource.node.namespace().is_some()
                };
                for resource in resources.iter_mut().filter(|resource| !keeps(resource)) {
                    transform::namespace(resource, plugin.at("metadata.namespace"));
                }
            }
            "PrefixTransformer" | "SuffixTransformer" | "PrefixSuffixTransformer" => {
                let [prefix, suffix] =
                    ["prefix", "suffix"].map(|field| plugin.str_at(field).unwrap_or_default());
                for resource in resources {
                    change_fields(resource, plugin, &|old| {
                        Some(tree::word(
                            old?,
                            &format!("{prefix}{}{suffix}", old?.as_str()?),
                        ))
                    });
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Kustomize fills the old `vars` last, over the whole build. One matters where CoreDNS's objects use it.
    fn note_variables(&self, kustomization: &Node, folder: &str, build: &mut Build) {
        for entry in kustomization.items_at("vars") {
            let written = format!("$({})", entry.str_at("name").unwrap_or_default());
            let uses_it = |resource: &Resource| {
                self.matters(&resource.node)
                    && resource.node.to_json().to_string().contains(&written)
            };
            if build.resources.iter().any(uses_it) {
                let is_source = entry.get("objref").map(resource::selector);
                let sources = build.resources.iter().filter(|resource| {
                    is_source
                        .as_ref()
                        .is_some_and(|is_source| is_source(resource))
                });
                let gap = self.program(
                    GapKind::Transformer,
                    entry,
                    folder,
                    "the value of this variable",
                );
                let gap = gap.fed_by(sources.map(|resource| Feed::node(&resource.node)));
                build.record.add(gap);
            }
        }
    }
}

/// Changes the fields that the plugin's `fieldSpecs` name for this kind of resource.
fn change_fields(
    resource: &mut Resource,
    plugin: &Node,
    change: &dyn Fn(Option<&Node>) -> Option<Node>,
) {
    for spec in plugin.items_at("fieldSpecs") {
        let path = Step::parse_field_spec(spec.str_at("path").unwrap_or_default());
        let may_create = spec.str_at("create") == Some("true");
        if !path.is_empty()
            && resource::selector(spec)(resource)
            && let Some(node) = field_path::change(&resource.node, &path, may_create, change)
        {
            resource.turn_into(node);
        }
    }
}
