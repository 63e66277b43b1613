//! The values of the k8s-gateway chart, which runs CoreDNS with the plugin `k8s_gateway`.
//!
//! Models `chart/templates/configmap.yaml` and `chart/values.yaml` of k8s-gateway/k8s_gateway.

use coreplan_coredns::Release;
use coreplan_coredns::release::Version;

use super::generated::Generated;
use super::{COREFILE, Draft, Scope};
use crate::configuration::Carrier;
use crate::container::{Content, Mount};
use crate::document::Node;
use crate::error::Error;
use crate::record::Fields;

const CHART: &str = "k8s-gateway";
const PORT: u16 = 1053;

/// The first version of the chart that came with each release of CoreDNS.
#[rustfmt::skip]
const RELEASES: &[(&str, &str)] = &[
    ("1.0.0", "1.8.0"), ("1.0.6", "1.8.3"), ("1.1.6", "1.9.1"), ("1.1.10", "1.9.3"), ("2.0.0", "1.10.0"),
    ("2.0.3", "1.10.1"), ("2.1.0", "1.11.1"), ("2.4.1", "1.12.0"), ("3.1.0", "1.12.1"), ("3.2.1", "1.12.2"),
    ("3.2.5", "1.12.3"), ("3.2.8", "1.13.1"), ("3.3.0", "1.13.2"), ("3.4.1", "1.14.0"), ("3.4.2", "1.14.2"),
    ("3.7.2", "1.14.4"),
];

/// What `extraZonePlugins` gives by default.
const USUAL_PLUGINS: &str = "    log
    errors
    health {
        lameduck 5s
    }
    ready
    prometheus 0.0.0.0:9153
    forward . /etc/resolv.conf
    loop
    reload
    loadbalance
";

#[rustfmt::skip]
const FIELDS: Fields = Fields {
    title: "the values of the k8s-gateway chart",
    evaluated: &[
        "domain", "apex", "ttl", "secondary", "watchedResources", "fallthrough", "scheme", "debug", "dnsChallenge",
        "extraZonePlugins", "zoneFiles",
    ],
    irrelevant: &[
        "affinity", "customLabels", "fullnameOverride", "nameOverride", "nodeSelector", "podAnnotations",
        "priorityClassName", "replicaCount", "resources", "tolerations", "topologySpreadConstraints",
    ],
    unevaluated: &[],
};

pub(super) fn find(scope: &Scope) -> Result<Vec<Draft>, Error> {
    let mut drafts = Vec::new();
    for object in scope.objects.iter() {
        if let Some((values, version)) = values_of(object)
            && let Some((key, domain)) = values.entry("domain")
            && domain.as_str().is_some_and(|domain| !domain.is_empty())
        {
            let mut draft = scope.draft(Carrier::Operator, key.place());
            draft.implied_release = shipped(version);
            fill(&mut draft, values, domain);
            drafts.push(draft);
        }
    }
    Ok(drafts)
}

/// The chart's values and version, from a HelmRelease of Flux or from a file of values.
fn values_of(object: &Node) -> Option<(&Node, Option<&str>)> {
    if object.kind().is_empty() && object.get("extraZonePlugins").is_some() {
        return Some((object, None));
    }
    let chart = object
        .str_at("spec.chart.spec.chart")
        .or(object.str_at("spec.chartRef.name"));
    if object.kind() != "HelmRelease" || chart != Some(CHART) {
        return None;
    }
    Some((
        object.at("spec.values")?,
        object.str_at("spec.chart.spec.version"),
    ))
}

/// The release that a version of the chart brings. Without an exact version, it is that of the newest chart.
fn shipped(version: Option<&str>) -> Option<(Release, String)> {
    let version = version.and_then(|text| Version::parse(text.trim_start_matches('v')));
    let (_, release) = RELEASES
        .iter()
        .rfind(|(first, _)| version.is_none() || Version::parse(first) <= version)?;
    Some((Release::parse(release)?, format!("the {CHART} chart")))
}

fn fill(draft: &mut Draft, values: &Node, domain: &Node) {
    let mut text = Generated::default();
    if let Some(scheme) = values.get("scheme") {
        text.value(scheme);
    }
    text.because(domain, &format!(".:{PORT}")).fixed(" {\n");
    if let Some(switch) = switched_on(values, "debug") {
        text.fixed("    ").because(switch, "debug").fixed("\n");
    }
    challenge(&mut text, values, domain);
    gateway(&mut text, values, domain);
    match values.get("extraZonePlugins") {
        Some(plugins) => plugins
            .items()
            .iter()
            .for_each(|plugin| extra_plugin(&mut text, plugin)),
        None => {
            text.fixed(USUAL_PLUGINS);
        }
    }
    for file in values.items_at("zoneFiles") {
        draft.container.mounts.extend(zone_file(&mut text, file));
    }
    text.fixed("}\n");
    draft
        .container
        .mounts
        .push(Mount::exact(COREFILE, Content::File(text.finish())));
    draft.pod_port = Some(PORT);
    draft.image.extra_plugins.push("k8s_gateway".into());
    draft.image.custom = values.at("image.repository").is_some();
    draft.record.read(values, &FIELDS);
}

/// The value `enabled` under `key`, if it is true.
fn switched_on<'a>(values: &'a Node, key: &str) -> Option<&'a Node> {
    values
        .get(key)?
        .get("enabled")
        .filter(|switch| switch.to_json() == true || switch.as_str() == Some("true"))
}

/// Writes the `template` that sends the DNS challenges of ACME to another domain.
fn challenge(text: &mut Generated, values: &Node, domain: &Node) {
    let (Some(switch), Some(target)) = (
        switched_on(values, "dnsChallenge"),
        values.at("dnsChallenge.domain"),
    ) else {
        return;
    };
    let pattern = domain.as_str().unwrap_or_default().replace('.', "[.]");
    text.fixed("    ")
        .because(switch, "template IN ANY ")
        .value(domain);
    text.fixed(" {\n        ").because(
        switch,
        &format!("match \"_acme-challenge[.](.*)[.]{pattern}\""),
    );
    text.fixed("\n        ").because(
        switch,
        "answer \"{{ .Name }} 5 IN CNAME {{ index .Match 1 }}.",
    );
    text.value(target).fixed("\"\n        fallthrough\n    }\n");
}

fn gateway(text: &mut Generated, values: &Node, domain: &Node) {
    text.fixed("    ")
        .because(domain, "k8s_gateway ")
        .value(domain)
        .fixed(" {\n");
    for option in ["apex", "ttl", "secondary"] {
        if let Some(value) = given(values, option) {
            text.fixed(&format!("        {option} "))
                .value(value)
                .fixed("\n");
        }
    }
    let resources = values.items_at("watchedResources");
    if !resources.is_empty() {
        text.fixed("        resources")
            .each(" ", resources)
            .fixed("\n");
    }
    fall_through(text, values);
    text.fixed("    }\n");
}

fn fall_through(text: &mut Generated, settings: &Node) {
    if let Some(switch) = switched_on(settings, "fallthrough") {
        text.fixed("        ").because(switch, "fallthrough");
        text.each(" ", settings.items_at("fallthrough.zones"))
            .fixed("\n");
    }
}

fn extra_plugin(text: &mut Generated, plugin: &Node) {
    let Some(name) = plugin.get("name") else {
        return;
    };
    text.fixed("    ").value(name);
    if let Some(parameters) = given(plugin, "parameters") {
        text.fixed(" ").value(parameters);
    }
    if let Some(block) = given(plugin, "configBlock") {
        text.fixed(" {\n        ").value(block).fixed("\n    }");
    }
    text.fixed("\n");
}

/// Writes the `file` for a zone file, and gives the mount that holds the file.
fn zone_file(text: &mut Generated, file: &Node) -> Option<Mount> {
    let name = given(file, "filename")?;
    text.fixed("    ")
        .because(name, "file /etc/coredns/")
        .value(name);
    if let Some(domains) = given(file, "domains") {
        text.fixed(" ").value(domains);
    }
    text.fixed(" {\n");
    fall_through(text, file);
    text.fixed("    }\n");
    let path = format!("/etc/coredns/{}", name.as_str()?);
    Some(Mount::exact(
        &path,
        Content::File(file.get("contents")?.located()?),
    ))
}

/// A value that is not empty.
fn given<'a>(map: &'a Node, key: &str) -> Option<&'a Node> {
    map.get(key)
        .filter(|value| value.as_str().is_some_and(|text| !text.is_empty()))
}
