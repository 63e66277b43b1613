//! What one evaluation of a root module applies.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use super::{resources, speaks_of_coredns};
use crate::document::{Node, Value};
use crate::error::Error;
use crate::hcl::{Declaration, Instance, Run};
use crate::record::{Feed, Gap, GapKind};
use crate::sniff::has_server_block;
use crate::text::Located;

/// The only key of a document that holds a local, a variable, a Nomad job or another resource.
pub(crate) const DEFINITIONS: &str = "(definitions)";

/// The documents of one instance of a module.
pub(crate) struct Applied {
    /// Such as `module.dns`. The root module's is empty.
    pub address: String,
    /// By the file that declares them.
    pub documents: BTreeMap<String, Vec<Node>>,
    /// The module's files, without those that hand settings for CoreDNS to a module that is not followed.
    pub evaluated: BTreeSet<String>,
    pub gaps: Vec<Gap>,
    /// The manifests that are wholly unknown, in blocks that speak of CoreDNS.
    pub unread: Vec<Gap>,
}

/// The instances of the modules in whose folders `matters` holds.
pub(crate) fn apply(run: &Run, matters: impl Fn(&str) -> bool) -> Result<Vec<Applied>, Error> {
    let instances = run.instances(matters);
    let mut all = Vec::new();
    for instance in &instances {
        let module = &instance.module;
        let hands_on = |file: &Located| {
            let calls = module
                .declarations
                .iter()
                .filter(|call| call.source.is_same(file) && is_remote(run, call));
            calls.map(Declaration::written).any(speaks_of_coredns)
        };
        let documents = of_blocks(run, instance)?;
        all.push(Applied {
            address: instance.address.clone(),
            unread: unknown_manifests(instance, &documents),
            documents,
            evaluated: module
                .files
                .iter()
                .filter(|file| !hands_on(file))
                .map(|file| file.name().into())
                .collect(),
            gaps: module
                .overrides
                .iter()
                .filter_map(|block| override_gap(run, block))
                .collect(),
        });
    }
    add_unused_corefiles(run, &instances, &mut all);
    share_clusters(&mut all);
    Ok(all)
}

fn unknown_manifests(instance: &Instance, documents: &BTreeMap<String, Vec<Node>>) -> Vec<Gap> {
    let speaking = instance
        .module
        .declarations
        .iter()
        .filter(|block| speaks_of_coredns(block.written()));
    let is_in_one = |manifest: &&Node| speaking.clone().any(|block| block.holds(manifest));
    let help = "check the plan: terraform show -json PLAN | coreplan check -";
    let unknown = documents
        .values()
        .flatten()
        .filter(|document| document.is_unknown())
        .filter(is_in_one);
    unknown
        .map(|manifest| {
            Gap::new(
                GapKind::Values,
                manifest,
                "the manifests of this resource",
                help,
            )
        })
        .collect()
}

fn is_remote(run: &Run, declaration: &Declaration) -> bool {
    declaration.head[0] == "module" && !run.follows(declaration)
}

fn read_kind(declaration: &Declaration) -> Option<&str> {
    match &declaration.head[..] {
        [block, kind, ..] if block == "resource" && resources::is_read(kind) => Some(kind),
        _ => None,
    }
}

/// The documents of the known resources, and the inputs of the modules that are not followed.
pub(super) fn of_blocks(
    run: &Run,
    instance: &Rc<Instance>,
) -> Result<BTreeMap<String, Vec<Node>>, Error> {
    let mut by_file: BTreeMap<String, Vec<Node>> = BTreeMap::new();
    for declaration in &instance.module.declarations {
        let kind = read_kind(declaration);
        if kind.is_none() && !is_remote(run, declaration) {
            continue;
        }
        for part in run.parts(instance, declaration) {
            let documents = match kind {
                Some(kind) => resources::documents(kind, &part.body)?,
                None => resources::cluster_of_module(&part.body)
                    .into_iter()
                    .chain([part.body])
                    .collect(),
            };
            // No table of keys has `count` or `for_each`, so `diff` calls a change to one unverified.
            let with_doubts = |document: Node| {
                let entries = document.entries().iter().chain(&part.doubts).cloned();
                if document.is_map() {
                    document.with_value(Value::Map(entries.collect()))
                } else {
                    document
                }
            };
            let of_file = by_file.entry(declaration.source.name().into()).or_default();
            of_file.extend(documents.into_iter().map(with_doubts));
        }
    }
    Ok(by_file)
}

/// The names and values of variables, of locals, and of the other blocks that may hold a Corefile.
pub(super) fn definitions(run: &Run, instance: &Rc<Instance>) -> Vec<(Node, Node)> {
    let mut found = run.definitions(instance, |file| speaks_of_coredns(file.content()));
    for declaration in &instance.module.declarations {
        let is_other = ["resource", "job"].contains(&declaration.head[0].as_str())
            && read_kind(declaration).is_none();
        if is_other && speaks_of_coredns(declaration.written()) {
            let bodies = run
                .parts(instance, declaration)
                .into_iter()
                .map(|part| part.body);
            found.extend(bodies.map(|body| (body.made_text(&declaration.head[0]), body)));
        }
    }
    found
}

pub(super) fn wrapped((name, value): (Node, Node)) -> Node {
    let named = value.with_value(Value::Map([(name, value.clone())].into()));
    value.made_map([(DEFINITIONS, Some(named))])
}

/// Adds each string that looks like a Corefile, and that is no part of a document or of a longer such string.
fn add_unused_corefiles(run: &Run, instances: &[Rc<Instance>], all: &mut [Applied]) {
    let mut candidates = Vec::new();
    for (at, instance) in instances.iter().enumerate() {
        for (name, value) in definitions(run, instance) {
            let corefiles = strings(&value)
                .into_iter()
                .filter(|node| has_server_block(node));
            candidates.extend(corefiles.map(|node| (at, name.clone(), node.clone())));
        }
    }
    if candidates.is_empty() {
        return;
    }
    let documents = all
        .iter()
        .flat_map(|applied| applied.documents.values().flatten());
    let mut used: HashSet<_> = documents.flat_map(strings).flat_map(line_places).collect();
    candidates.sort_by_key(|(_, _, node)| Reverse(node.as_str().map(str::len)));
    for (at, name, node) in candidates {
        let places = line_places(&node);
        if !places.iter().any(|place| used.contains(place)) {
            let of_file = all[at]
                .documents
                .entry(name.source.name().into())
                .or_default();
            of_file.push(wrapped((name, node)));
            used.extend(places);
        }
    }
}

/// The strings in or below `node` that may hold a block.
fn strings(node: &Node) -> Vec<&Node> {
    let mut found = Vec::new();
    node.walk("", &mut |_, inner| {
        if inner
            .as_str()
            .is_some_and(|text| text.contains(['{', '\n']))
            && !inner.is_unknown()
        {
            found.push(inner);
        }
        true
    });
    found
}

/// The file and the offset at which the last word of each line is written.
fn line_places(node: &Node) -> Vec<(String, usize)> {
    let Some(text) = node.located() else {
        return Vec::new();
    };
    let mut places = Vec::new();
    let mut start = 0;
    for line in text.content().split_inclusive('\n') {
        if let Some((last, _)) = line.trim_end().char_indices().next_back() {
            let place = text.place(start + last..start + last);
            places.push((place.file().to_string(), place.range.start));
        }
        start += line.len();
    }
    places
}

/// An add-on is often declared in another module than its cluster.
fn share_clusters(all: &mut [Applied]) {
    let is_cluster = |document: &&Node| document.kind() == resources::EKS_CLUSTER;
    let clusters_of = |applied: &Applied| {
        applied
            .documents
            .values()
            .flatten()
            .filter(is_cluster)
            .cloned()
            .collect::<Vec<_>>()
    };
    let clusters: Vec<Node> = all.iter().flat_map(clusters_of).collect();
    for applied in all
        .iter_mut()
        .filter(|applied| clusters_of(applied).is_empty())
    {
        if let Some(documents) = applied.documents.values_mut().next() {
            documents.extend(clusters.iter().cloned());
        }
    }
}

fn override_gap(run: &Run, block: &Declaration) -> Option<Gap> {
    let may_matter =
        read_kind(block).is_some() || run.follows(block) || speaks_of_coredns(block.written());
    let what = format!("what this override file changes in `{}`", block.name());
    let help = "check the plan: terraform show -json PLAN | coreplan check -";
    may_matter.then(|| {
        Gap::at(GapKind::Transformer, block.source.first_line(), what, help)
            .fed_by(Feed::lines(&block.source))
    })
}
