//! The files and resources that give the chart its values.

use std::collections::HashMap;

use coreplan_syntax::path;

use crate::carriers::Scope;
use crate::document::{Node, Value, yaml};
use crate::error::Error;
use crate::terraform::HELM_RELEASE;
use crate::text::Located;

pub(super) struct Release {
    /// All the layers, merged.
    pub values: Node,
    /// Where findings about what the chart supplies are placed.
    pub home: Node,
    pub chart_version: Option<String>,
    pub is_rke2: bool,
    /// Sources of values that could not be followed.
    pub unread: Vec<Node>,
}

#[derive(Default)]
struct Sources {
    chart: Option<Node>,
    version: Option<Node>,
    /// Maps or strings of YAML, weakest first.
    layers: Vec<Node>,
    /// Names such as `image.tag`, with their values.
    set: Vec<(Node, Node)>,
    unread: Vec<Node>,
}

impl Release {
    pub fn read(scope: &Scope, object: &Node) -> Result<Option<Self>, Error> {
        let Some(mut sources) = Sources::of(scope, object) else {
            return Ok(None);
        };
        let chart = sources
            .chart
            .as_ref()
            .and_then(Node::as_str)
            .map(path::file_name)
            .unwrap_or_default();
        let archived = chart
            .strip_prefix("coredns-")
            .and_then(|rest| rest.strip_suffix(".tgz"));
        let is_named = ["coredns", "rke2-coredns"].contains(&chart) || archived.is_some();
        let home = sources.chart.clone().unwrap_or_else(|| object.clone());
        let mut all = home.made_map([]);
        for layer in &sources.layers {
            let documents = match layer.documents() {
                Err(_) if !is_named => return Ok(None),
                documents => documents?,
            };
            for document in documents {
                let unknown = document
                    .entries()
                    .iter()
                    .map(|(key, _)| key)
                    .filter(|key| key.is_unknown());
                sources.unread.extend(
                    unknown
                        .chain(Some(&document).filter(|document| !document.is_map()))
                        .cloned(),
                );
                all = if document.is_map() {
                    merged(&all, &document)
                } else {
                    all
                };
            }
        }
        for (name, value) in &sources.set {
            match name.as_str().filter(|text| {
                !name.is_unknown() && !text.contains(['[', '\\']) && text.len() < 200
            }) {
                Some(keys) => {
                    all = merged(
                        &all,
                        &keys.rsplit('.').fold(value.clone(), |inner, key| {
                            name.made_map([(key, Some(inner))])
                        }),
                    )
                }
                None if name.as_str().is_some_and(|keys| {
                    keys.starts_with("servers") || keys.starts_with("zoneFiles")
                }) =>
                {
                    sources.unread.push(name.clone());
                }
                None => {}
            }
        }
        let Some(values) = own_part(&all).or(Some(&all).filter(|_| is_named)).cloned() else {
            return Ok(None);
        };
        let is_on_rke2 = scope
            .surroundings
            .platform
            .is_some_and(|platform| platform.spec.name == "rke2");
        let version = sources
            .version
            .as_ref()
            .and_then(Node::as_str)
            .or(archived)
            .filter(|_| is_named);
        Ok(Some(Self {
            home: if is_named {
                home
            } else {
                values.entry("servers").map_or(home, |(key, _)| key.clone())
            },
            values,
            chart_version: version.map(String::from),
            is_rke2: chart == "rke2-coredns" || is_on_rke2 && chart.is_empty(),
            unread: sources.unread,
        }))
    }
}

/// The part of some chart's values that has `servers` as the CoreDNS chart has them.
pub(super) fn own_part(values: &Node) -> Option<&Node> {
    let has_servers = |values: &&Node| {
        let is_server =
            |server: &Node| server.get("zones").is_some() && server.get("plugins").is_some();
        let is_plugin = |plugin: &Node| {
            plugin.str_at("name").is_some_and(|name| {
                name == "import" || coreplan_coredns::plugins::find(name).is_some()
            })
        };
        let servers = values.items_at("servers");
        servers
            .iter()
            .any(|server| is_server(server) || server.items_at("plugins").iter().any(is_plugin))
    };
    [values]
        .into_iter()
        .chain(values.entries().iter().map(|(_, value)| value))
        .find(has_servers)
}

/// As Helm merges values: maps key by key, and anything else by replacing it.
pub(super) fn merged(under: &Node, over: &Node) -> Node {
    if under.entries().is_empty() || !over.is_map() {
        return over.clone();
    }
    let mut older: HashMap<_, _> = under
        .entries()
        .iter()
        .map(|(key, value)| (key.as_str(), value))
        .collect();
    let newer = over.entries().iter().map(|(key, value)| {
        (
            key.clone(),
            older
                .remove(&key.as_str())
                .map_or(value.clone(), |old| merged(old, value)),
        )
    });
    let newer: Vec<(Node, Node)> = newer.collect();
    let kept = under
        .entries()
        .iter()
        .filter(|(key, _)| older.contains_key(&key.as_str()))
        .cloned();
    over.with_value(Value::Map(kept.chain(newer).collect()))
}

impl Sources {
    fn of(scope: &Scope, object: &Node) -> Option<Self> {
        let at = |keys| object.at(keys).cloned();
        Some(match object.kind() {
            "" if own_part(object).is_some() => Self {
                layers: vec![object.clone()],
                ..Self::default()
            },
            "HelmRelease" => Self::flux(scope, object),
            "Application" => Self::argo(scope, object)?,
            "HelmChart" | "HelmChartConfig" => Self {
                chart: at("spec.chart").or(at("metadata.name")),
                version: at("spec.version"),
                layers: [at("spec.valuesContent"), at("spec.values")]
                    .into_iter()
                    .flatten()
                    .collect(),
                set: object
                    .at("spec.set")
                    .map_or(&[][..], Node::entries)
                    .to_vec(),
                unread: at("spec.valuesSecrets").into_iter().collect(),
            },
            HELM_RELEASE => Self {
                chart: at("chart"),
                version: at("version"),
                layers: object.items_at("values").to_vec(),
                set: pairs(object.items_at("set")),
                unread: at("values")
                    .filter(Node::is_unknown)
                    .into_iter()
                    .chain(at("dynamic"))
                    .collect(),
            },
            _ => return None,
        })
    }

    fn flux(scope: &Scope, object: &Node) -> Self {
        let referred = |reference: &Node| {
            let is_meant = |other: &&Node| {
                Some(other.kind()) == reference.str_at("kind")
                    && Some(other.name()) == reference.str_at("name")
            };
            scope
                .objects
                .iter()
                .filter(is_meant)
                .find(|other| other.may_share_namespace(object))
        };
        let repository = object.at("spec.chartRef").and_then(referred);
        let chart = [
            "spec.chart.spec.chart",
            "spec.chart.name",
            "spec.chartRef.name",
        ]
        .iter()
        .find_map(|keys| object.at(keys));
        let version = object
            .at("spec.chart.spec.version")
            .or(object.at("spec.chart.version"));
        let mut sources = Self {
            chart: repository
                .and_then(|repository| repository.at("spec.url"))
                .or(chart)
                .cloned(),
            version: version
                .or(repository.and_then(|repository| repository.at("spec.ref.tag")))
                .cloned(),
            ..Self::default()
        };
        for reference in object.items_at("spec.valuesFrom") {
            let key = reference.str_at("valuesKey").unwrap_or("values.yaml");
            let map = referred(reference)
                .filter(|map| map.kind() == "ConfigMap" && reference.get("targetPath").is_none());
            match map.and_then(|map| map.get("data")?.get(key)) {
                Some(values) => sources.layers.push(values.clone()),
                None => sources.unread.push(reference.clone()),
            }
        }
        sources.layers.extend(object.at("spec.values").cloned());
        sources
    }

    fn argo(scope: &Scope, object: &Node) -> Option<Self> {
        let all = || {
            object
                .at("spec.source")
                .into_iter()
                .chain(object.items_at("spec.sources"))
        };
        let is_coredns = |source: &&Node| {
            source
                .str_at("chart")
                .is_some_and(|chart| chart.ends_with("coredns"))
        };
        let source = all()
            .find(is_coredns)
            .or_else(|| all().find(|source| source.get("helm").is_some()))?;
        let mut sources = Self {
            chart: source.get("chart").cloned(),
            version: source.get("targetRevision").cloned(),
            set: pairs(source.items_at("helm.parameters")),
            ..Self::default()
        };
        for name in source.items_at("helm.valueFiles") {
            // `$values/PATH` starts at the root of a repository, taken to be the working folder.
            let file = name
                .as_str()
                .and_then(|name| name.strip_prefix('$')?.split_once('/'))
                .map(|(_, file)| path::clean(file));
            let text = file.and_then(|file| {
                Some(Located::file(
                    &file,
                    scope.surroundings.files.text(&file).ok()?,
                ))
            });
            match text.and_then(|text| yaml::parse(&text).ok()) {
                Some(documents) => sources.layers.extend(documents),
                None => sources.unread.push(name.clone()),
            }
        }
        sources.layers.extend(
            source
                .at("helm.valuesObject")
                .or(source.at("helm.values"))
                .cloned(),
        );
        Some(sources)
    }
}

fn pairs(list: &[Node]) -> Vec<(Node, Node)> {
    list.iter()
        .filter_map(|pair| Some((pair.get("name")?.clone(), pair.get("value")?.clone())))
        .collect()
}
