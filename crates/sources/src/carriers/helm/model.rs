//! A model of the CoreDNS project's chart and of RKE2's copy, whose templates are not in the user's repository.

use coreplan_syntax::{Code, Diagnostic};

use super::edition::{Edition, Feature};
use super::{deployment, fleet, node_cache, render, service};
use crate::charts::{FromValues, Installed, Publisher, Release, is_set};
use crate::document::yaml::Style;
use crate::document::{Node, Value};
use crate::error::Error;
use crate::platforms::Platform;
use crate::record::{Fields, Gap, GapKind};
use crate::text::Place;

/// What becomes of each value. Those that the chart copies into its objects are sorted again there.
#[rustfmt::skip]
const FIELDS: Fields = Fields {
    title: "the chart's values",
    evaluated: &[
        "servers", "extraConfig", "zoneFiles", "image", "replicaCount", "env", "extraVolumes", "extraVolumeMounts",
        "securityContext", "podSecurityContext", "livenessProbe", "readinessProbe", "global.clusterDomain",
        "rbac.multiclusterEnable",
    ],
    irrelevant: &[
        "affinity", "nodeSelector", "tolerations", "topologySpreadConstraints", "priorityClassName", "resources",
        "rollingUpdate", "terminationGracePeriodSeconds", "podAnnotations", "podLabels", "podDisruptionBudget",
        "customAnnotations", "customLabels", "prometheus", "autoscaler", "hpa", "image.pullPolicy", "image.pullSecrets",
        "deployment.annotations", "serviceAccount.annotations", "global", "nodelocal.resources",
        "nodelocal.nodeSelector",
    ],
    unevaluated: &["global.clusterDNS", "servers.nodePort", "servers.hostPort"],
};

pub(super) struct Model {
    /// The user's values. The chart's defaults are in the code that reads them.
    pub values: Node,
    /// Where findings about what the chart supplies are placed.
    pub home: Node,
    pub edition: Edition,
    /// Whether the release tells which version of the chart it is.
    pub has_known_edition: bool,
    /// Whether all of the values are known.
    pub is_whole: bool,
    /// Whether some values could not be read at all.
    pub lacks_values: bool,
    pub release_name: String,
    namespace: Option<Node>,
    pub platform: Option<Platform>,
}

impl Model {
    /// `values` are the release's, or the part of them that is for this chart. `platform` is the one that the user named.
    pub fn new(
        release: &Release,
        publisher: Publisher,
        values: &Node,
        platform: Option<Platform>,
    ) -> Result<Self, Error> {
        let stated = release.platform_version.as_ref().and_then(Node::as_str);
        let stated = stated.and_then(|version| Platform::parse(&format!("rke2@{version}")).ok());
        let platform = match (platform.or(stated), publisher) {
            (None, Publisher::Rke2) => Some(Platform::parse("rke2")?),
            (platform, _) => platform,
        };
        let version = release.version.as_ref().and_then(Node::as_str);
        let known = version.and_then(|version| Edition::chosen_by(publisher, version));
        let of_platform = platform
            .filter(|platform| publisher == Publisher::Rke2 && platform.version.is_some())
            .and_then(|platform| Edition::first_with(publisher, platform.release()));
        let lists = [
            "zoneFiles",
            "extraVolumes",
            "extraVolumeMounts",
            "extraSecrets",
        ];
        let lacks_values = release.lacks_values();
        let name = release.name.as_ref().and_then(Node::as_str);
        Ok(Self {
            values: values.clone(),
            home: release.home.clone(),
            has_known_edition: known.is_some(),
            edition: known
                .or(of_platform)
                .unwrap_or_else(|| Edition::newest(publisher)),
            lacks_values,
            is_whole: !lacks_values && lists.iter().all(|key| values.str_at(key).is_none()),
            release_name: name.unwrap_or(publisher.chart_name()).into(),
            namespace: release.namespace.clone(),
            platform,
        })
    }

    /// The objects that the chart makes, as far as they bear on CoreDNS. `version` is the chart's, as it is asked for.
    pub fn install(&self, version: Option<&Node>) -> Installed {
        let mut installed = Installed::default();
        if !self.is_on("deployment.enabled", true) {
            return installed;
        }
        let from_values = FromValues {
            image: deployment::image(self).as_str().map(String::from),
            ..self.printed()
        };
        if !self.is_on("deployment.skipConfig", false) {
            installed.objects.push(self.config_map(&from_values));
        }
        installed.objects.push(deployment::deployment(self));
        installed.objects.extend(fleet::companions(self));
        if self.is_whole {
            installed.objects.extend(service::service(self));
            installed.objects.extend(service::permissions(self));
        }
        installed.objects.extend(node_cache::config_map(self));
        installed.from_values.push(from_values);
        installed.diagnostics.extend(self.portless_prometheus());
        installed.record.read(&self.values, &FIELDS);
        if let Some(version) = version.filter(|_| !self.has_known_edition) {
            let help = "coreplan does not know this version of the chart; check it with --via 'helm template …'";
            installed.record.add(Gap::new(
                GapKind::Release,
                version,
                "what this version of the chart deploys",
                help,
            ));
        }
        installed
    }

    /// The Corefile, with where it comes from.
    pub fn printed(&self) -> FromValues {
        let home = self
            .values
            .entry("servers")
            .map_or(&self.home, |(key, _)| key);
        let is_shipped = self.has_known_edition && self.given("image.tag").is_none();
        FromValues {
            corefile: render::corefile(self),
            values: self.values.clone(),
            home: home.place(),
            image: None,
            shipped: is_shipped
                .then(|| (self.edition.coredns, format!("chart {}", self.edition.name))),
            platform: self.platform,
        }
    }

    /// The oldest chart that the release is likely to install. Where only the image is pinned, it may be of that time.
    pub fn oldest_likely_edition(&self) -> Edition {
        let tag = self
            .values
            .str_at("image.tag")
            .filter(|_| !self.has_known_edition);
        let pinned = tag.and_then(|tag| crate::release::parse(tag).ok());
        let of_its_time = pinned.and_then(|(coredns, _)| {
            Edition::first_in_the_days_of(self.edition.publisher, coredns)
        });
        of_its_time.unwrap_or_else(|| self.edition.clone())
    }

    pub fn is_rke2(&self) -> bool {
        self.edition.publisher == Publisher::Rke2
    }

    /// A value that a template takes for true.
    pub fn given(&self, keys: &str) -> Option<&Node> {
        self.values.at(keys).filter(|value| is_set(value))
    }

    /// Whether a switch is on. A null removes the chart's default, and so turns it off.
    pub fn is_on(&self, keys: &str, default: bool) -> bool {
        let mut node = &self.values;
        for key in keys.split('.') {
            match node.entry(key) {
                Some((_, inner)) if inner.has_holes() => return default,
                Some((_, inner)) => node = inner,
                None => return default && !matches!(node.value, Value::Null),
            }
        }
        is_set(node)
    }

    /// What the chart calls itself.
    pub fn chart_name(&self) -> &str {
        let given = self.given("nameOverride").and_then(Node::as_str);
        given.unwrap_or(self.edition.publisher.chart_name())
    }

    /// The name of its objects, unless a value gives one of them another.
    pub fn full_name(&self) -> Node {
        let release = &self.release_name;
        match self.given("fullnameOverride") {
            Some(name) => name.clone(),
            None if self.edition.has(Feature::ShortNames)
                && release.contains(self.chart_name()) =>
            {
                self.home.made_text(release)
            }
            None => self
                .home
                .made_text(&format!("{release}-{}", self.chart_name())),
        }
    }

    /// An object in the release's namespace. `name` is the value that may give it a name of its own.
    pub fn object<'a>(
        &self,
        at: &Node,
        kind: Kind,
        name: Option<&Node>,
        fields: impl IntoIterator<Item = (&'a str, Option<Node>)>,
    ) -> Node {
        let (api, kind_name) = kind.api_and_name();
        let is_namespaced = !matches!(kind, Kind::ClusterRole | Kind::ClusterRoleBinding);
        let metadata = at.made_map([
            (
                "name",
                Some(name.cloned().unwrap_or_else(|| self.full_name())),
            ),
            ("namespace", self.namespace().filter(|_| is_namespaced)),
            ("labels", Some(fleet::labels(self))),
        ]);
        let head = [
            ("apiVersion", Some(at.made_text(api))),
            ("kind", Some(at.made_text(kind_name))),
            ("metadata", Some(metadata)),
        ];
        at.made_map(head.into_iter().chain(fields))
    }

    pub fn namespace(&self) -> Option<Node> {
        self.namespace.clone()
    }

    fn config_map(&self, printed: &FromValues) -> Node {
        let home = &self.home;
        let corefile = (
            home.made_text("Corefile"),
            home.with_value(Value::Text(printed.corefile.clone())),
        );
        let zone =
            |file: &Node| Some((file.get("filename")?.clone(), file.get("contents")?.clone()));
        let zones = self.values.items_at("zoneFiles").iter().filter_map(zone);
        let data = home.with_value(Value::Map([corefile].into_iter().chain(zones).collect()));
        self.object(home, Kind::ConfigMap, None, [("data", Some(data))])
    }

    /// The chart takes a port for the container from what follows the last colon in these parameters.
    fn portless_prometheus(&self) -> Vec<Diagnostic<Place>> {
        let servers = self.values.items_at("servers").iter();
        let plugins = servers.flat_map(|server| server.items_at("plugins"));
        let lacks_port = |plugin: &&Node| {
            let parameters = plugin.str_at("parameters").unwrap_or_default();
            let last = parameters.rsplit(':').next().unwrap_or_default();
            let may_be_filled = last.contains(['$', '{', '%', '_']);
            plugin.str_at("name") == Some("prometheus")
                && !may_be_filled
                && !last.parse::<u16>().is_ok_and(|port| port > 0)
        };
        if !self.edition.has(Feature::PrometheusPort) {
            return Vec::new();
        }
        let message = "the chart takes a port of the container from the parameters of `prometheus`, and cannot be installed without one";
        let diagnostic = |plugin: &Node| {
            let at = plugin
                .get("parameters")
                .or(plugin.get("name"))
                .unwrap_or(plugin);
            Diagnostic::fatal(Code::InvalidFile, at.place(), message)
                .help("write `parameters: 0.0.0.0:9153`")
        };
        plugins.filter(lacks_port).map(diagnostic).collect()
    }
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    ConfigMap,
    Deployment,
    Service,
    ClusterRole,
    ClusterRoleBinding,
    Autoscaler,
    DisruptionBudget,
}

impl Kind {
    fn api_and_name(self) -> (&'static str, &'static str) {
        match self {
            Self::ConfigMap => ("v1", "ConfigMap"),
            Self::Deployment => ("apps/v1", "Deployment"),
            Self::Service => ("v1", "Service"),
            Self::ClusterRole => ("rbac.authorization.k8s.io/v1", "ClusterRole"),
            Self::ClusterRoleBinding => ("rbac.authorization.k8s.io/v1", "ClusterRoleBinding"),
            Self::Autoscaler => ("autoscaling/v2", "HorizontalPodAutoscaler"),
            Self::DisruptionBudget => ("policy/v1", "PodDisruptionBudget"),
        }
    }
}

pub(super) fn texts<const COUNT: usize>(at: &Node, entries: [(&str, &str); COUNT]) -> Node {
    at.made_map(entries.map(|(key, text)| (key, Some(at.made_text(text)))))
}

pub(super) fn words(at: &Node, words: &[&str]) -> Node {
    at.made_list(words.iter().map(|word| at.made_text(word)))
}

/// A number or a truth value.
pub(super) fn plain(at: &Node, word: &str) -> Node {
    at.with_value(Value::Scalar(word.into(), Style::Plain))
}
