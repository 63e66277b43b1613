//! The Deployment that the chart makes of its values.

use super::edition::Feature;
use super::fleet::{labels, one_a_node, selector};
use super::model::{Kind, Model, plain, texts, words};
use crate::charts::Scalar;
use crate::charts::values::merged;
use crate::document::Node;

const VOLUME: &str = "config-volume";

pub(super) fn deployment(model: &Model) -> Node {
    let home = &model.home;
    // Without a selector and labels it is read as a patch, which may lack any field.
    let (labels, selector) = model
        .is_whole
        .then(|| (labels(model), selector(model)))
        .unzip();
    let template = home.made_map([
        ("metadata", Some(home.made_map([("labels", labels)]))),
        ("spec", Some(pod(model))),
    ]);
    let is_scaled = model.is_on("autoscaler.enabled", model.is_rke2())
        || model.is_on("hpa.enabled", false) && model.edition.has(Feature::HpaHasTheCount);
    let replicas = match model.values.get("replicaCount") {
        _ if is_scaled => None,
        None if model.is_whole => Some(plain(home, "1")),
        given => given.cloned(),
    };
    let spec = home.made_map([
        ("replicas", replicas),
        ("selector", selector),
        ("template", Some(template)),
    ]);
    model.object(
        home,
        Kind::Deployment,
        model.given("deployment.name"),
        [("spec", Some(spec))],
    )
}

pub(super) fn service_account(model: &Model) -> Node {
    match model.given("serviceAccount.name") {
        Some(name) => name.clone(),
        None if model.is_rke2() => model.home.made_text("coredns"),
        None if model.is_on("serviceAccount.create", false) => model.full_name(),
        None => model.home.made_text("default"),
    }
}

fn pod(model: &Model) -> Node {
    let home = &model.home;
    let given = |keys: &str| model.given(keys).cloned();
    let given_with = |feature, keys: &str| given(keys).filter(|_| model.edition.has(feature));
    let policy = given_with(Feature::DnsPolicy, "deployment.dnsPolicy")
        .unwrap_or_else(|| home.made_text("Default"));
    let no_token = model
        .values
        .get("automountServiceAccountToken")
        .filter(|switch| {
            model.edition.has(Feature::TokenSwitch)
                && Scalar::of(switch) == Some(Scalar::Bool(false))
        });
    let affinity = match given("affinity") {
        None if model.is_rke2() => Some(one_a_node(model)),
        given => given,
    };
    home.made_map([
        ("containers", Some(home.made_list([container(model)]))),
        ("volumes", Some(volumes(model))),
        (
            "dnsPolicy",
            model.is_on("isClusterService", true).then_some(policy),
        ),
        (
            "dnsConfig",
            given_with(Feature::DnsPolicy, "deployment.dnsConfig"),
        ),
        ("serviceAccountName", Some(service_account(model))),
        (
            "automountServiceAccountToken",
            no_token.map(|switch| plain(switch, "false")),
        ),
        ("securityContext", given("podSecurityContext")),
        ("affinity", affinity),
        (
            "topologySpreadConstraints",
            given("topologySpreadConstraints"),
        ),
        (
            "terminationGracePeriodSeconds",
            given("terminationGracePeriodSeconds"),
        ),
    ])
}

fn volumes(model: &Model) -> Node {
    let home = &model.home;
    let own = home.made_map([
        ("name", Some(home.made_text(VOLUME))),
        (
            "configMap",
            Some(home.made_map([("name", Some(model.full_name()))])),
        ),
    ]);
    let secrets = model.values.items_at("extraSecrets").iter().map(|secret| {
        let name = secret.get("name").cloned();
        secret.made_map([
            ("name", name.clone()),
            ("secret", Some(secret.made_map([("secretName", name)]))),
        ])
    });
    let extra = model.values.items_at("extraVolumes").iter().cloned();
    home.made_list([own].into_iter().chain(secrets).chain(extra))
}

fn container(model: &Model) -> Node {
    let home = &model.home;
    let values = &model.values;
    let own_mount = texts(home, [("name", VOLUME), ("mountPath", "/etc/coredns")]);
    let extra = ["extraSecrets", "extraVolumeMounts"]
        .into_iter()
        .flat_map(|key| values.items_at(key));
    let dropped = model
        .edition
        .has(Feature::DropsCapabilities)
        .then(|| words(home, &["ALL"]));
    let capabilities = home.made_map([
        ("add", Some(words(home, &["NET_BIND_SERVICE"]))),
        ("drop", dropped),
    ]);
    let security = home.made_map([("capabilities", Some(capabilities))]);
    home.made_map([
        ("name", Some(home.made_text("coredns"))),
        ("image", Some(image(model))),
        (
            "args",
            Some(words(home, &["-conf", "/etc/coredns/Corefile"])),
        ),
        ("env", values.get("env").cloned()),
        (
            "volumeMounts",
            Some(home.made_list([own_mount].into_iter().chain(extra.cloned()))),
        ),
        (
            "livenessProbe",
            probe(model, "livenessProbe", "/health", "8080"),
        ),
        (
            "readinessProbe",
            probe(model, "readinessProbe", "/ready", "8181"),
        ),
        (
            "securityContext",
            values
                .get("securityContext")
                .map(|given| merged(&security, given)),
        ),
    ])
}

/// Values that could not be read may turn a probe off, so it is then there only if it is asked for.
fn probe(model: &Model, name: &str, path: &str, port: &str) -> Option<Node> {
    let switch = format!("{name}.enabled");
    let at = model.values.at(&switch).unwrap_or(&model.home);
    let may_be_filled = at.as_str().is_some_and(|text| text.contains(['$', '{']));
    if !model.is_on(&switch, model.is_whole) || may_be_filled && model.values.at(&switch).is_some()
    {
        return None;
    }
    let request = at.made_map([
        ("path", Some(at.made_text(path))),
        ("port", Some(plain(at, port))),
    ]);
    Some(at.made_map([("httpGet", Some(request))]))
}

pub(super) fn image(model: &Model) -> Node {
    let stock = if model.is_rke2() {
        "rancher/hardened-coredns"
    } else {
        "coredns/coredns"
    };
    let repository = model.values.str_at("image.repository").unwrap_or(stock);
    let tag = model.given("image.tag");
    let version = match tag.and_then(Node::as_str) {
        Some(tag) => tag.into(),
        None if model.has_known_edition => model.edition.coredns.to_string(),
        None => "latest".into(),
    };
    tag.unwrap_or(&model.home)
        .made_text(&format!("{repository}:{version}"))
}
