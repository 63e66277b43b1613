//! What the chart does to keep CoreDNS available: scaling, spreading and a disruption budget.

use super::chart::texts;
use super::releases::{Release, merged};
use super::render::is_set;
use crate::document::Node;

/// The value that switches an autoscaler on.
pub(super) fn autoscaler(release: &Release) -> Option<&Node> {
    let by_default = release.is_rke2.then_some(&release.home);
    let proportional = release.values.at("autoscaler.enabled").or(by_default);
    [proportional, release.values.at("hpa.enabled")]
        .into_iter()
        .flatten()
        .find(|switch| switch.as_str() != Some("false"))
}

/// What scales the pods and what limits their eviction.
pub(super) fn companions(release: &Release) -> Vec<Node> {
    let object = |at: &Node, kind, spec| {
        at.made_map([("kind", Some(at.made_text(kind))), ("spec", Some(spec))])
    };
    let scaler = autoscaler(release).map(|at| {
        object(
            at,
            "HorizontalPodAutoscaler",
            at.made_map([("scaleTargetRef", Some(texts(at, [("name", "coredns")])))]),
        )
    });
    let budget = release
        .values
        .get("podDisruptionBudget")
        .filter(|budget| is_set(budget))
        .map(|given| {
            let limits =
                ["minAvailable", "maxUnavailable"].map(|key| (key, given.get(key).cloned()));
            let spec = given.made_map(
                limits
                    .into_iter()
                    .chain([("selector", Some(selector(release)))]),
            );
            object(given, "PodDisruptionBudget", spec)
        });
    scaler.into_iter().chain(budget).collect()
}

/// The pods' labels. Those that hold the release's name are taken to be as the user's own selectors have them.
pub(super) fn labels(release: &Release) -> Node {
    const CHARTS: [&str; 3] = [
        "app.kubernetes.io/name",
        "app.kubernetes.io/instance",
        "k8s-app",
    ];
    let home = &release.home;
    let values = &release.values;
    let mut labels = vec![(CHARTS[0], Some(home.made_text("coredns")))];
    for rules in ["affinity", "topologySpreadConstraints"]
        .iter()
        .filter_map(|key| values.get(key))
    {
        rules.walk("", &mut |key, node| {
            let listed = node.str_at("key").zip(node.items_at("values").first());
            let (key, value) = listed.unwrap_or((key, node));
            labels.extend(CHARTS.contains(&key).then(|| (key, Some(value.clone()))));
            true
        });
    }
    let own = ["customLabels", "podLabels"]
        .iter()
        .filter_map(|key| values.get(key));
    let labels = labels
        .into_iter()
        .collect::<std::collections::BTreeMap<_, _>>();
    own.filter(|own| own.is_map())
        .fold(home.made_map(labels), |all, own| merged(&all, own))
}

fn selector(release: &Release) -> Node {
    release
        .home
        .made_map([("matchLabels", Some(labels(release)))])
}

/// RKE2's default affinity.
pub(super) fn one_a_node(release: &Release) -> Node {
    let home = &release.home;
    let by_node = home.made_text("kubernetes.io/hostname");
    let term = home.made_map([
        ("topologyKey", Some(by_node)),
        ("labelSelector", Some(selector(release))),
    ]);
    let required = home.made_map([(
        "requiredDuringSchedulingIgnoredDuringExecution",
        Some(home.made_list([term])),
    )]);
    home.made_map([("podAntiAffinity", Some(required))])
}
