//! Runs the templates of a chart in the repository, as `helm template` does.

use std::cmp::Reverse;
use std::rc::Rc;

use coreplan_coredns::go::template::Fault;
use coreplan_syntax::{Code, Diagnostic, Need, path};

use super::chart::{Chart, Dependency};
use super::release::{ChartSource, Publisher, Release};
use super::template::{
    Definitions, Doubt, Engine, Extent, Failure, FileSet, Numbers, Program, Reader, Text, Value,
};
use super::values::{merged, over_defaults};
use super::{Catalog, Installed, Scalar, gaps};
use crate::document::{Node, yaml};
use crate::library;
use crate::record::{Feed, GapKind};
use crate::text::Located;

/// The kinds of object that decide what CoreDNS answers.
const DECISIVE: &[&str] = &[
    "ConfigMap",
    "Secret",
    "Deployment",
    "DaemonSet",
    "StatefulSet",
    "Service",
];

/// The fields of `.Chart`. `Chart.yaml` spells them with a small first letter.
#[rustfmt::skip]
const CHART_FIELDS: &[&str] = &[
    "Version", "AppVersion", "Description", "Home", "Icon", "Type", "KubeVersion", "Annotations", "Keywords", "Sources",
];

#[derive(Default)]
pub(crate) struct Rendering {
    pub installed: Installed,
    /// A release for each dependency whose templates are not in the repository.
    pub dependencies: Vec<Release>,
    /// The values of each chart that is named like the CoreDNS project's, of which it may be a copy.
    pub copies: Vec<(Publisher, Node)>,
}

/// A chart or a subchart that is switched on.
struct Part<'a> {
    chart: &'a Chart,
    /// What its templates' names start with, such as `dns/charts/cache`.
    prefix: String,
    /// What its templates get as `.`.
    context: Value,
}

pub(crate) fn render(catalog: &Catalog, chart: &Chart, release: &Release) -> Rendering {
    let mut renderer = Renderer {
        release,
        reader: Reader::new(&catalog.files),
        parts: Vec::new(),
        rendering: Rendering::default(),
    };
    renderer.enter(chart, chart.name(), chart.name().into(), &release.values);
    renderer.run();
    let mut rendering = renderer.rendering;
    rendering
        .installed
        .record
        .files
        .extend(renderer.reader.asked());
    rendering
}

struct Renderer<'a> {
    release: &'a Release,
    reader: Rc<Reader>,
    parts: Vec<Part<'a>>,
    rendering: Rendering,
}

impl<'a> Renderer<'a> {
    /// Adds a chart and its dependencies, and returns its `.Values`. They hold those of each subchart under its name.
    fn enter(&mut self, chart: &'a Chart, name: &str, prefix: String, given: &Node) -> Value {
        self.rendering
            .installed
            .record
            .files
            .extend(chart.files_read());
        let defaults = self.defaults(chart);
        let values = Value::of(&over_defaults(&defaults, given), Numbers::Floats);
        // A null is kept for the subcharts, where it removes their own default.
        let layered = merged(&defaults, given);
        if let Some(publisher) = Publisher::of_chart(chart.name()) {
            self.rendering.copies.push((publisher, layered.clone()));
        }
        let mut subcharts = Vec::new();
        for dependency in &chart.dependencies {
            if !self.is_enabled(dependency, &layered) {
                continue;
            }
            let own = layered.get(dependency.name()).filter(|own| own.is_map());
            let global = layered
                .get("global")
                .cloned()
                .unwrap_or_else(|| layered.made_map([]));
            let global = layered.made_map([("global", Some(global))]);
            let own = match own {
                Some(own) => own.with_value(merged(own, &global).value),
                None => global,
            };
            if let Some(imports) = dependency.entry.get("import-values") {
                self.rendering
                    .installed
                    .record
                    .add(gaps::unread_values(imports));
            }
            match &dependency.chart {
                Some(subchart) => {
                    let prefix = format!("{prefix}/charts/{}", dependency.name());
                    let inner = self.enter(subchart, dependency.name(), prefix, &own);
                    if let Value::Map(values) = &values {
                        values.set(Rc::new(Text::glue(dependency.name())), inner);
                    }
                    subcharts.extend(
                        self.parts
                            .last()
                            .map(|part| (dependency.name(), part.context.clone())),
                    );
                }
                None => self
                    .rendering
                    .dependencies
                    .push(self.release_of(dependency, own)),
            }
        }
        let capabilities = Doubt::new(
            Extent::Value,
            Need::remote("the cluster's version and its APIs"),
        );
        let context = Value::record([
            ("Values", values.clone()),
            ("Chart", chart_object(chart, name)),
            ("Release", self.release_object()),
            (
                "Files",
                FileSet::value(&self.reader, &chart.folder, chart.other_files.clone()),
            ),
            ("Capabilities", Value::Unknown(Rc::new(capabilities))),
            ("Subcharts", Value::record(subcharts)),
        ]);
        self.parts.push(Part {
            chart,
            prefix,
            context,
        });
        values
    }

    fn defaults(&mut self, chart: &Chart) -> Node {
        let empty = chart.metadata.made_map([]);
        let Some(text) = &chart.defaults else {
            return empty;
        };
        match yaml::parse(text) {
            Ok(documents) => documents
                .iter()
                .filter(|document| document.is_map())
                .fold(empty, |all, next| merged(&all, next)),
            Err(error) => {
                let installed = &mut self.rendering.installed;
                installed.diagnostics.push(library::invalid(&error, text));
                installed
                    .record
                    .add(gaps::invalid(GapKind::Field, &error, text));
                empty
            }
        }
    }

    /// The first condition that is a truth value decides. Without one, it is off if its tags that are set are all false.
    fn is_enabled(&mut self, dependency: &Dependency, layered: &Node) -> bool {
        let defaults = dependency.chart.as_ref().map(|chart| self.defaults(chart));
        let values = merged(&layered.made_map([(dependency.name(), defaults)]), layered);
        let switch = |node: &Node| match Scalar::of(node) {
            Some(Scalar::Bool(truth)) => Some(truth),
            _ => None,
        };
        let conditions = dependency
            .entry
            .str_at("condition")
            .unwrap_or_default()
            .split(',');
        let by_condition = conditions
            .filter_map(|keys| values.at(keys.trim()))
            .find_map(switch);
        let tags = dependency.entry.items_at("tags").iter();
        let by_tags = tags
            .filter_map(|tag| switch(values.get("tags")?.get(tag.as_str()?)?))
            .max();
        by_condition.or(by_tags).unwrap_or(true)
    }

    fn release_of(&self, dependency: &Dependency, values: Node) -> Release {
        let publisher = Publisher::of_chart(dependency.chart_name());
        let source = publisher.map_or(ChartSource::Other, ChartSource::Published);
        let home = dependency.entry.get("name").unwrap_or(&dependency.entry);
        // An alias renames the chart, and so its objects.
        let alias = home.made_map([("nameOverride", dependency.entry.get("alias").cloned())]);
        let mut release = Release {
            name: self.release.name.clone(),
            namespace: self.release.namespace.clone(),
            version: dependency.version.clone(),
            unparsed: self.release.unparsed.clone(),
            values: merged(&alias, &values),
            ..Release::new(home, source)
        };
        release
            .record
            .gaps
            .extend(self.release.unread_values().cloned());
        release
    }

    fn release_object(&self) -> Value {
        let or_made_up = |node: &Option<Node>, stand_in: &str, what: &str| match node
            .as_ref()
            .and_then(Node::located)
        {
            Some(text) if text.text().holes.is_empty() => Value::from(Text::of(&text)),
            _ => {
                let doubt = Doubt::new(Extent::Name, Need::remote(what));
                Text::glue(stand_in).doubted(&Rc::new(doubt)).into()
            }
        };
        let first_time = Rc::new(Doubt::new(
            Extent::Value,
            Need::remote("how often the chart has been installed"),
        ));
        Value::record([
            (
                "Name",
                or_made_up(
                    &self.release.name,
                    "release-name",
                    "the name of the Helm release",
                ),
            ),
            (
                "Namespace",
                or_made_up(
                    &self.release.namespace,
                    "kube-system",
                    "the namespace of the Helm release",
                ),
            ),
            ("Service", Value::word("Helm")),
            ("IsInstall", Value::Unknown(first_time.clone())),
            ("IsUpgrade", Value::Unknown(first_time.clone())),
            ("Revision", Value::Unknown(first_time)),
        ])
    }

    fn run(&mut self) {
        let parts = std::mem::take(&mut self.parts);
        let mut templates = Vec::new();
        for part in &parts {
            for (name, source) in &part.chart.templates {
                templates.push((format!("{}/{name}", part.prefix), source, part));
            }
        }
        // A later definition replaces an earlier one, so in this order a chart's win over its subcharts'.
        templates.sort_by_key(|(name, ..)| Reverse((name.matches('/').count(), name.clone())));
        let mut definitions = Definitions::default();
        templates.retain(|(name, source, _)| match definitions.add(name, source) {
            Ok(()) => true,
            Err(failure) => {
                self.unparsed(&failure, source);
                false
            }
        });
        let may_lack_values = self.may_lack_values();
        let mut engine = Engine::new(Program::Helm { may_lack_values }, &definitions);
        let mut objects = Vec::new();
        for (name, source, part) in &templates {
            let is_top = !part.prefix.contains('/');
            let is_manifest =
                !path::file_name(name).starts_with('_') && !name.ends_with("NOTES.txt");
            let is_library = part.chart.metadata.str_at("type") == Some("library");
            if !is_manifest || is_library || !is_top && !part.chart.bears_on_coredns() {
                continue;
            }
            if let Value::Map(context) = &part.context {
                let base = format!("{}/templates", part.prefix);
                let template = Value::record([
                    ("Name", Value::word(name)),
                    ("BasePath", Value::word(&base)),
                ]);
                context.set(Rc::new(Text::glue("Template")), template);
            }
            objects.push(self.manifest(&mut engine, name, source, part));
        }
        self.rendering.installed.objects = objects.into_iter().rev().flatten().collect();
    }

    /// Where only the chart's defaults are at hand, it is not known what it is installed with.
    fn may_lack_values(&self) -> bool {
        let release = self.release;
        let has_only_defaults =
            release.record.presumed_from.is_some() && release.values.entries().is_empty();
        has_only_defaults
            || release.lacks_values()
            || !self.rendering.installed.diagnostics.is_empty()
    }

    fn unparsed(&mut self, failure: &Failure, source: &Located) {
        let installed = &mut self.rendering.installed;
        let kind = match &failure.fault {
            Fault::Error(why) => {
                let message = format!("Helm cannot read this template: {why}");
                installed.diagnostics.push(Diagnostic::fatal(
                    Code::InvalidFile,
                    failure.at.place(),
                    message,
                ));
                GapKind::Field
            }
            Fault::Unmodelled(_) => GapKind::Template,
        };
        installed
            .record
            .add(gaps::of_failure(kind, failure).fed_by(Feed::lines(source)));
    }

    /// The objects that one template prints.
    fn manifest(
        &mut self,
        engine: &mut Engine,
        name: &str,
        source: &Located,
        part: &Part,
    ) -> Vec<Node> {
        let output = engine.render(name, part.context.clone());
        let failures = engine.take_failures();
        let documents = match &output {
            Ok(output) => output.documents().map_err(|error| {
                if !failures.is_empty()
                    || output.doubts().any(|doubt| doubt.extent != Extent::Name)
                    || self.may_lack_values()
                {
                    return gaps::invalid(GapKind::Template, &error, source);
                }
                let mut diagnostic = library::invalid(&error, source);
                diagnostic
                    .message
                    .insert_str(0, "with these values the template prints ");
                self.rendering.installed.diagnostics.push(diagnostic);
                gaps::invalid(GapKind::Field, &error, source)
            }),
            Err(failure) => {
                Err(gaps::of_failure(GapKind::Template, failure).fed_by(Feed::lines(source)))
            }
        };
        let record = &mut self.rendering.installed.record;
        let documents = match documents {
            Ok(documents) => documents,
            Err(gap) => {
                // What it would have printed may depend on any value.
                let values = part.chart.defaults.iter().flat_map(Feed::lines);
                record.add(
                    gap.fed_by(values)
                        .fed_by([Feed::node(&self.release.values)]),
                );
                return Vec::new();
            }
        };
        let is_decisive = |node: &Node| DECISIVE.contains(&node.kind()) || !node.is_map();
        // Any failure stops Helm, but only one that may hide a part of the configuration is worth a note.
        let may_hide =
            documents.is_empty() || documents.iter().any(|document| is_decisive(&document.node));
        for failure in &failures {
            record.add(gaps::of_failure(
                if may_hide {
                    GapKind::Refused
                } else {
                    GapKind::Field
                },
                failure,
            ));
        }
        let has_objects = documents.iter().any(|document| document.node.is_map());
        if !has_objects && failures.is_empty() {
            for doubt in output.iter().flat_map(|output| output.doubts()) {
                record.add(gaps::of_doubt(GapKind::Template, doubt, source));
            }
        }
        let mut objects = Vec::new();
        for document in documents.iter().filter(|document| document.node.is_map()) {
            if is_test(&document.node) {
                continue;
            }
            if is_decisive(&document.node) {
                for doubt in &document.doubts {
                    record.add(gaps::of_doubt(GapKind::Field, doubt, source));
                }
            }
            objects.extend(document.node.objects());
        }
        objects
    }
}

fn chart_object(chart: &Chart, name: &str) -> Value {
    let field = |field: &'static str| {
        let key = field[..1].to_lowercase() + &field[1..];
        let value = match chart.metadata.get(&key) {
            Some(node) => node.located().map_or_else(
                || Value::of(node, Numbers::Floats),
                |text| Text::of(&text).into(),
            ),
            None if field == "Annotations" => Value::map([]),
            None => Value::word(""),
        };
        (field, value)
    };
    Value::record(
        CHART_FIELDS
            .iter()
            .copied()
            .map(field)
            .chain([("Name", Value::word(name))]),
    )
}

/// Whether only `helm test` applies it.
fn is_test(object: &Node) -> bool {
    let annotations = object.at("metadata.annotations");
    let hook = annotations.and_then(|annotations| annotations.get("helm.sh/hook")?.as_str());
    hook.is_some_and(|hook| hook.starts_with("test"))
}
