//! One entry of a helmfile's `releases`.
//!
//! Some of its fields are templates again, which run once the entry is known and see it as `.Release`.

use super::state::State;
use crate::charts::template::{Numbers, Value};
use crate::charts::{ChartSource, Release, gaps, is_set, values};
use crate::document::{self, Node};
use crate::record::{Fields, GapKind};

/// The lists to which a release adds its own entries, after those of the templates that it inherits.
const LISTS: [&str; 7] = [
    "values",
    "valuesTemplate",
    "secrets",
    "set",
    "setTemplate",
    "setString",
    "needs",
];

#[rustfmt::skip]
const FIELDS: Fields = Fields {
    title: "the release",
    evaluated: &[],
    irrelevant: &[
        "name", "chart", "version", "installed", "installedTemplate", "condition", "inherit", "values",
        "valuesTemplate", "secrets", "set", "setTemplate", "setString", "strategicMergePatches", "missingFileHandler",
        "needs", "labels", "hooks", "wait", "waitForJobs", "timeout", "atomic", "cleanupOnFail", "force",
        "createNamespace", "historyMax", "verify", "disableValidation", "disableValidationOnInstall",
    ],
    unevaluated: &[],
};

impl State<'_> {
    /// `None` if it is not installed in this environment.
    pub(super) fn release(&self, entry: &Node) -> Option<Release> {
        let entry = self.with_inherited(entry);
        let field = |key: &str| Some(self.expanded(entry.get(key)?, &entry));
        let installed = field("installedTemplate").or(field("installed"));
        let is_off = installed.as_ref().is_some_and(|switch| {
            switch.as_str().map(str::trim) == Some("false") && !switch.has_holes()
        });
        let condition = entry
            .str_at("condition")
            .and_then(|keys| self.value_at(keys));
        if is_off || condition.is_some_and(|switch| !is_set(switch)) {
            return None;
        }
        let chart = field("chart")?;
        let alias = chart.as_str()?.split('/').next();
        let repositories = self.settings.items_at("repositories");
        let repository = repositories
            .iter()
            .find(|repository| repository.str_at("name") == alias);
        let registry = repository.and_then(|repository| repository.str_at("url"));
        let mut release = Release::of_reference(
            self.catalog,
            &self.folder,
            &chart,
            registry,
            field("version").as_ref(),
        );
        release.name = field("name");
        release.namespace = field("namespace");
        let is_named = release
            .name
            .iter()
            .chain([&chart])
            .any(|name| name.as_str().is_some_and(|name| name.contains("dns")));
        if matches!(release.chart, ChartSource::Other) && !is_named {
            return None;
        }
        if chart.has_holes() {
            release.record.add(gaps::unfollowed(
                GapKind::Template,
                &chart,
                "this release, whose chart is not known",
            ));
        }
        if let Some(switch) = installed.filter(Node::has_holes) {
            release.record.add(gaps::unfollowed(
                GapKind::Field,
                &switch,
                "whether this release is installed",
            ));
        }
        release.record.read(&entry, &FIELDS);
        self.lay_values(&entry, &mut release);
        self.lay_sets(&entry, &mut release);
        add_patches(&entry, &mut release);
        release.record.files.extend(self.reader.asked());
        Some(release)
    }

    fn with_inherited(&self, entry: &Node) -> Node {
        let by_default = self
            .settings
            .get("defaultInherit")
            .map(|name| name.made_map([("template", Some(name.clone()))]));
        let inherited = by_default
            .iter()
            .chain(entry.items_at("inherit"))
            .filter_map(|parent| {
                let template = self
                    .settings
                    .get("templates")?
                    .get(parent.str_at("template")?)?;
                let is_excepted = |key: &Node| {
                    parent
                        .items_at("except")
                        .iter()
                        .any(|name| name.as_str() == key.as_str())
                };
                let kept = template
                    .entries()
                    .iter()
                    .filter(|(key, _)| !is_excepted(key));
                Some(template.with_value(document::Value::Map(kept.cloned().collect())))
            });
        let mut whole = entry.made_map([]);
        for layer in inherited.chain([entry.clone()]) {
            let joined = LISTS.map(|key| {
                let items = whole.items_at(key).iter().chain(layer.items_at(key));
                (
                    key,
                    layer.get(key).map(|list| list.made_list(items.cloned())),
                )
            });
            let lists = layer.made_map(joined);
            whole = values::merged(&values::merged(&whole, &layer), &lists);
        }
        whole
    }

    /// The entry as `.Release`.
    fn context(entry: &Node) -> Value {
        let field = |key: &str| {
            entry
                .get(key)
                .map_or(Value::word(""), |node| Value::of(node, Numbers::Integers))
        };
        let labels = entry
            .get("labels")
            .map_or(Value::map([]), |_| field("labels"));
        Value::record([
            ("Name", field("name")),
            ("Namespace", field("namespace")),
            ("Chart", field("chart")),
            ("Labels", labels),
        ])
    }

    /// The node with each of its strings run as a template.
    fn expanded(&self, node: &Node, entry: &Node) -> Node {
        match &node.value {
            document::Value::List(items) => {
                node.made_list(items.iter().map(|item| self.expanded(item, entry)))
            }
            document::Value::Map(entries) => {
                let expanded =
                    |(key, value): &(Node, Node)| (key.clone(), self.expanded(value, entry));
                node.with_value(document::Value::Map(entries.iter().map(expanded).collect()))
            }
            _ => match node.located() {
                Some(text) if text.content().contains("{{") && !node.has_holes() => {
                    match self.render(&text, &self.folder, Self::context(entry)) {
                        Ok(output) => node.with_value(document::Value::Text(output.string())),
                        Err(gap) => node
                            .made_unknown(text.content(), coreplan_syntax::Need::remote(gap.what)),
                    }
                }
                _ => node.clone(),
            },
        }
    }

    fn lay_values(&self, entry: &Node, release: &mut Release) {
        let handler = entry
            .str_at("missingFileHandler")
            .or(self.settings.str_at("missingFileHandler"));
        let may_be_missing = handler.is_some_and(|handler| handler != "Error");
        let templated = entry
            .items_at("valuesTemplate")
            .iter()
            .map(|layer| self.expanded(layer, entry));
        let plain = entry
            .items_at("values")
            .iter()
            .map(|layer| match layer.as_str() {
                Some(_) => self.expanded(layer, entry),
                None => layer.clone(),
            });
        for layer in templated.chain(plain) {
            let Some(file) = layer.as_str() else {
                release.lay(&layer);
                continue;
            };
            let is_elsewhere =
                layer.has_holes() || file.starts_with('/') || file.contains([':', '*']);
            match self.reader.read_from(&self.folder, file) {
                Some(text) if !is_elsewhere => self.lay_text(release, &text, Self::context(entry)),
                None if may_be_missing && !is_elsewhere => {}
                _ => release.unread(&layer),
            }
        }
        for secrets in entry.items_at("secrets") {
            release.unread(secrets);
        }
    }

    fn lay_sets(&self, entry: &Node, release: &mut Release) {
        for field in ["setTemplate", "set", "setString"] {
            for set in entry.items_at(field) {
                let set = if field == "setTemplate" {
                    self.expanded(set, entry)
                } else {
                    set.clone()
                };
                let file = set
                    .str_at("file")
                    .and_then(|file| self.reader.read_from(&self.folder, file));
                let file = file.map(|text| set.with_value(document::Value::Text(text)));
                match (
                    set.get("name"),
                    set.get("value"),
                    set.get("values").or(file.as_ref()),
                ) {
                    (Some(name), Some(value), _) if field == "setString" => {
                        release.set_string(name, value)
                    }
                    (Some(name), Some(value), _) => release.set(name, value),
                    (Some(name), None, Some(value)) => release.put(name, value),
                    _ => release.unread(&set),
                }
            }
        }
    }
}

/// Helmfile hands these to Kustomize. Only patches that are written in place are followed.
fn add_patches(entry: &Node, release: &mut Release) {
    let patches = entry.items_at("strategicMergePatches").iter();
    let (in_place, in_files): (Vec<&Node>, Vec<&Node>) = patches.partition(|patch| patch.is_map());
    if !in_place.is_empty() {
        let patches = entry.made_list(in_place.into_iter().cloned());
        release
            .post_renderers
            .push(entry.made_map([("patchesStrategicMerge", Some(patches))]));
    }
    let others = ["jsonPatches", "transformers", "postRenderer"]
        .iter()
        .filter_map(|key| entry.get(key));
    for other in in_files.into_iter().chain(others) {
        release.record.add(gaps::unfollowed(
            GapKind::Transformer,
            other,
            "what this does to the rendered chart",
        ));
    }
}
