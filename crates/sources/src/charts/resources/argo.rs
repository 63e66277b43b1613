//! Argo CD's Application and ApplicationSet.

use std::collections::HashMap;
use std::sync::LazyLock;

use coreplan_syntax::path;
use regex::Regex;

use super::FIELDS;
use crate::charts::template::Reader;
use crate::charts::{CHART_FILE, Catalog, ChartSource, Release, gaps, is_set};
use crate::document::{Node, Value};
use crate::record::GapKind;

/// A parameter of a generator, in either of the two template languages.
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{ *\.?([A-Za-z0-9_.-]+) *\}\}").expect("the pattern is valid")
});

pub(super) fn releases(catalog: &Catalog, application: &Node) -> Vec<Release> {
    let sources = application
        .at("spec.source")
        .into_iter()
        .chain(application.items_at("spec.sources"));
    sources
        .filter_map(|source| release(catalog, application, source))
        .collect()
}

/// One Application for each element of a list generator. What other generators fill in stays a placeholder.
pub(super) fn releases_of_set(catalog: &Catalog, set: &Node) -> Vec<Release> {
    let Some(template) = set.at("spec.template") else {
        return Vec::new();
    };
    let generators = set.items_at("spec.generators");
    let mut applications = Vec::new();
    let (lists, others): (Vec<&Node>, Vec<&Node>) = generators.iter().partition(|generator| {
        generator.at("list.elements").is_some()
            && generator.at("list.template").is_none()
            && generator.entries().len() == 1
    });
    for element in lists
        .iter()
        .flat_map(|generator| generator.items_at("list.elements"))
    {
        let mut parameters = HashMap::new();
        flatten(element, "", &mut parameters);
        applications.push((filled(template, &parameters), Vec::new()));
    }
    if !others.is_empty() || generators.is_empty() {
        applications.push((template.clone(), others));
    }
    let mut all = Vec::new();
    for (application, generators) in &applications {
        for mut release in releases(catalog, application) {
            release.label = Some(application.name().into());
            release.record.read(application, &FIELDS);
            for generator in generators {
                release.record.add(gaps::unfollowed(
                    GapKind::Field,
                    generator,
                    "what this generator fills in",
                ));
            }
            if let Some(patch) = set.at("spec.templatePatch") {
                release.unread(patch);
            }
            all.push(release);
        }
    }
    all
}

fn flatten<'a>(node: &'a Node, name: &str, parameters: &mut HashMap<String, &'a str>) {
    if let Some(text) = node.as_str() {
        parameters.insert(name.into(), text);
    }
    for (key, value) in node.entries() {
        let key = key.as_str().unwrap_or_default();
        let name = if name.is_empty() {
            key.into()
        } else {
            format!("{name}.{key}")
        };
        flatten(value, &name, parameters);
    }
}

fn filled(node: &Node, parameters: &HashMap<String, &str>) -> Node {
    match &node.value {
        Value::List(items) => node.made_list(items.iter().map(|item| filled(item, parameters))),
        Value::Map(entries) => {
            let entry = |(key, value): &(Node, Node)| (key.clone(), filled(value, parameters));
            node.with_value(Value::Map(entries.iter().map(entry).collect()))
        }
        _ => match node.located() {
            Some(text) if text.content().contains("{{") => {
                let uses = PARAMETER.captures_iter(text.content());
                let fills = uses.filter_map(|found| {
                    Some((found.get_match().range(), *parameters.get(&found[1])?))
                });
                node.with_value(Value::Text(text.with_holes(Vec::new()).filled(fills)))
            }
            _ => node.clone(),
        },
    }
}

fn release(catalog: &Catalog, application: &Node, source: &Node) -> Option<Release> {
    let own_file = application.place();
    let url = source.get("repoURL");
    let version = source.get("targetRevision");
    let from_top = |written: &str| catalog.seen_from(own_file.file(), written);
    let is_registry = url
        .and_then(Node::as_str)
        .is_some_and(|url| url.starts_with("oci://"));
    let folder = source
        .str_at("path")
        .and_then(from_top)
        .filter(|_| !is_registry);
    let has_chart = |folder: &String| catalog.files.text(&path::join(folder, CHART_FILE)).is_ok();
    let mut release = match (source.get("chart"), source.get("path")) {
        (Some(chart), _) => {
            Release::of_published(catalog, chart, url.and_then(Node::as_str), version)
        }
        (None, _) if is_registry => Release::of_published(catalog, url?, None, version),
        (None, Some(written)) if folder.as_ref().is_some_and(has_chart) => {
            Release::of_folder(catalog, written, folder.clone())
        }
        (None, written) => Release::new(
            written.or(url).filter(|_| source.get("helm").is_some())?,
            ChartSource::Other,
        ),
    };
    release.name = source
        .at("helm.releaseName")
        .or(application.at("metadata.name"))
        .cloned();
    if let Some(revision) = version.filter(|_| folder.is_some()) {
        release.record.add(gaps::unfollowed(
            GapKind::Field,
            revision,
            "which commit of the chart is deployed",
        ));
    }
    release.namespace = application.at("spec.destination.namespace").cloned();
    // `$NAME/PATH` starts at the top of another source, which is taken to be this repository.
    let locate = |entry: &Node| {
        let written = entry.as_str()?;
        match written.strip_prefix('$') {
            Some(referring) => from_top(referring.split_once('/')?.1),
            None if written.starts_with('/') => from_top(written),
            None => Some(path::join(folder.as_deref()?, written)),
        }
    };
    let may_be_missing = source
        .at("helm.ignoreMissingValueFiles")
        .is_some_and(is_set);
    for entry in source.items_at("helm.valueFiles") {
        let is_there = locate(entry).is_some_and(|file| release.lay_file(catalog, &file));
        let is_open = entry.has_holes()
            || entry
                .as_str()
                .is_some_and(|name| name.contains(['{', '*', ':']));
        if !is_there && (is_open || !may_be_missing) {
            release.unread(entry);
        }
    }
    if let Some(values) = source.at("helm.valuesObject").or(source.at("helm.values")) {
        release.lay(values);
    }
    for parameter in source.items_at("helm.parameters") {
        match (parameter.get("name"), parameter.get("value")) {
            (Some(name), Some(value)) if parameter.get("forceString").is_some_and(is_set) => {
                release.set_string(name, value)
            }
            (Some(name), Some(value)) => release.set(name, value),
            _ => release.unread(parameter),
        }
    }
    let reader = Reader::new(&catalog.files);
    for parameter in source.items_at("helm.fileParameters") {
        let text = parameter
            .get("path")
            .and_then(locate)
            .and_then(|file| reader.read(&file));
        match parameter.get("name").zip(text) {
            Some((name, text)) => release.put(name, &name.with_value(Value::Text(text))),
            None => release.unread(parameter),
        }
    }
    release.record.files.extend(reader.asked());
    Some(release)
}
