//! Flux Kustomizations: the folder that each one builds, and the variables that it fills in afterwards.

use std::collections::HashMap;
use std::ops::Range;

use coreplan_syntax::path;

use super::argo;
use super::graph::Graph;
use crate::document::{Node, Value, tree};
use crate::settings::Settings;
use crate::sniff::{self, FLUX_GROUP, Interest};

/// The fields that make its result differ from that of `kustomize build`.
const CHANGES: &[&str] = &[
    "postBuild",
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "images",
    "components",
    "targetNamespace",
    "namePrefix",
    "nameSuffix",
    "replicas",
    "commonLabels",
];

/// The `spec` of a Flux Kustomization, or those that stand for the sources of an Argo CD Application.
pub(super) fn specs(object: &Node) -> Vec<Node> {
    let is_flux = object.kind() == "Kustomization"
        && object
            .str_at("apiVersion")
            .is_some_and(|api| api.starts_with(FLUX_GROUP));
    if is_flux {
        Vec::from_iter(object.get("spec").cloned())
    } else {
        argo::specs(object)
    }
}

pub(super) fn changes_objects(spec: &Node) -> bool {
    CHANGES.iter().any(|field| spec.get(field).is_some())
}

/// Its `path` starts at the top of a repository: the highest folder above its file that has it.
pub(super) fn folder(graph: &Graph, spec: &Node) -> Option<String> {
    let written = path::clean(
        spec.str_at("path")
            .unwrap_or_default()
            .trim_start_matches('/'),
    );
    // The top exists even if the source is another repository, so it counts only for the one that Flux was set up from.
    if written == "." && spec.str_at("sourceRef.name") != Some("flux-system") {
        return None;
    }
    let above: Vec<String> = graph
        .library
        .files
        .ancestors(path::parent(spec.source.name()))
        .collect();
    above
        .iter()
        .rev()
        .map(|top| graph.join(top, &written))
        .find(|folder| graph.library.is_folder(folder) == Ok(true))
}

/// What Flux applies from a folder: its kustomization, or else all the manifests and kustomizations below it.
pub(super) fn parts(graph: &mut Graph, folder: &str) -> Vec<String> {
    if graph.at(folder).is_some() {
        return vec![folder.into()];
    }
    let mut parts = Vec::new();
    for file in graph
        .library
        .search(folder)
        .iter()
        .filter(|file| file.ends_with(".yaml") || file.ends_with(".yml"))
    {
        let between =
            path::ancestors(path::parent(file)).take_while(|ancestor| *ancestor != folder);
        parts.push(
            between
                .filter(|ancestor| graph.at(ancestor).is_some())
                .last()
                .unwrap_or(file)
                .to_string(),
        );
    }
    parts.dedup();
    parts
}

/// The values that `postBuild` is known to have.
#[derive(Default)]
pub(super) struct Variables {
    values: HashMap<String, String>,
    /// Whether there are no others, so that a default applies.
    are_all: bool,
    /// The files of the ConfigMaps that give them.
    pub files: Vec<String>,
}

impl Variables {
    /// A ConfigMap is looked for in `beside`, and then in the repository, where one below the folder `owner` wins.
    pub fn new(graph: &Graph, post_build: &Node, beside: &[Node], owner: &str) -> Self {
        let mut variables = Self {
            are_all: true,
            ..Self::default()
        };
        let library = graph.library;
        let settings = graph.settings;
        let mut sources = Vec::new();
        for reference in post_build.items_at("substituteFrom") {
            let name = reference
                .str_at("name")
                .filter(|_| reference.kind() == "ConfigMap");
            let is_it =
                |object: &&Node| object.kind() == "ConfigMap" && Some(object.name()) == name;
            let may_have = |file: &String| {
                library
                    .interest(file)
                    .is_ok_and(|interest| interest > Interest::None)
                    && library
                        .text(file)
                        .is_ok_and(|text| name.is_some_and(|name| text.content().contains(name)))
            };
            let elsewhere = || {
                let all = library.search(&library.files.ancestors(owner).last()?);
                let files = all.iter().filter(|file| sniff::has_yaml_name(file));
                let files = files
                    .map(|file| library.files.direct(file.clone()))
                    .filter(may_have);
                let objects = files.filter_map(|file| library.objects(&file, settings).ok());
                let mut maps: Vec<Node> = objects
                    .filter_map(|objects| objects.iter().find(is_it).cloned())
                    .collect();
                if maps.len() > 1 {
                    maps.retain(|map| path::below(owner, map.source.name()).is_some());
                }
                maps.pop().filter(|_| maps.is_empty())
            };
            let map = beside.iter().find(is_it).cloned().or_else(elsewhere);
            variables.are_all &= map.is_some();
            variables
                .files
                .extend(map.as_ref().map(|map| map.source.name().into()));
            sources.extend(map.and_then(|map| map.get("data").cloned()));
        }
        for (name, value) in sources
            .iter()
            .chain(post_build.get("substitute"))
            .flat_map(Node::entries)
        {
            // Flux strips the line breaks from a value.
            let value = value.as_str().unwrap_or_default().replace('\n', "");
            variables
                .values
                .extend(name.as_str().map(|name| (name.into(), value)));
        }
        variables
    }

    /// Leaves the variables that have no value here unknown, since something else may give them one.
    pub fn leave_open(&mut self) {
        self.are_all = false;
    }

    /// A sentence for each variable that `object` uses, that has no value, and that Flux therefore leaves empty.
    pub fn assumptions(&self, object: &Node, settings: &Settings) -> Vec<String> {
        let mut sentences = Vec::new();
        object.walk("", &mut |_, node| {
            let text = node.as_str().unwrap_or_default();
            for (range, _) in self.fills(text, settings) {
                let name = &text[range.start + 2..range.end - 1];
                if is_name(name) && !self.values.contains_key(name) {
                    sentences.push(format!("Flux has no value for `${{{name}}}`, and leaves it empty (--var {name}=VALUE)"));
                }
            }
            true
        });
        sentences
    }

    /// What stays unfilled is a placeholder like any other, which `--var` fills.
    pub fn fill(&self, object: &Node, settings: &Settings) -> Node {
        let switch = format!("{FLUX_GROUP}/substitute");
        let marks = ["metadata.labels", "metadata.annotations"]
            .map(|path| object.at(path)?.get(&switch)?.as_str());
        if marks.contains(&Some("disabled")) {
            object.clone()
        } else {
            self.filled(object, settings)
        }
    }

    fn filled(&self, node: &Node, settings: &Settings) -> Node {
        let inner = |node| self.filled(node, settings);
        match &node.value {
            Value::List(items) => node.made_list(items.iter().map(inner)),
            Value::Map(entries) => tree::map(
                node,
                entries
                    .iter()
                    .map(|(key, value)| (inner(key), inner(value))),
            ),
            _ => {
                let fills = self.fills(node.as_str().unwrap_or_default(), settings);
                let Some(text) = (!fills.is_empty()).then(|| node.located()).flatten() else {
                    return node.clone();
                };
                let mut holes = text.text().holes.to_vec();
                holes.retain(|hole| {
                    fills
                        .binary_search_by_key(&hole.range.start, |(range, _)| range.start)
                        .is_err()
                });
                node.with_value(Value::Text(text.with_holes(holes).filled(fills)))
            }
        }
    }

    /// Each `${NAME}`, `${NAME:=DEFAULT}` and `${NAME:-DEFAULT}` whose value is known, or known to be empty.
    fn fills<'a>(&'a self, text: &'a str, settings: &Settings) -> Vec<(Range<usize>, &'a str)> {
        let fill = |(start, _): (usize, &str)| {
            let rest = &text[start + 2..];
            let end = rest
                .find(['}', '$', '\n'])
                .filter(|end| rest[*end..].starts_with('}'))?;
            let inner = Some(&rest[..end]).filter(|_| !text[..start].ends_with('$'))?;
            let parts = [":=", ":-", "="]
                .iter()
                .find_map(|mark| inner.split_once(mark));
            let (name, default) =
                parts.map_or((inner, None), |(name, default)| (name, Some(default)));
            let value = match self.values.get(name) {
                _ if settings.var.contains_key(name) => None,
                Some(value) => default.filter(|_| value.is_empty()).or(Some(value)),
                None if !self.are_all => None,
                None => default.or(is_name(name).then_some("")),
            };
            Some((start..start + end + 3, value?))
        };
        text.match_indices("${").filter_map(fill).collect()
    }
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether a patch in `object` may give other Flux Kustomizations further variables.
pub(super) fn patches_variables(object: &Node) -> bool {
    object
        .at("spec.patches")
        .is_some_and(|patches| patches.to_json().to_string().contains("postBuild"))
}
