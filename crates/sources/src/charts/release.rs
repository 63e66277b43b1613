//! One installation of a chart, whichever tool asks for it.

use std::sync::Arc;

use coreplan_syntax::{Diagnostic, path};

use super::chart::Chart;
use super::semver::{Semver, Versions};
use super::template::Reader;
use super::{Catalog, gaps, values};
use crate::document::{Node, Value, yaml};
use crate::error::Error;
use crate::files::STDIN;
use crate::record::{Gap, GapKind, Record};
use crate::settings::Settings;
use crate::text::{Located, Place};
use crate::{library, sniff};

/// Whose copy of the CoreDNS project's chart it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Publisher {
    CoreDns,
    Rke2,
}

impl Publisher {
    pub fn of_chart(name: &str) -> Option<Self> {
        [Self::CoreDns, Self::Rke2]
            .into_iter()
            .find(|publisher| publisher.chart_name() == name)
    }

    pub fn chart_name(self) -> &'static str {
        match self {
            Self::CoreDns => "coredns",
            Self::Rke2 => "rke2-coredns",
        }
    }
}

#[derive(Clone)]
pub(crate) enum ChartSource {
    /// A chart in the repository that bears on CoreDNS.
    Own(Arc<Chart>),
    Published(Publisher),
    /// Any other chart. Its values may show that it is, or depends on, a published one.
    Other,
}

#[derive(Clone)]
pub(crate) struct Release {
    /// Where it names its chart. Findings about what the chart supplies are placed there.
    pub home: Node,
    pub name: Option<Node>,
    pub namespace: Option<Node>,
    /// What tells it from the other releases of the same resource.
    pub label: Option<String>,
    pub chart: ChartSource,
    /// The chart's version, or a range of them.
    pub version: Option<Node>,
    /// The version of RKE2 that brings the chart, where that is stated instead.
    pub platform_version: Option<Node>,
    /// The user's layers, merged. The chart's defaults are not among them.
    pub values: Node,
    /// The first layer that is written in place and is no YAML.
    pub invalid: Option<Error>,
    /// The files of values that are no YAML.
    pub unparsed: Vec<Diagnostic<Place>>,
    /// Kustomizations that are applied to the rendered objects, in order.
    pub post_renderers: Vec<Node>,
    pub record: Record,
    pub assumptions: Vec<String>,
}

impl Release {
    pub fn new(home: &Node, chart: ChartSource) -> Self {
        Self {
            home: home.clone(),
            name: None,
            namespace: None,
            label: None,
            chart,
            version: None,
            platform_version: None,
            values: home.made_map([]),
            invalid: None,
            unparsed: Vec::new(),
            post_renderers: Vec::new(),
            record: Record::default(),
            assumptions: Vec::new(),
        }
    }

    /// A release of the chart in `folder`, where that is a folder of the repository.
    pub(super) fn of_folder(catalog: &Catalog, home: &Node, folder: Option<String>) -> Self {
        let chart = folder.and_then(|folder| catalog.in_folder(&folder));
        Self::new(home, chart.map_or(ChartSource::Other, ChartSource::Own))
    }

    /// A release of a chart from a registry, which `chart` names alone, after an alias, or in a URL.
    ///
    /// Repositories publish their own charts and install them from the registry. So a chart of that name in the
    /// repository is taken for it, unless the address or `registry` is the CoreDNS project's.
    pub(super) fn of_published(
        catalog: &Catalog,
        chart: &Node,
        registry: Option<&str>,
        version: Option<&Node>,
    ) -> Self {
        let written = chart.as_str().unwrap_or_default().trim_end_matches('/');
        let (address, last) = written.rsplit_once('/').unwrap_or(("", written));
        let (name, in_name) = name_and_version(last);
        let version = version
            .cloned()
            .or(in_name.map(|version| chart.made_text(version)));
        let publisher = Publisher::of_chart(name);
        let is_projects = publisher == Some(Publisher::Rke2)
            || publisher.is_some()
                && [address, registry.unwrap_or_default()]
                    .iter()
                    .any(|text| text.contains("coredns"));
        let is_piped = chart.place().file() == STDIN;
        let own = if is_projects || is_piped {
            None
        } else {
            catalog.named(name)
        };
        let mut release = match (own, publisher) {
            (Some(own), _) => Self::of_own_published(chart, own, version.as_ref()),
            (None, Some(publisher)) => Self::new(chart, ChartSource::Published(publisher)),
            (None, None) => Self::new(chart, ChartSource::Other),
        };
        release.version = version;
        release
    }

    fn of_own_published(home: &Node, chart: Arc<Chart>, version: Option<&Node>) -> Self {
        let mut release = Self::new(home, ChartSource::Own(chart.clone()));
        let name = chart.name();
        release.assumptions.push(format!(
            "the published chart `{name}` is the one in {}",
            chart.folder
        ));
        let own_version = chart.metadata.str_at("version").and_then(Semver::parse);
        if let Some(version) = version {
            let wanted = version.as_str().and_then(Versions::parse);
            if !wanted
                .zip(own_version)
                .is_some_and(|(wanted, own)| wanted.contains(&own))
            {
                let what = format!(
                    "this version of the chart, since {} holds another",
                    chart.folder
                );
                release
                    .record
                    .add(gaps::unfollowed(GapKind::Release, version, &what));
            }
        }
        release
    }

    /// A release of what Helm itself takes for a chart: a path that starts at `folder`, or else a published one.
    pub(super) fn of_reference(
        catalog: &Catalog,
        folder: &str,
        chart: &Node,
        registry: Option<&str>,
        version: Option<&Node>,
    ) -> Self {
        let written = chart.as_str().unwrap_or_default();
        let local = path::join(folder, written);
        let is_local = registry.is_none() && !written.starts_with('/');
        if is_local
            && catalog.files.is_folder(&local)
            && catalog
                .files
                .text(&path::join(&local, super::CHART_FILE))
                .is_ok()
        {
            return Self::of_folder(catalog, chart, Some(local));
        }
        Self::of_published(catalog, chart, registry, version)
    }

    /// Lays a map, or a string of YAML, over the values so far.
    pub fn lay(&mut self, layer: &Node) {
        if matches!(layer.value, Value::Null) {
            return;
        }
        match layer.documents() {
            Ok(documents) => self.lay_documents(&documents),
            Err(error) => self.invalid = self.invalid.take().or(Some(error)),
        }
    }

    pub(super) fn lay_documents(&mut self, documents: &[Node]) {
        for document in documents {
            if !document.is_map() {
                self.unread(document);
                continue;
            }
            for (key, _) in document.entries() {
                if key.is_unknown() {
                    self.unread(key);
                }
            }
            let place = document.place();
            if place.file() != self.home.place().file() && !place.is_preset() {
                self.record.files.insert(place.file().into());
            }
            self.values = values::merged(&self.values, document);
        }
    }

    pub(super) fn lay_text(&mut self, text: &Located) {
        self.record.files.insert(text.name().into());
        match yaml::parse_template(text, &Settings::default()) {
            Ok(documents) => self.lay_documents(&documents),
            Err(error) if sniff::is_template(text.content()) => {
                self.record
                    .add(gaps::invalid(GapKind::Values, &error, text))
            }
            Err(error) => {
                self.unparsed.push(library::invalid(&error, text));
                self.record.add(gaps::invalid(GapKind::Field, &error, text));
            }
        }
    }

    /// Lays a file over the values so far, and says whether it is there.
    pub fn lay_file(&mut self, catalog: &Catalog, file: &str) -> bool {
        let reader = Reader::new(&catalog.files);
        let text = reader.read(file);
        self.record.files.extend(reader.asked());
        if let Some(text) = &text {
            self.lay_text(text);
        }
        text.is_some()
    }

    /// Lays the file that `entry` names, by a path that starts at `folder`, or records that it cannot be read.
    pub(super) fn lay_named(&mut self, catalog: &Catalog, folder: &str, entry: &Node) {
        let file = entry.as_str().filter(|file| !file.starts_with('/'));
        if !file.is_some_and(|file| self.lay_file(catalog, &path::join(folder, file))) {
            self.unread(entry);
        }
    }

    /// Lays the files of `--values` over all else. Those for other tools have other endings.
    pub fn lay_given(&mut self, catalog: &Catalog, settings: &Settings) {
        for file in settings
            .values
            .iter()
            .filter(|file| !file.contains(".tfvars"))
        {
            self.lay_file(catalog, file);
        }
        // A placeholder `{{ .Values.NAME }}` is filled by `--var Values.NAME=VALUE` in any file.
        for (name, value) in &settings.var {
            if let Some(keys) = name.strip_prefix("Values.") {
                self.set(&self.home.made_text(keys), &self.home.made_text(value));
            }
        }
    }

    /// As `helm --set`, which takes a string that looks like a number or a truth value for one.
    pub(super) fn set(&mut self, name: &Node, value: &Node) {
        let typed = match value.as_str().filter(|_| !value.has_holes()) {
            Some("null") => value.with_value(Value::Null),
            Some(word) if is_typed(word) => retyped(value, word),
            Some(list)
                if let Some(items) = list
                    .strip_prefix('{')
                    .and_then(|list| list.strip_suffix('}')) =>
            {
                let item = |word| {
                    if is_typed(word) {
                        retyped(value, word)
                    } else {
                        value.made_text(word)
                    }
                };
                value.made_list(items.split(',').map(item))
            }
            Some(text) if text.contains('\\') => value.made_text(&text.replace("\\,", ",")),
            _ => as_string(value),
        };
        self.put(name, &typed);
    }

    /// As `helm --set-string`.
    pub(super) fn set_string(&mut self, name: &Node, value: &Node) {
        self.put(name, &as_string(value));
    }

    pub(super) fn put(&mut self, name: &Node, value: &Node) {
        match values::with_set(&self.values, name, value) {
            Some(values) if !name.has_holes() => self.values = values,
            _ => self.unread(&name.made_list([name.clone(), value.clone()])),
        }
    }

    pub(super) fn unread(&mut self, entry: &Node) {
        self.record.add(gaps::unread_values(entry));
    }

    /// Whether some of its values could not be read.
    pub fn lacks_values(&self) -> bool {
        !self.unparsed.is_empty() || self.unread_values().next().is_some()
    }

    /// The gaps for values that could not be read.
    pub(super) fn unread_values(&self) -> impl Iterator<Item = &Gap> {
        self.record
            .gaps
            .iter()
            .filter(|gap| gap.kind == GapKind::Values)
    }
}

/// Splits `coredns-1.29.0.tgz` and `coredns:1.29.0`.
fn name_and_version(last: &str) -> (&str, Option<&str>) {
    let archived = last.strip_suffix(".tgz").and_then(|stem| {
        let mut dashes = stem
            .match_indices('-')
            .map(|(at, _)| (&stem[..at], &stem[at + 1..]));
        dashes.find(|(_, version)| Semver::parse(version).is_some())
    });
    match archived.or(last.split_once(':')) {
        Some((name, version)) => (name, Some(version)),
        None => (last, None),
    }
}

fn is_typed(word: &str) -> bool {
    let is_number = word == "0" || !word.starts_with('0') && word.parse::<i64>().is_ok();
    is_number || word.eq_ignore_ascii_case("true") || word.eq_ignore_ascii_case("false")
}

fn retyped(value: &Node, word: &str) -> Node {
    if matches!(value.value, Value::Scalar(_, yaml::Style::Plain)) && value.as_str() == Some(word) {
        return value.clone();
    }
    // The word becomes a text of its own, since the quotes around it are no part of a plain scalar.
    let spelt = value.located().filter(|text| text.content() == word);
    let source = spelt.or_else(|| value.made_text(word).located());
    Node {
        value: Value::Scalar(word.into(), yaml::Style::Plain),
        source: source.unwrap_or_else(|| value.source.clone()),
        range: 0..word.len(),
    }
}

fn as_string(value: &Node) -> Node {
    match value.located() {
        Some(text) => value.with_value(Value::Text(text)),
        None => value.clone(),
    }
}
