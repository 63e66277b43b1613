//! Corefiles and manifests inside other tools' files: Talos, Cluster API, Butane, Ansible, Nomad, other charts.

use std::collections::HashSet;

use coreplan_coredns::plugins;
use coreplan_syntax::{Shape, Tree};

use super::config_map::{self, has_server_block};
use super::{COREFILE, Draft, Scope, compose, eks, helm, node_cache};
use crate::configuration::Carrier;
use crate::container::{Content, Mount};
use crate::document::Node;
use crate::error::Error;
use crate::terraform::{DEFINITIONS, HELM_RELEASE};

pub(super) fn find(scope: &Scope) -> Result<Vec<Draft>, Error> {
    let mut drafts = Vec::new();
    let mut loose = Vec::new();
    let mut taken = HashSet::new();
    for object in scope.objects.iter() {
        let is_read = || {
            let is_definitions = object.get(DEFINITIONS).is_some();
            let is_foreign = ["", HELM_RELEASE, "HelmRelease"].contains(&object.kind())
                && object.get("data").is_none();
            !is_definitions
                && (!is_foreign
                    || compose::is_file(object)
                    || eks::is_in(object)
                    || helm::is_values(object))
        };
        let mut manifests = Vec::new();
        let mut corefiles = Vec::new();
        object.walk("", &mut |key, node| {
            let text = node.as_str().unwrap_or_default();
            if text.contains("kind: ConfigMap")
                && (text.contains("Corefile") || text.contains(config_map::CUSTOM))
            {
                manifests.extend(node.documents().into_iter().flatten());
            } else if key == "definition" && !node.kind().is_empty() && node.is_map() {
                manifests.push(node.clone());
                return false;
            } else if text.contains('{')
                && key != "configBlock"
                && has_server_block(node)
                && !is_caddyfile(text)
            {
                corefiles.push(node);
            }
            key != "annotations"
        });
        if !manifests.is_empty() && object.get(DEFINITIONS).is_none() {
            let inner = Scope {
                objects: manifests.iter().flat_map(Node::objects).collect(),
                ..*scope
            };
            drafts.extend(config_map::find(&inner)?);
        }
        if !corefiles.is_empty() && is_read() {
            taken.extend(
                corefiles
                    .iter()
                    .filter_map(|node| Some(node.located()?.first_line().to_string())),
            );
        } else {
            loose.extend(corefiles.into_iter().map(|node| (object, node)));
        }
    }
    for (object, text) in loose
        .into_iter()
        .filter_map(|(object, node)| Some((object, node.located()?)))
    {
        if taken.insert(text.first_line().to_string()) {
            let mut draft = scope.draft(Carrier::Embedded, text.first_line());
            if node_cache::is_its_map(object, text.content()) {
                node_cache::apply(&mut draft, node_cache::Facts::default());
            }
            draft
                .assumptions
                .push(format!("the text at {} is a whole Corefile", draft.home));
            draft
                .container
                .mounts
                .push(Mount::exact(COREFILE, Content::File(text)));
            drafts.push(draft);
        }
    }
    Ok(drafts)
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
