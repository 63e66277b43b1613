//! The objects that the chart makes of its values, as far as they bear on CoreDNS.

use coreplan_coredns::release::Version;

use super::fleet::{autoscaler, labels, one_a_node};
use super::releases::{Release, merged};
use super::render::{self, is_set};
use crate::document::yaml::Style;
use crate::document::{Node, Value};

/// No object of the user's can have this name.
const MAP: &str = "(chart)";

/// The first chart that has each CoreDNS release.
#[rustfmt::skip]
const APP_VERSIONS: &[(&str, &str)] = &[
    ("1.6.0", "1.6.1"), ("1.7.1", "1.6.2"), ("1.7.3", "1.6.3"), ("1.7.4", "1.6.4"), ("1.7.5", "1.6.5"),
    ("1.8.0", "1.6.6"), ("1.9.1", "1.6.7"), ("1.10.1", "1.6.9"), ("1.13.1", "1.7.0"), ("1.13.5", "1.7.1"),
    ("1.14.0", "1.8.0"), ("1.16.0", "1.8.4"), ("1.16.5", "1.8.6"), ("1.16.7", "1.8.7"), ("1.19.0", "1.9.1"),
    ("1.19.3", "1.9.2"), ("1.19.4", "1.9.3"), ("1.19.7", "1.9.4"), ("1.21.0", "1.10.1"), ("1.25.0", "1.11.0"),
    ("1.26.0", "1.11.1"), ("1.32.0", "1.11.3"), ("1.36.2", "1.11.4"), ("1.39.0", "1.12.0"), ("1.42.3", "1.12.2"),
    ("1.43.2", "1.12.3"), ("1.45.0", "1.13.1"),
];
const NEWEST_KNOWN: &str = "1.46.2";

/// The release in the chart's own image, with the chart's version, if that is exact and known.
pub(super) fn coredns_of(release: &Release) -> Option<(coreplan_coredns::Release, &str)> {
    let written = release
        .chart_version
        .as_deref()
        .filter(|_| !release.is_rke2)?;
    let version = Version::parse(written.trim_start_matches('v'))
        .filter(|version| Some(*version) <= Version::parse(NEWEST_KNOWN))?;
    let (_, coredns) = APP_VERSIONS
        .iter()
        .rfind(|(first, _)| Version::parse(first) <= Some(version))?;
    let known = coreplan_coredns::Release::of(Version::parse(coredns)?)?;
    release
        .values
        .at("image.tag")
        .is_none_or(|tag| !is_set(tag))
        .then_some((known, written))
}

pub(super) fn config_map(release: &Release) -> Node {
    let home = &release.home;
    let corefile = (
        home.made_text("Corefile"),
        home.with_value(Value::Text(render::corefile(release))),
    );
    let zone = |file: &Node| Some((file.get("filename")?.clone(), file.get("contents")?.clone()));
    let data = [corefile]
        .into_iter()
        .chain(release.values.items_at("zoneFiles").iter().filter_map(zone));
    home.made_map([
        ("kind", Some(home.made_text("ConfigMap"))),
        ("metadata", Some(texts(home, [("name", MAP)]))),
        ("data", Some(home.with_value(Value::Map(data.collect())))),
    ])
}

pub(super) fn deployment(release: &Release) -> Node {
    let home = &release.home;
    let values = &release.values;
    let given = |keys: &str| values.at(keys).filter(|value| is_set(value)).cloned();
    let is_on = |keys, default: bool| {
        values
            .str_at(keys)
            .map_or(default, |value| value != "false")
    };
    let lists = [
        "zoneFiles",
        "extraVolumes",
        "extraVolumeMounts",
        "extraSecrets",
    ];
    let is_whole =
        release.unread.is_empty() && lists.iter().all(|key| values.str_at(key).is_none());
    // Without a selector and labels it is read as a patch, which may lack any field.
    let labels = is_whole.then(|| labels(release));
    let secrets = values.items_at("extraSecrets").iter().map(|secret| {
        secret.made_map([
            ("name", secret.get("name").cloned()),
            ("secret", Some(secret.made_map([]))),
        ])
    });
    let own = home.made_map([
        ("name", Some(home.made_text(MAP))),
        ("configMap", Some(texts(home, [("name", MAP)]))),
    ]);
    let volumes = [own]
        .into_iter()
        .chain(secrets)
        .chain(values.items_at("extraVolumes").iter().cloned());
    let policy = given("deployment.dnsPolicy").unwrap_or_else(|| home.made_text("Default"));
    let pod = home.made_map([
        (
            "containers",
            Some(home.made_list([container(release, is_whole)])),
        ),
        ("volumes", Some(home.made_list(volumes))),
        (
            "dnsPolicy",
            is_on("isClusterService", true).then_some(policy),
        ),
        ("serviceAccountName", Some(home.made_text(MAP))),
        ("dnsConfig", given("deployment.dnsConfig")),
        ("securityContext", given("podSecurityContext")),
        (
            "affinity",
            given("affinity").or_else(|| release.is_rke2.then(|| one_a_node(release))),
        ),
        (
            "topologySpreadConstraints",
            given("topologySpreadConstraints"),
        ),
        (
            "terminationGracePeriodSeconds",
            given("terminationGracePeriodSeconds"),
        ),
    ]);
    let template = home.made_map([
        (
            "metadata",
            Some(home.made_map([("labels", labels.clone())])),
        ),
        ("spec", Some(pod)),
    ]);
    let replicas = values
        .get("replicaCount")
        .cloned()
        .or(is_whole.then(|| number(home, "1")));
    let spec = home.made_map([
        (
            "replicas",
            replicas.filter(|_| autoscaler(release).is_none()),
        ),
        (
            "selector",
            labels.map(|labels| home.made_map([("matchLabels", Some(labels))])),
        ),
        ("template", Some(template)),
    ]);
    home.made_map([
        ("kind", Some(home.made_text("Deployment"))),
        ("metadata", Some(texts(home, [("name", "coredns")]))),
        ("spec", Some(spec)),
    ])
}

fn container(release: &Release, is_whole: bool) -> Node {
    let home = &release.home;
    let values = &release.values;
    let probe = |name: &str, path, port| {
        let enabled = values.get(name).and_then(|probe| probe.get("enabled"));
        let at = enabled.unwrap_or(home);
        let request = at.made_map([
            ("path", Some(at.made_text(path))),
            ("port", Some(number(at, port))),
        ]);
        enabled
            .map_or(is_whole, |switch| switch.as_str() == Some("true"))
            .then(|| at.made_map([("httpGet", Some(request))]))
    };
    let extra = ["extraSecrets", "extraVolumeMounts"]
        .into_iter()
        .flat_map(|key| values.items_at(key))
        .cloned();
    let mounts = [texts(home, [("name", MAP), ("mountPath", "/etc/coredns")])]
        .into_iter()
        .chain(extra);
    let one = |word| Some(home.made_list([home.made_text(word)]));
    let capabilities = home.made_map([("add", one("NET_BIND_SERVICE")), ("drop", one("ALL"))]);
    let security = home.made_map([("capabilities", Some(capabilities))]);
    home.made_map([
        ("name", Some(home.made_text("coredns"))),
        ("image", Some(image(release))),
        (
            "args",
            Some(
                home.made_list(["-conf", "/etc/coredns/Corefile"].map(|word| home.made_text(word))),
            ),
        ),
        ("env", values.get("env").cloned()),
        ("volumeMounts", Some(home.made_list(mounts))),
        ("livenessProbe", probe("livenessProbe", "/health", "8080")),
        ("readinessProbe", probe("readinessProbe", "/ready", "8181")),
        (
            "securityContext",
            values
                .get("securityContext")
                .map(|given| merged(&security, given)),
        ),
    ])
}

fn image(release: &Release) -> Node {
    let values = &release.values;
    let stock = if release.is_rke2 {
        "rancher/hardened-coredns"
    } else {
        "coredns/coredns"
    };
    let tag = values.at("image.tag").filter(|tag| is_set(tag));
    let implied =
        || coredns_of(release).map_or("latest".into(), |(coredns, _)| coredns.to_string());
    let version = tag
        .and_then(Node::as_str)
        .map_or_else(implied, String::from);
    tag.unwrap_or(&release.home).made_text(&format!(
        "{}:{version}",
        values.str_at("image.repository").unwrap_or(stock)
    ))
}

pub(super) fn texts<const COUNT: usize>(at: &Node, entries: [(&str, &str); COUNT]) -> Node {
    at.made_map(entries.map(|(key, text)| (key, Some(at.made_text(text)))))
}

fn number(at: &Node, digits: &str) -> Node {
    at.with_value(Value::Scalar(digits.into(), Style::Plain))
}
