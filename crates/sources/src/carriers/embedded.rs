//! Corefiles and manifests inside any other object or string: Talos, kOps, Crossplane, Nomad, NixOS, other charts.

use std::collections::HashSet;
use std::sync::Arc;

use coreplan_coredns::plugins;
use coreplan_syntax::{Shape, Tree};

use super::{COREFILE, Draft, Scope, compose, config_map, eks, helm, node_cache};
use crate::configuration::Carrier;
use crate::container::{Content, Mount};
use crate::docker::dockerfile;
use crate::document::Node;
use crate::error::Error;
use crate::image::Build;
use crate::nix;
use crate::record::{Gap, GapKind};
use crate::sniff::has_server_block;
use crate::terraform::DEFINITIONS;
use crate::text::{Builder, Located, Verbatim};

/// Strings of YAML inside strings of YAML are opened to this depth.
const MAX_DEPTH: usize = 3;
/// The kinds whose Corefiles are read by a carrier of their own.
const READ_KINDS: [&str; 4] = ["ConfigMap", "CoreDNS", "Secret", dockerfile::KIND];
/// The kinds whose patches are applied by a Kustomize build.
const BUILT_KINDS: [&str; 2] = ["Kustomization", "Component"];
/// The kinds that are taken for manifests where they stand inside another object.
const MANIFEST_KINDS: [&str; 6] = [
    "ConfigMap",
    "Deployment",
    "DaemonSet",
    "StatefulSet",
    "Pod",
    "Service",
];

pub(super) fn find(scope: &Scope) -> Result<Vec<Draft>, Error> {
    let mut drafts = Vec::new();
    let mut loose = Vec::new();
    let mut taken = HashSet::new();
    for object in scope
        .objects
        .iter()
        .filter(|object| !BUILT_KINDS.contains(&object.kind()))
    {
        let mut inside = Inside::default();
        inside.search(object, 0);
        if !inside.manifests.is_empty() && object.get(DEFINITIONS).is_none() {
            let inner = Scope {
                objects: inside.manifests.iter().flat_map(Node::objects).collect(),
                ..*scope
            };
            drafts.extend(config_map::find(&inner)?);
        }
        if !inside.corefiles.is_empty() && is_read(object) {
            taken.extend(
                inside
                    .corefiles
                    .iter()
                    .map(|text| text.first_line().to_string()),
            );
        } else {
            loose.extend(inside.corefiles.into_iter().map(|text| (object, text)));
        }
    }
    for (object, text) in loose {
        if taken.insert(text.first_line().to_string()) {
            drafts.push(draft(scope, object, text));
        }
    }
    Ok(drafts)
}

/// Whether another carrier reads the Corefiles in `object`.
fn is_read(object: &Node) -> bool {
    // Kubernetes' own group has no other kind with a Corefile, so this one is misspelt, and discovery says so.
    if object.str_at("apiVersion") == Some("v1") && object.at("data.Corefile").is_some() {
        return true;
    }
    let is_patch = object.kind().is_empty() && object.get("data").is_some();
    object.get(DEFINITIONS).is_none()
        && (READ_KINDS.contains(&object.kind())
            || is_patch
            || compose::is_file(object)
            || eks::is_in(object)
            || helm::is_values(object))
}

fn draft(scope: &Scope, object: &Node, text: Located) -> Draft {
    let mut draft = scope.draft(Carrier::Embedded, text.first_line());
    let image = only_image(object);
    let is_node_cache = image
        .as_ref()
        .is_some_and(|image| Build::of(image.content()) == Build::NodeCache);
    if is_node_cache || node_cache::is_its_map(object, text.content()) {
        let image = image
            .as_ref()
            .filter(|_| is_node_cache)
            .map(Located::content);
        node_cache::apply(
            &mut draft,
            node_cache::Facts {
                image,
                ..Default::default()
            },
        );
    } else {
        draft.stated_release = image;
    }
    if let Some(options) = object.get("options").filter(|_| object.kind() == nix::KIND) {
        draft.record.add(Gap::new(
            GapKind::Field,
            options,
            "the other options of the service",
            "coreplan does not evaluate Nix",
        ));
    }
    draft
        .assumptions
        .push(format!("the text at {} is a whole Corefile", draft.home));
    draft
        .container
        .mounts
        .push(Mount::exact(COREFILE, Content::File(text)));
    draft
}

/// The image of CoreDNS or of the node cache that `object` names, if it names just one.
fn only_image(object: &Node) -> Option<Located> {
    let mut images = Vec::new();
    object.walk("", &mut |key, node| {
        if key.to_lowercase().ends_with("image") {
            images.extend(
                reference(node).filter(|image| Build::of(image.content()) != Build::Custom),
            );
        }
        true
    });
    let [only] = <[Located; 1]>::try_from(images).ok()?;
    Some(only)
}

/// An image as one string, or as the `repository` and `tag` of a chart's values.
fn reference(image: &Node) -> Option<Located> {
    if !image.is_map() {
        return image.located();
    }
    let tag = image.get("tag")?.located()?;
    let mut reference = Builder::default();
    reference.glue(&format!("{}:", image.str_at("repository")?));
    reference.copy(&tag, 0..tag.content().len());
    Some(reference.finish(Arc::new(Verbatim)))
}

/// What stands inside one object.
#[derive(Default)]
struct Inside {
    manifests: Vec<Node>,
    corefiles: Vec<Located>,
}

impl Inside {
    fn search(&mut self, document: &Node, depth: usize) {
        document.walk("", &mut |key, node| {
            let text = node.as_str().unwrap_or_default();
            let has_content = node.get("data").or(node.get("spec")).is_some();
            if text.contains("kind: ConfigMap")
                && (text.contains("Corefile") || text.contains(config_map::CUSTOM))
            {
                self.manifests
                    .extend(node.documents().into_iter().flatten());
            } else if !key.is_empty() && has_content && MANIFEST_KINDS.contains(&node.kind()) {
                self.manifests.push(node.clone());
                return false;
            } else if text.contains('{')
                && key != "configBlock"
                && has_server_block(node)
                && !is_caddyfile(text)
            {
                self.corefiles.extend(node.located());
            } else if depth < MAX_DEPTH
                && (text.contains("orefile:") || text.contains("orefile\":"))
            {
                for inner in node
                    .documents()
                    .iter()
                    .flatten()
                    .filter(|inner| inner.as_str().is_none())
                {
                    self.search(inner, depth + 1);
                }
            }
            // An annotation holds a copy of what was applied before, and a post-renderer is followed with its chart.
            !["annotations", "postRenderers"].contains(&key)
        });
    }
}

/// Caddy has the same syntax and some of the same names, so the other directives decide.
fn is_caddyfile(text: &str) -> bool {
    if coreplan_syntax::excess(text).is_some() {
        return false;
    }
    let tree = Tree::parse(&text.into(), Shape::Blocks);
    let names = tree
        .nodes
        .iter()
        .flat_map(|block| block.children())
        .map(|directive| directive.name());
    let (ours, others): (Vec<&str>, Vec<&str>) =
        names.partition(|name| plugins::find(name).is_some());
    let is_shared =
        |name: &&str| ["log", "root", "tls", "bind", "header", "rewrite", "import"].contains(name);
    let is_caddys =
        |name: &&str| ["reverse_proxy", "file_server", "respond", "redir", "encode"].contains(name);
    others.iter().any(is_caddys) || ours.iter().all(is_shared) && others.len() > ours.len()
}
