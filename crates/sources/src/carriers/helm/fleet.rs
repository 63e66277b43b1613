//! What the chart does to keep CoreDNS available: scaling, spreading and a disruption budget.

use std::collections::BTreeMap;

use super::model::{Kind, Model};
use crate::charts::values::merged;
use crate::document::Node;

const NAME_LABEL: &str = "app.kubernetes.io/name";
const INSTANCE_LABEL: &str = "app.kubernetes.io/instance";
const APP_LABEL: &str = "k8s-app";

/// The value that switches an autoscaler on.
fn autoscaler(model: &Model) -> Option<&Node> {
    let switches = [
        ("autoscaler.enabled", model.is_rke2()),
        ("hpa.enabled", false),
    ];
    let (keys, _) = switches
        .into_iter()
        .find(|(keys, default)| model.is_on(keys, *default))?;
    Some(model.values.at(keys).unwrap_or(&model.home))
}

/// What scales the pods and what limits their eviction. One kind stands for both of the chart's autoscalers.
pub(super) fn companions(model: &Model) -> Vec<Node> {
    let scaler = autoscaler(model).map(|at| {
        let name = model
            .given("deployment.name")
            .cloned()
            .unwrap_or_else(|| model.full_name());
        let spec = at.made_map([("scaleTargetRef", Some(at.made_map([("name", Some(name))])))]);
        model.object(at, Kind::Autoscaler, None, [("spec", Some(spec))])
    });
    let budget = model.given("podDisruptionBudget").map(|given| {
        let spec = given.made_map([
            ("minAvailable", given.get("minAvailable").cloned()),
            ("maxUnavailable", given.get("maxUnavailable").cloned()),
            ("selector", Some(selector(model))),
        ]);
        model.object(given, Kind::DisruptionBudget, None, [("spec", Some(spec))])
    });
    scaler.into_iter().chain(budget).collect()
}

/// The labels that the chart gives its pods and selects them by.
///
/// They hold the release's name, which may not be known. So they are taken to be as the user's own selectors have them.
fn own_labels(model: &Model) -> Node {
    let home = &model.home;
    let stock_app = if model.is_rke2() {
        "kube-dns"
    } else {
        "coredns"
    };
    let app = model
        .given("k8sAppLabelOverride")
        .filter(|_| !model.is_rke2())
        .or(model.given("k8sApp"));
    let app = app.cloned().unwrap_or_else(|| home.made_text(stock_app));
    let mut labels = BTreeMap::from([
        (NAME_LABEL, Some(home.made_text(model.chart_name()))),
        (INSTANCE_LABEL, Some(home.made_text(&model.release_name))),
        (
            APP_LABEL,
            model.is_on("isClusterService", true).then_some(app),
        ),
    ]);
    for rules in ["affinity", "topologySpreadConstraints"]
        .iter()
        .filter_map(|key| model.values.get(key))
    {
        rules.walk("", &mut |key, node| {
            let listed = node.str_at("key").zip(node.items_at("values").first());
            let (key, value) = listed.unwrap_or((key, node));
            if let Some(label) = labels.get_mut(key) {
                *label = Some(value.clone());
            }
            true
        });
    }
    home.made_map(labels)
}

/// All of the pods' labels.
pub(super) fn labels(model: &Model) -> Node {
    let added = ["customLabels", "podLabels"]
        .iter()
        .filter_map(|key| model.values.get(key));
    added
        .filter(|added| added.is_map())
        .fold(own_labels(model), |all, added| merged(&all, added))
}

pub(super) fn selector(model: &Model) -> Node {
    model.home.made_map([("matchLabels", Some(labels(model)))])
}

/// RKE2's default affinity.
pub(super) fn one_a_node(model: &Model) -> Node {
    let home = &model.home;
    let term = home.made_map([
        (
            "topologyKey",
            Some(home.made_text("kubernetes.io/hostname")),
        ),
        ("labelSelector", Some(selector(model))),
    ]);
    let required = home.made_map([(
        "requiredDuringSchedulingIgnoredDuringExecution",
        Some(home.made_list([term])),
    )]);
    home.made_map([("podAntiAffinity", Some(required))])
}
