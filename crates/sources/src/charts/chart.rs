//! A chart's folder in the repository.

use std::sync::Arc;

use coreplan_syntax::{Diagnostic, path};

use super::release::Publisher;
use super::semver::{Semver, Versions};
use super::template::Reader;
use crate::document::{Node, yaml};
use crate::files::Files;
use crate::settings::Settings;
use crate::text::{Located, Place};
use crate::{library, sniff};

pub(crate) const CHART_FILE: &str = "Chart.yaml";
pub(super) const VALUES_FILE: &str = "values.yaml";
const TEMPLATES: &str = "templates/";
const SUBCHARTS: &str = "charts";

/// Links can make folders, and `file://` dependencies can make charts, that hold themselves.
const MAX_DEPTH: usize = 8;
pub(super) const MAX_FILES: usize = 10_000;
/// Of templates and values. A subchart counts once for each alias, since it is rendered that often.
pub(super) const MAX_BYTES: usize = 64 << 20;

/// How much more may be read for a chart and its subcharts.
struct Allowance {
    files: usize,
    bytes: usize,
}

impl Allowance {
    fn is_spent(&self) -> bool {
        self.files == 0 || self.bytes == 0
    }
}

pub(crate) struct Chart {
    pub folder: String,
    /// The document in `Chart.yaml`.
    pub metadata: Node,
    /// Why `Chart.yaml` cannot be parsed. The metadata is then empty.
    pub(super) invalid: Option<Diagnostic<Place>>,
    pub(super) defaults: Option<Located>,
    /// Each with its path below the folder.
    pub(super) templates: Vec<(String, Located)>,
    /// The paths below the folder of what `.Files` has.
    pub(super) other_files: Vec<String>,
    pub(super) dependencies: Vec<Dependency>,
    /// Whether it has more than was read, counting its subcharts.
    pub(super) is_cut_short: bool,
    read: Vec<String>,
}

pub(super) struct Dependency {
    /// Its entry in `dependencies`, or else its own `Chart.yaml`.
    pub entry: Node,
    /// The locked version, or else the one that is asked for.
    pub version: Option<Node>,
    /// `None` if its templates are not in the repository.
    pub chart: Option<Chart>,
}

impl Dependency {
    pub fn chart_name(&self) -> &str {
        self.entry.str_at("name").unwrap_or_default()
    }

    /// The key of its values, which is also what its templates call it.
    pub fn name(&self) -> &str {
        self.entry.str_at("alias").unwrap_or(self.chart_name())
    }

    pub fn bears_on_coredns(&self) -> bool {
        match &self.chart {
            Some(chart) => chart.bears_on_coredns(),
            None => Publisher::of_chart(self.chart_name()).is_some(),
        }
    }
}

impl Chart {
    /// `None` if the folder has no `Chart.yaml`.
    pub fn load(files: &Arc<dyn Files>, folder: &str) -> Option<Self> {
        let mut left = Allowance {
            files: MAX_FILES,
            bytes: MAX_BYTES,
        };
        let mut chart = Self::load_within(files, folder, MAX_DEPTH, &mut left)?;
        chart.is_cut_short = left.is_spent();
        Some(chart)
    }

    fn load_within(
        files: &Arc<dyn Files>,
        folder: &str,
        depth: usize,
        left: &mut Allowance,
    ) -> Option<Self> {
        if left.is_spent() {
            return None;
        }
        let reader = Reader::new(files);
        let document = |name: &str| yaml::parse(&reader.read_from(folder, name)?).ok()?.pop();
        let text = reader.read_from(folder, CHART_FILE)?;
        let (metadata, invalid) = match yaml::parse_template(&text, &Settings::default()) {
            Ok(mut documents) => (documents.pop().filter(Node::is_map)?, None),
            Err(error) => (
                Node::empty_map(&text),
                Some(library::invalid(&error, &text)),
            ),
        };
        let ignored = Ignored::read(reader.read_from(folder, ".helmignore"));
        let mut names = Vec::new();
        list(&**files, folder, "", &ignored, &mut left.files, &mut names);
        let (templates, mut other_files): (Vec<_>, Vec<_>) = names
            .into_iter()
            .partition(|name| name.starts_with(TEMPLATES));
        other_files.retain(|name| {
            ![CHART_FILE, VALUES_FILE, "Chart.lock", "values.schema.json"].contains(&name.as_str())
        });
        let with_text = |name: String| Some((name.clone(), reader.read_from(folder, &name)?));
        let mut chart = Self {
            folder: folder.into(),
            defaults: reader.read_from(folder, VALUES_FILE),
            templates: templates.into_iter().filter_map(with_text).collect(),
            other_files,
            dependencies: Vec::new(),
            is_cut_short: false,
            read: Vec::new(),
            metadata,
            invalid,
        };
        let templates = chart.templates.iter().map(|(_, text)| text);
        for text in templates.chain(&chart.defaults).chain([&text]) {
            left.bytes = left.bytes.saturating_sub(text.content().len());
        }
        if depth > 0 && !left.is_spent() {
            let requirements = document("requirements.yaml");
            let lock = document("Chart.lock").or_else(|| document("requirements.lock"));
            let entries = requirements
                .as_ref()
                .unwrap_or(&chart.metadata)
                .items_at("dependencies");
            let mut load = |folder: &str| Self::load_within(files, folder, depth - 1, left);
            chart.dependencies = dependencies(&**files, folder, entries, lock.as_ref(), &mut load);
        }
        chart.read = reader.asked().into_iter().collect();
        Some(chart)
    }

    pub fn name(&self) -> &str {
        self.metadata.str_at("name").unwrap_or_default()
    }

    /// `values.yaml`, or else `Chart.yaml`.
    pub fn defaults_file(&self) -> &str {
        self.defaults
            .as_ref()
            .unwrap_or(&self.metadata.source)
            .name()
    }

    pub fn may_be_named_in(&self, text: &str) -> bool {
        text.contains(self.name()) || text.contains(path::file_name(&self.folder))
    }

    /// Whether it may deploy a Corefile or a part of one. Other charts are not rendered.
    pub fn bears_on_coredns(&self) -> bool {
        const MARKS: [&str; 4] = [
            "orefile",
            "coredns-custom",
            "chart: coredns",
            "rke2-coredns",
        ];
        let has_mark = |text: &Located| MARKS.iter().any(|mark| text.content().contains(mark));
        let has_key = |text: &Located| text.content().contains("orefile:");
        self.is_cut_short
            || self.templates.iter().any(|(_, text)| has_mark(text))
            || self.defaults.as_ref().is_some_and(has_key)
            || self
                .other_files
                .iter()
                .any(|name| sniff::has_corefile_name(name))
            || self.dependencies.iter().any(Dependency::bears_on_coredns)
    }

    /// The files that were read for it and for its subcharts, or looked for in vain.
    pub(super) fn files_read(&self) -> Vec<String> {
        let subcharts = self
            .dependencies
            .iter()
            .flat_map(|dependency| &dependency.chart);
        self.read
            .iter()
            .cloned()
            .chain(subcharts.flat_map(Self::files_read))
            .collect()
    }

    /// The folders of the charts in the repository that it depends on, however indirectly.
    pub fn subchart_folders(&self) -> Vec<String> {
        let subcharts = self
            .dependencies
            .iter()
            .flat_map(|dependency| &dependency.chart);
        let with_own =
            |chart: &Self| [vec![chart.folder.clone()], chart.subchart_folders()].concat();
        subcharts.flat_map(with_own).collect()
    }
}

/// The listed dependencies, and the charts in `charts/`, which Helm installs whether they are listed or not.
fn dependencies(
    files: &dyn Files,
    folder: &str,
    entries: &[Node],
    lock: Option<&Node>,
    load: &mut dyn FnMut(&str) -> Option<Chart>,
) -> Vec<Dependency> {
    let vendor = path::join(folder, SUBCHARTS);
    let mut names = files.list(&vendor);
    names.sort();
    names.retain(|name| !name.starts_with(['_', '.']));
    let vendored: Vec<Chart> = names
        .iter()
        .filter_map(|name| load(&path::join(&vendor, name)))
        .collect();
    let mut dependencies = Vec::new();
    for entry in entries {
        let name = entry.str_at("name").unwrap_or_default();
        let linked = entry
            .str_at("repository")
            .and_then(|url| url.strip_prefix("file://"));
        let own_folder = match vendored.iter().find(|chart| chart.name() == name) {
            Some(chart) => Some(chart.folder.clone()),
            None => linked
                .filter(|linked| !linked.starts_with('/'))
                .map(|linked| path::join(folder, linked)),
        };
        dependencies.push(Dependency {
            version: locked(entry, lock).or(entry.get("version")).cloned(),
            chart: own_folder.and_then(|folder| load(&folder)),
            entry: entry.clone(),
        });
    }
    for chart in vendored {
        if entries
            .iter()
            .all(|entry| entry.str_at("name") != Some(chart.name()))
        {
            dependencies.push(Dependency {
                entry: chart
                    .metadata
                    .made_map([("name", chart.metadata.get("name").cloned())]),
                version: None,
                chart: Some(chart),
            });
        }
    }
    dependencies
}

/// The version in the lock file, unless that is out of date.
fn locked<'a>(entry: &Node, lock: Option<&'a Node>) -> Option<&'a Node> {
    let wanted = Versions::parse(entry.str_at("version")?)?;
    let entries = lock?.items_at("dependencies").iter();
    let mut versions = entries
        .filter(|locked| locked.str_at("name") == entry.str_at("name"))
        .filter_map(|locked| locked.get("version"));
    versions.find(|version| {
        let version = version.as_str().and_then(Semver::parse);
        version.is_some_and(|version| wanted.contains(&version))
    })
}

/// The patterns of `.helmignore`.
struct Ignored(Vec<String>);

impl Ignored {
    fn read(file: Option<Located>) -> Self {
        let lines = file
            .iter()
            .flat_map(|file| file.content().lines())
            .map(str::trim);
        let patterns = lines.filter(|line| !line.is_empty() && !line.starts_with(['#', '!']));
        Self(
            patterns
                .chain(["templates/.?*"])
                .map(String::from)
                .collect(),
        )
    }

    /// A pattern with a slash is for the whole path, and one that ends in a slash is for folders only.
    fn covers(&self, name: &str, is_folder: bool) -> bool {
        let options = glob::MatchOptions {
            require_literal_separator: true,
            ..glob::MatchOptions::new()
        };
        self.0.iter().any(|written| {
            let pattern = written.trim_end_matches('/');
            let subject = if pattern.contains('/') {
                name
            } else {
                path::file_name(name)
            };
            let matches = |pattern: glob::Pattern| pattern.matches_with(subject, options);
            (is_folder || pattern == written)
                && glob::Pattern::new(pattern.trim_start_matches('/')).is_ok_and(matches)
        })
    }
}

/// Adds the paths of the files in the chart's folder `below`, without those of its subcharts.
fn list(
    files: &dyn Files,
    chart: &str,
    below: &str,
    ignored: &Ignored,
    files_left: &mut usize,
    found: &mut Vec<String>,
) {
    let mut children = files.list(&path::join(chart, below));
    children.sort();
    for child in children {
        let name = if below.is_empty() {
            child
        } else {
            format!("{below}/{child}")
        };
        if *files_left == 0 || [SUBCHARTS, ".git"].contains(&name.as_str()) {
            continue;
        }
        *files_left -= 1;
        let is_folder = !files.list(&path::join(chart, &name)).is_empty();
        if ignored.covers(&name, is_folder) {
            continue;
        }
        if !is_folder {
            found.push(name);
        } else if name.matches('/').count() < MAX_DEPTH {
            list(files, chart, &name, ignored, files_left, found);
        }
    }
}
