//! `configMapGenerator` and `secretGenerator`.

use coreplan_syntax::{Hole, Need, path};

use super::build::{Build, Builder};
use super::resource::Resource;
use crate::document::{Node, Value, tree};
use crate::record::GapKind;
use crate::text::Located;

/// The files that a generator reads.
pub(super) fn paths(generator: &Node) -> impl Iterator<Item = &str> {
    let files = generator
        .items_at("files")
        .iter()
        .filter_map(Node::as_str)
        .map(|source| key_and_path(source).1);
    files.chain(env_files(generator).filter_map(Node::as_str))
}

fn env_files(generator: &Node) -> impl Iterator<Item = &Node> {
    generator
        .items_at("envs")
        .iter()
        .chain(generator.get("env"))
}

fn key_and_path(source: &str) -> (&str, &str) {
    source
        .split_once('=')
        .unwrap_or((path::file_name(source), source))
}

fn text(at: &Node, text: Located) -> Node {
    at.with_value(Value::Text(text))
}

/// `KEY=VALUE`, where the value may stand in quotes.
fn literal(entry: &Node) -> Option<(Node, Node)> {
    let whole = entry.located()?;
    let (key, value) = whole.content().split_once('=')?;
    let is_quoted = value.len() > 1
        && ['"', '\'']
            .iter()
            .any(|quote| value.starts_with(*quote) && value.ends_with(*quote));
    let quote = usize::from(is_quoted);
    Some((
        tree::word(entry, key),
        text(
            entry,
            whole.part(key.len() + 1 + quote..whole.content().len() - quote),
        ),
    ))
}

fn variables(entry: &Node, file: &Located) -> Vec<(Node, Node)> {
    let mut end = 0;
    let mut entries = Vec::new();
    for line in file.content().split_inclusive('\n') {
        end += line.len();
        let bare = line.trim_end_matches(['\r', '\n']);
        let stop = end - (line.len() - bare.len());
        let bare = bare.trim_start_matches('\u{feff}').trim_start();
        let (key, value) = bare.split_once('=').unwrap_or((bare, ""));
        if !key.is_empty() && !key.starts_with('#') {
            entries.push((
                tree::word(entry, key),
                text(entry, file.part(stop - value.len()..stop)),
            ));
        }
    }
    entries
}

impl Builder<'_> {
    /// Runs one generator, which makes an object of this `kind`. `shared` are the options of all generators.
    pub(super) fn generate(
        &self,
        kind: &str,
        shared: Option<&Node>,
        generator: &Node,
        folder: &str,
        build: &mut Build,
    ) {
        let Some(name) = generator.get("name") else {
            return;
        };
        let options = [shared, generator.get("options")];
        let is_hashed = options
            .iter()
            .flatten()
            .all(|options| options.str_at("disableNameSuffixHash") != Some("true"));
        let mut node = tree::map(generator, []);
        let fields = [
            ("apiVersion", Some(tree::word(name, "v1"))),
            ("kind", Some(tree::word(name, kind))),
            ("metadata.name", Some(name.clone())),
            ("metadata.namespace", generator.get("namespace").cloned()),
            (
                if kind == "Secret" {
                    "stringData"
                } else {
                    "data"
                },
                Some(tree::map(generator, self.data(generator, folder, build))),
            ),
        ];
        for (path, value) in fields
            .into_iter()
            .filter_map(|(path, value)| Some((path, value?)))
        {
            node = tree::put(&node, path, value);
        }
        for (field, path) in [
            ("labels", "metadata.labels"),
            ("annotations", "metadata.annotations"),
        ] {
            for more in options
                .iter()
                .flatten()
                .filter_map(|options| options.get(field))
            {
                node = tree::put(&node, path, tree::united(node.at(path), more));
            }
        }
        absorb(
            build,
            Resource {
                generated: Some((name.place(), is_hashed)),
                ..Resource::new(node)
            },
            generator,
        );
    }

    fn data(&self, generator: &Node, folder: &str, build: &mut Build) -> Vec<(Node, Node)> {
        let mut read = |entry: &Node, written: &str| {
            let file = self
                .graph
                .library
                .utf8_text(&self.graph.join(folder, written));
            file.map_err(|error| {
                build.gap(
                    GapKind::Missing,
                    entry,
                    &format!("this file: {}", error.message()),
                )
            })
            .ok()
        };
        let mut entries = Vec::new();
        for (entry, written) in
            env_files(generator).filter_map(|entry| Some((entry, entry.as_str()?)))
        {
            entries.extend(
                read(entry, written)
                    .into_iter()
                    .flat_map(|file| variables(entry, &file)),
            );
        }
        entries.extend(generator.items_at("literals").iter().filter_map(literal));
        for (entry, own) in generator
            .items_at("files")
            .iter()
            .filter_map(|entry| Some((entry, entry.located()?)))
        {
            let (key, written) = key_and_path(own.content());
            let unknown = || Hole {
                range: 0..own.content().len(),
                need: Need::remote(format!("the text of {written}")),
            };
            let content = read(entry, written).unwrap_or_else(|| own.with_holes(vec![unknown()]));
            entries.push((tree::word(entry, key), text(entry, content)));
        }
        entries
    }
}

/// Adds the map, or lays it over the one of its name.
fn absorb(build: &mut Build, mut new: Resource, generator: &Node) {
    let behavior = generator
        .get("behavior")
        .filter(|behavior| matches!(behavior.as_str(), Some("merge" | "replace")));
    let name = format!("{} `{}`", new.node.kind(), new.node.name());
    let Some(old) = build
        .resources
        .iter_mut()
        .find(|resource| resource.is_named_by(&new.node))
    else {
        if let Some(behavior) = behavior {
            new.is_partial = behavior.as_str() == Some("merge");
            build.refusal(
                generator,
                &format!("no {name} is in this namespace to merge with or replace"),
            );
        }
        return build.resources.push(new);
    };
    let is_merged = behavior.and_then(Node::as_str) == Some("merge");
    let mut node = old.node.clone();
    for path in [
        "data",
        "stringData",
        "metadata.labels",
        "metadata.annotations",
    ] {
        let under = old
            .node
            .at(path)
            .filter(|_| is_merged || path.starts_with("metadata"));
        if let Some(over) = new.node.at(path) {
            node = tree::put(&node, path, tree::united(under, over));
        }
    }
    // The name gets a hash only if both ask for one.
    let was_hashed = old
        .generated
        .as_ref()
        .is_some_and(|(_, is_hashed)| *is_hashed);
    old.generated = new
        .generated
        .map(|(place, is_hashed)| (place, is_hashed && was_hashed));
    old.node = if is_merged {
        node
    } else {
        tree::without(&node, "binaryData")
    };
    old.is_partial &= is_merged;
    if behavior.is_none() {
        build.refusal(
            generator,
            &format!("the {name} exists, and `behavior` is not merge or replace"),
        );
    }
}
