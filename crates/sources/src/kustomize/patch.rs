//! One entry of `patches`, `patchesStrategicMerge` or `patchesJson6902`.

use super::build::{Build, Builder};
use super::resource::{self, Resource};
use super::{gaps, graph, json_patch, merge};
use crate::document::{Node, Value, tree, yaml};
use crate::error::Error;
use crate::record::{Feed, Gap, GapKind};
use crate::sniff;

impl Builder<'_> {
    pub(super) fn patch(&self, entry: &Node, folder: &str, build: &mut Build) -> Result<(), Error> {
        let target = entry.get("target").map(resource::selector);
        let is_aimless = target
            .as_ref()
            .is_some_and(|target| !build.resources.iter().any(target));
        if is_aimless && build.is_open && entry.get("target").is_some_and(gaps::mentions_dns) {
            // The patch is for an object of CoreDNS that was not read, so its effect is not known.
            build.needs_missing = true;
            let feeds = self.documents(entry, folder, build)?;
            let gap = Gap::new(
                GapKind::Candidate,
                entry,
                "this patch, whose target is not in the input",
                "",
            );
            build.record.add(gap.fed_by(feeds.iter().map(Feed::node)));
        }
        let documents = if is_aimless && !build.is_open {
            Vec::new()
        } else {
            self.documents(entry, folder, build)?
        };
        for patch in &documents {
            let is_meant = |resource: &Resource| match &target {
                Some(target) => target(resource),
                None => resource.is_named_by(patch),
            };
            let meant: Vec<bool> = build.resources.iter().map(is_meant).collect();
            let count = meant.iter().filter(|is_meant| **is_meant).count();
            // A JSON patch is a list of changes.
            self.count_changes(entry, count * patch.items().len().max(1))?;
            for (mut resource, is_meant) in
                std::mem::take(&mut build.resources).into_iter().zip(meant)
            {
                let stays = !is_meant || self.apply(entry, patch, &mut resource, build);
                build.resources.extend(stays.then_some(resource));
            }
            if count == 0 && self.matters(patch) && !patch.kind().is_empty() {
                let what = format!(
                    "the {} `{}` in the namespace of this patch is not in the build",
                    patch.kind(),
                    patch.name()
                );
                build.refusal(patch.at("metadata.name").unwrap_or(patch), &what);
                build.needs_missing |= build.is_open;
                if build.is_open && patch.get("$patch").is_none() {
                    build.resources.push(Resource {
                        is_partial: true,
                        ..Resource::new(patch.clone())
                    });
                }
            }
        }
        Ok(())
    }

    /// A patch that cannot be read stops the build only if it seems to hold a Corefile.
    fn documents(&self, entry: &Node, folder: &str, build: &mut Build) -> Result<Vec<Node>, Error> {
        let library = self.graph.library;
        let settings = self.graph.settings;
        let inline = entry
            .get("patch")
            .or(Some(entry).filter(|entry| graph::is_inline(entry)));
        let (text, documents) = match (inline, entry.str_at("path").or(entry.as_str())) {
            (Some(inline), _) => match inline.located() {
                Some(text) => (Some(text.clone()), yaml::parse_template(&text, settings)),
                None => (None, Ok(vec![inline.clone()])),
            },
            (None, Some(written)) => {
                let file = self.graph.join(folder, written);
                (
                    library.text(&file).ok(),
                    library
                        .objects(&file, settings)
                        .map(|objects| objects.to_vec()),
                )
            }
            (None, None) => (None, Ok(vec![entry.clone()])),
        };
        documents.or_else(|error| {
            if text.is_some_and(|text| sniff::seems_to_hold_corefile(text.content())) {
                return Err(error);
            }
            build.gap(
                GapKind::Refused,
                entry,
                &format!("this patch: {}", error.message()),
            );
            Ok(Vec::new())
        })
    }

    /// Returns false if the patch deletes the object.
    fn apply(
        &self,
        entry: &Node,
        patch: &Node,
        resource: &mut Resource,
        build: &mut Build,
    ) -> bool {
        if let Value::List(operations) = &patch.value {
            for operation in operations.iter() {
                match json_patch::apply(&resource.node, operation) {
                    Some(node) => resource.turn_into(node),
                    None if self.matters(&resource.node) => {
                        let kind = resource.node.kind();
                        let name = resource.node.name();
                        build.gap(
                            GapKind::Refused,
                            operation,
                            &format!("this operation, which does not apply to the {kind} `{name}`"),
                        );
                    }
                    None => {}
                }
            }
            return true;
        }
        let Some(mut node) = merge::apply(&resource.node, patch) else {
            return false;
        };
        let is_allowed = |option| entry.str_at(option) == Some("true");
        let kept = [
            ("apiVersion", true),
            ("kind", !is_allowed("options.allowKindChange")),
            ("metadata.name", !is_allowed("options.allowNameChange")),
        ];
        for (path, old) in kept
            .iter()
            .filter(|field| field.1)
            .filter_map(|(path, _)| Some((path, resource.node.at(path)?)))
        {
            node = tree::put(&node, path, old.clone());
        }
        resource.turn_into(match resource.node.at("metadata.namespace") {
            Some(old) => tree::put(&node, "metadata.namespace", old.clone()),
            None => tree::changed(&node, "metadata", &|metadata| {
                tree::without(metadata, "namespace")
            }),
        });
        true
    }
}
