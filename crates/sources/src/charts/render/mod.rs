//! Renders a chart in the repository, as `helm template` does. This part works out what each subchart's templates see.

mod manifests;

use std::rc::Rc;

use coreplan_syntax::Need;

use super::chart::{Chart, Dependency, MAX_BYTES, MAX_FILES};
use super::release::{ChartSource, Publisher, Release};
use super::template::{Doubt, Extent, FileSet, Numbers, Reader, Text, Value};
use super::values::{merged, over_defaults};
use super::{Catalog, Installed, Scalar, gaps};
use crate::document::{Node, yaml};
use crate::library;
use crate::record::{Feed, GapKind};

/// Each object may be a configuration, and each configuration is checked against all the objects.
const MAX_OBJECTS: usize = 2_000;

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
    if chart.is_cut_short {
        renderer.too_large(
            chart,
            &format!("{MAX_FILES} files or {} MiB", MAX_BYTES >> 20),
        );
    } else {
        renderer.enter(chart, chart.name(), chart.name().into(), &release.values);
        renderer.run();
    }
    if renderer.rendering.installed.objects.len() > MAX_OBJECTS {
        renderer.rendering.installed.objects.clear();
        renderer.too_large(chart, &format!("{MAX_OBJECTS} objects"));
    }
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
        self.rendering
            .installed
            .diagnostics
            .extend(chart.invalid.clone());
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

    fn too_large(&mut self, chart: &Chart, limit: &str) {
        let record = &mut self.rendering.installed.record;
        record.files.extend(chart.files_read());
        let what = format!("this chart, since it has more than {limit}");
        let templates = chart.templates.iter().map(|(_, text)| text);
        let feeds = templates
            .chain(&chart.defaults)
            .flat_map(Feed::lines)
            .chain([Feed::node(&self.release.values)]);
        record.add(gaps::unfollowed(GapKind::Template, &chart.metadata, &what).fed_by(feeds));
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
