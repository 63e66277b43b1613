//! `replacements`: a field of one object, copied into fields of others.

use std::ops::Range;
use std::sync::Arc;

use super::build::{Build, Builder};
use super::field_path::{self, Step};
use super::json_patch::may_copy;
use super::resource::{self, Resource};
use crate::document::{Node, Value};
use crate::error::Error;
use crate::record::{Feed, Gap, GapKind};
use crate::text::{self, Located, Verbatim};

const DEFAULT_FIELD: &str = "metadata.name";
/// Replacements that feed each other can multiply a small file.
const MAX_BYTES: usize = 1 << 20;

impl Builder<'_> {
    /// Applies the `replacements` of a kustomization or of a ReplacementTransformer.
    pub(super) fn replace(
        &self,
        holder: &Node,
        folder: &str,
        build: &mut Build,
    ) -> Result<(), Error> {
        for entry in holder.items_at("replacements") {
            let Some(written) = entry.str_at("path") else {
                self.replace_one(entry, build)?;
                continue;
            };
            match self
                .graph
                .library
                .objects(&self.graph.join(folder, written), self.graph.settings)
            {
                Ok(documents) => {
                    for document in documents.iter() {
                        let one = std::slice::from_ref(document);
                        for replacement in if document.is_map() {
                            one
                        } else {
                            document.items()
                        } {
                            self.replace_one(replacement, build)?;
                        }
                    }
                }
                Err(error) => build.gap(
                    GapKind::Transformer,
                    entry,
                    &format!("these replacements: {}", error.message()),
                ),
            }
        }
        Ok(())
    }

    fn replace_one(&self, replacement: &Node, build: &mut Build) -> Result<(), Error> {
        let Some(value) = source_value(replacement, &build.resources) else {
            self.note_unknown_source(replacement, build);
            return Ok(());
        };
        for target in replacement.items_at("targets") {
            let is_meant = selection(target);
            let written = target
                .items_at("fieldPaths")
                .iter()
                .filter_map(Node::as_str);
            let mut paths: Vec<&str> = written.collect();
            if paths.is_empty() {
                paths.push(DEFAULT_FIELD);
            }
            let may_create = target.str_at("options.create") == Some("true");
            let change = |old: Option<&Node>| new_value(old, &value, target);
            let mut is_refused = false;
            for resource in build
                .resources
                .iter_mut()
                .filter(|resource| is_meant(resource))
            {
                for path in &paths {
                    self.count_changes(replacement, 1)?;
                    match field_path::change(
                        &resource.node,
                        &Step::parse(path),
                        may_create,
                        &change,
                    ) {
                        Some(node) => resource.turn_into(node),
                        None => is_refused |= self.matters(&resource.node),
                    }
                }
            }
            if is_refused {
                build.gap(
                    GapKind::Transformer,
                    replacement,
                    "this replacement, whose target lacks the field",
                );
            }
        }
        Ok(())
    }

    /// The source is in no object that was read, so whatever the replacement reaches is unknown.
    fn note_unknown_source(&self, replacement: &Node, build: &mut Build) {
        let reaches_dns = |target: &Node| {
            let is_meant = selection(target);
            build
                .resources
                .iter()
                .any(|resource| is_meant(resource) && self.matters(&resource.node))
        };
        if !replacement.items_at("targets").iter().any(reaches_dns) {
            return;
        }
        let mut gap = Gap::new(
            GapKind::Transformer,
            replacement,
            "this replacement, whose source could not be worked out",
            "",
        );
        if let Some(is_source) = replacement.get("source").map(resource::selector) {
            let passed_over = build
                .passed_over
                .iter()
                .filter_map(|file| self.graph.library.objects(file, self.graph.settings).ok());
            let passed_over: Vec<Resource> = passed_over
                .flat_map(|objects| objects.to_vec())
                .map(Resource::new)
                .collect();
            let sources = build
                .resources
                .iter()
                .chain(&passed_over)
                .filter(|resource| is_source(resource));
            gap.feeds
                .extend(sources.map(|resource| Feed::node(&resource.node)));
        }
        build.record.add(gap);
    }
}

/// Whether a target's `select` takes a resource, and none of its `reject` entries does.
fn selection(target: &Node) -> impl Fn(&Resource) -> bool {
    let selects = target.get("select").map(resource::selector);
    let rejects: Vec<_> = target
        .items_at("reject")
        .iter()
        .map(resource::selector)
        .collect();
    move |resource| {
        selects.as_ref().is_some_and(|selects| selects(resource))
            && !rejects.iter().any(|rejects| rejects(resource))
    }
}

fn source_value(replacement: &Node, resources: &[Resource]) -> Option<Node> {
    if let Some(value) = replacement.get("sourceValue") {
        return Some(value.clone());
    }
    let source = replacement.get("source")?;
    let is_source = resource::selector(source);
    let [only] = &resources
        .iter()
        .filter(|resource| is_source(resource))
        .collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let value = field_path::find(
        &only.node,
        &Step::parse(source.str_at("fieldPath").unwrap_or(DEFAULT_FIELD)),
    )?;
    if !may_copy(value) || value.to_json().to_string().len() > MAX_BYTES {
        return None;
    }
    let Some(delimiter) = delimiter(source) else {
        return Some(value.clone());
    };
    let text = value.located()?;
    let part = parts(text.content(), delimiter)
        .get(usize::try_from(index(source)).ok()?)?
        .clone();
    Some(value.with_value(Value::Text(text.part(part))))
}

/// With a delimiter, `value` replaces one part of the old text, or is added at either end of it.
fn new_value(old: Option<&Node>, value: &Node, target: &Node) -> Option<Node> {
    let Some(delimiter) = delimiter(target) else {
        return Some(value.clone());
    };
    let new = value.located()?;
    let old = old.map_or_else(|| Some(Located::preset("new field", "")), Node::located)?;
    let end = old.content().len();
    let parts = parts(old.content(), delimiter);
    let (replaced, before, after) = match usize::try_from(index(target)).map(|at| parts.get(at)) {
        Err(_) => (0..0, "", delimiter),
        Ok(None) => (end..end, delimiter, ""),
        Ok(Some(part)) => (part.clone(), "", ""),
    };
    let mut joined = text::Builder::default();
    joined.copy(&old, 0..replaced.start);
    joined.glue(before);
    joined.copy(&new, 0..new.content().len());
    joined.glue(after);
    joined.copy(&old, replaced.end..end);
    (joined.content().len() <= MAX_BYTES)
        .then(|| value.with_value(Value::Text(joined.finish(Arc::new(Verbatim)))))
}

fn delimiter(side: &Node) -> Option<&str> {
    side.str_at("options.delimiter")
        .filter(|delimiter| !delimiter.is_empty())
}

fn index(side: &Node) -> isize {
    side.str_at("options.index")
        .and_then(|index| index.parse().ok())
        .unwrap_or(0)
}

fn parts(text: &str, delimiter: &str) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    for part in text.split(delimiter) {
        parts.push(start..start + part.len());
        start += part.len() + delimiter.len();
    }
    parts
}
