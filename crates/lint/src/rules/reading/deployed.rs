//! The workload that runs CoreDNS, and the objects that refer to it.

use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::health::Health;
use coreplan_coredns::plugins::pprof::Pprof;
use coreplan_coredns::plugins::prometheus::Prometheus;
use coreplan_coredns::plugins::ready::Ready;
use coreplan_coredns::server::{Block, Endpoint};
use coreplan_sources::{Carrier, Node, Place, Workload};

use super::{respell, settings};
use crate::problem::Problem;

/// A rule's example: the lines of a Corefile's one block, and those that continue its Deployment's container.
macro_rules! manifest {
    ($corefile:literal, $rest:literal) => {
        concat!(
            "
--- coredns.yaml
kind: ConfigMap
metadata: {name: coredns}
data:
  Corefile: |
    .:53 {",
            $corefile,
            "    }
---
kind: Deployment
metadata: {name: coredns}
spec:
  template:
    metadata:
      labels: {k8s-app: kube-dns}
    spec:
      volumes:
        - {name: config, configMap: {name: coredns}}
      containers:
        - name: coredns
          image: coredns/coredns:1.12.1
          args: [-conf, /etc/coredns/Corefile]
          volumeMounts:
            - {name: config, mountPath: /etc/coredns}",
            $rest
        )
    };
}
pub(in crate::rules) use manifest;

/// The workload, unless it is a patch or a template that leaves parts out.
pub fn whole(loaded: &Loaded) -> Option<&Workload> {
    loaded
        .configuration
        .workload
        .as_ref()
        .filter(|workload| workload.is_whole())
}

/// The objects of a kind that may be in the workload's namespace.
pub fn beside<'a>(
    loaded: &'a Loaded,
    workload: &'a Workload,
    kind: &'a str,
) -> impl Iterator<Item = &'a Node> {
    let objects = loaded.configuration.objects.iter();
    objects
        .filter(move |object| object.kind() == kind && object.may_share_namespace(&workload.object))
}

/// Whether a value is free of placeholders.
pub fn is_plain(text: &str) -> bool {
    !text.contains(['{', '$', '%', '<']) && !text.contains("__") && !super::is_stand_in(text)
}

/// Whether a list of strings has one of `words`.
pub fn lists(node: &Node, keys: &str, words: &[&str]) -> bool {
    node.items_at(keys)
        .iter()
        .filter_map(Node::as_str)
        .any(|item| words.contains(&item))
}

/// Whether a label selector takes the workload's own pods.
pub fn selects(selector: &Node, workload: &Workload) -> bool {
    selects_labels(selector, |key| workload.label(key))
}

/// Whether a label selector takes an object whose labels `label` gives.
pub fn selects_labels<'a>(selector: &Node, label: impl Fn(&str) -> Option<&'a str>) -> bool {
    let equals = |(key, value): &(Node, Node)| key.as_str().and_then(&label) == value.as_str();
    let holds = |test: &Node| {
        let value = test.str_at("key").and_then(&label);
        let is_listed = value.is_some_and(|value| lists(test, "values", &[value]));
        match test.str_at("operator") {
            Some("In") => is_listed,
            Some("NotIn") => !is_listed,
            Some("DoesNotExist") => value.is_none(),
            _ => value.is_some(),
        }
    };
    selector
        .get("matchLabels")
        .is_none_or(|labels| labels.entries().iter().all(equals))
        && selector.items_at("matchExpressions").iter().all(holds)
}

/// The port that a probe or a Service names. `None` if it is unknown, or may be another container's.
pub fn own_port(workload: &Workload, port: &Node) -> Option<u16> {
    let text = port.as_str()?;
    let declares = |container: &Node| {
        let is_it = |port: &&Node| {
            [port.str_at("name"), port.str_at("containerPort")].contains(&Some(text))
        };
        container
            .items_at("ports")
            .iter()
            .find(is_it)?
            .str_at("containerPort")?
            .parse()
            .ok()
    };
    let is_sidecar = |container: &Node| container.get("restartPolicy").is_some();
    let is_alone = workload.pod.items_at("spec.containers").len() == 1
        && !workload
            .pod
            .items_at("spec.initContainers")
            .iter()
            .any(is_sidecar);
    match declares(&workload.container) {
        None if is_alone => text.parse().ok(),
        declared => declared,
    }
}

/// Each HTTP listener, with its plugin.
pub fn endpoints(loaded: &Loaded) -> Vec<(&'static str, &Endpoint)> {
    let health = settings::<Health>(loaded).map(|(_, health)| ("health", &health.listen));
    let ready = settings::<Ready>(loaded).map(|(_, ready)| ("ready", &ready.listen));
    let metrics =
        settings::<Prometheus>(loaded).map(|(_, prometheus)| ("prometheus", &prometheus.listen));
    health
        .chain(ready)
        .chain(metrics)
        .chain(settings::<Pprof>(loaded).map(|(_, pprof)| ("pprof", &pprof.listen)))
        .collect()
}

/// Offers to make a plugin listen on every address.
pub fn open_up(problem: Problem, loaded: &Loaded, plugin: &str, endpoint: &Endpoint) -> Problem {
    let is_default = loaded.servers.sources.slice(endpoint.span) == plugin;
    let before = if is_default {
        format!("{plugin} ")
    } else {
        String::new()
    };
    respell(
        problem,
        loaded,
        endpoint.span,
        &format!("{before}:{}", endpoint.port_text),
    )
}

/// Where a plugin that concerns the whole process belongs.
pub fn main_block(loaded: &Loaded) -> Option<&Block> {
    let blocks = &loaded.servers.blocks;
    blocks
        .iter()
        .find(|block| block.keys.iter().any(|key| key.zone == "."))
        .or(blocks.first())
}

/// Whether it is the cluster's own DNS, and not a server that merely runs there.
pub fn serves_cluster(loaded: &Loaded, workload: &Workload) -> bool {
    workload.label("k8s-app") == Some("kube-dns")
        || workload.object.name() == "coredns" && workload.object.namespace() == Some("kube-system")
        || loaded
            .servers
            .blocks
            .iter()
            .any(|block| block.instance("kubernetes").is_some())
}

/// The Deployment that the whole cluster's lookups depend on.
pub struct Fleet<'a> {
    pub workload: &'a Workload,
    /// `None` for a placeholder.
    pub replicas: Option<u64>,
    pub autoscaler: Option<&'a Node>,
    /// Whether the Helm chart makes it, so that the user writes values and not objects.
    pub is_charted: bool,
}

impl<'a> Fleet<'a> {
    pub fn of(loaded: &'a Loaded) -> Option<Self> {
        let workload = whole(loaded).filter(|workload| workload.object.kind() == "Deployment")?;
        let replicas = workload
            .object
            .str_at("spec.replicas")
            .map_or(Some(1), |count| count.parse().ok());
        if !serves_cluster(loaded, workload) || loaded.configuration.carrier == Carrier::NodeCache {
            return None;
        }
        let autoscaler = loaded
            .configuration
            .objects
            .iter()
            .find(|object| scales(object, &workload.object));
        Some(Self {
            workload,
            replicas,
            autoscaler,
            is_charted: loaded.configuration.carrier == Carrier::Helm,
        })
    }

    pub fn has_several_pods(&self) -> bool {
        self.autoscaler.is_some() || self.replicas.is_some_and(|count| count > 1)
    }

    /// The line that gives the count or, without one, that of the kind.
    pub fn count_line(&self) -> &'a Node {
        let object = &self.workload.object;
        object
            .at("spec.replicas")
            .or(object.get("kind"))
            .unwrap_or(object)
    }

    /// A `matchLabels` value for its pods.
    pub fn labels(&self) -> String {
        let labels = self
            .workload
            .object
            .at("spec.selector.matchLabels")
            .or(self.workload.pod.at("metadata.labels"));
        let pair =
            |(key, value): &(Node, Node)| Some(format!("{}: {:?}", key.as_str()?, value.as_str()?));
        format!(
            "{{{}}}",
            labels
                .iter()
                .flat_map(|labels| labels.entries())
                .filter_map(pair)
                .collect::<Vec<_>>()
                .join(", ")
        )
    }

    /// The disruption budgets that cover its pods.
    pub fn budgets(&self, loaded: &'a Loaded) -> impl Iterator<Item = &'a Node> {
        let covers = |budget: &&Node| {
            budget
                .at("spec.selector")
                .is_some_and(|selector| selects(selector, self.workload))
        };
        beside(loaded, self.workload, "PodDisruptionBudget").filter(covers)
    }
}

/// A HorizontalPodAutoscaler or the like, or the cluster-proportional autoscaler, which is told its target by a flag.
fn scales(object: &Node, deployment: &Node) -> bool {
    let containers = object.items_at("spec.template.spec.containers").iter();
    let words = containers.flat_map(|container| {
        container
            .items_at("command")
            .iter()
            .chain(container.items_at("args"))
    });
    let mut targets = words.filter_map(|word| {
        word.as_str()?
            .trim_start_matches("--target=")
            .split_once('/')
    });
    object.str_at("spec.scaleTargetRef.name") == Some(deployment.name())
        && object.may_share_namespace(deployment)
        || targets.any(|(kind, name)| {
            kind.eq_ignore_ascii_case("deployment") && name == deployment.name()
        })
}

/// Where a ConfigMap is named, if that name has or will get the hash that Kustomize adds.
pub fn hashed_name(loaded: &Loaded, map: &Node) -> Option<Place> {
    if let Some(generated) = loaded
        .configuration
        .origin
        .generated
        .iter()
        .find(|generated| generated.name == map.name())
    {
        return if generated.is_hashed {
            Some(generated.place.clone())
        } else {
            None
        };
    }
    let is_hash = |end: &str| {
        end.len() == 10
            && end
                .chars()
                .all(|character| "2456789bcdfghkmt".contains(character))
    };
    let asks = map.at("metadata.annotations").and_then(|annotations| {
        annotations
            .get("kustomize.config.k8s.io/needs-hash")?
            .as_str()
    });
    let is_hashed = asks == Some("true")
        || map
            .name()
            .rsplit_once('-')
            .is_some_and(|(_, end)| is_hash(end));
    if !is_hashed {
        return None;
    }
    map.at("metadata.name").map(Node::place)
}

/// Whether this is the configuration that a cluster's pods ask, as far as its names and labels tell.
pub fn is_cluster_dns(loaded: &Loaded) -> bool {
    let configuration = &loaded.configuration;
    let is_stock_map =
        |map: &Node| map.name() == "coredns" && map.namespace() == Some("kube-system");
    let is_labelled = |workload: &Workload| workload.label("k8s-app") == Some("kube-dns");
    configuration.carrier != Carrier::NodeCache
        && (configuration.platform.is_some()
            || configuration.config_map.as_ref().is_some_and(is_stock_map)
            || configuration.workload.as_ref().is_some_and(is_labelled))
}

/// The namespace in which CoreDNS runs.
pub fn namespace(loaded: &Loaded) -> &str {
    let configuration = &loaded.configuration;
    let object = configuration
        .workload
        .as_ref()
        .map(|workload| &workload.object);
    let written = object
        .or(configuration.config_map.as_ref())
        .and_then(Node::namespace);
    written
        .or(configuration
            .platform
            .map(|platform| platform.spec.namespace))
        .unwrap_or("kube-system")
}

/// The value of a label on CoreDNS's pods. Without the workload, only the usual label of the cluster's DNS is known.
pub fn pod_label<'a>(loaded: &'a Loaded, key: &str) -> Option<&'a str> {
    match &loaded.configuration.workload {
        Some(workload) => workload.label(key),
        None if key == "k8s-app" && is_cluster_dns(loaded) => Some("kube-dns"),
        None => None,
    }
}

/// The Pod objects in the input that run this configuration.
pub fn pods(loaded: &Loaded) -> impl Iterator<Item = &Node> {
    /// A controller gives each generation of its pods these labels.
    const GENERATED: [&str; 3] = [
        "pod-template-hash",
        "controller-revision-hash",
        "pod-template-generation",
    ];
    let template = loaded
        .configuration
        .workload
        .as_ref()
        .and_then(|workload| workload.pod.at("metadata.labels"));
    let mut keys: Vec<&str> = template
        .iter()
        .flat_map(|labels| labels.entries())
        .filter_map(|(key, _)| key.as_str())
        .collect();
    keys.retain(|key| !GENERATED.contains(key));
    if keys.is_empty() {
        keys.push("k8s-app");
    }
    let objects = loaded.configuration.objects.iter();
    objects.filter(move |object| {
        let agrees = |key: &&str| {
            let value = object
                .at("metadata.labels")
                .and_then(|labels| labels.get(key)?.as_str());
            value.is_some() && value == pod_label(loaded, key)
        };
        object.kind() == "Pod"
            && object.namespace() == Some(namespace(loaded))
            && keys.iter().all(agrees)
    })
}
