//! The gaps in the Kubernetes objects that feed CoreDNS. All other objects are known not to matter.

use std::sync::Arc;

use coreplan_coredns::Servers;
use coreplan_syntax::path;

use super::container::image_and_command;
use crate::carriers::workload::facts::mounts;
use crate::configuration::{Configuration, Workload};
use crate::discover::Stray;
use crate::document::{Node, yaml};
use crate::record::{Feed, Gap, GapKind, Walker, tables};

pub(super) fn workload(walker: &mut Walker, workload: &Workload, objects: &[Node]) {
    if workload.object.kind() != "Pod" {
        walker.document(&workload.object, &tables::WORKLOAD);
    }
    walker.document(&workload.pod, &tables::POD);
    walker.document(&workload.container, &tables::CONTAINER);
    image_and_command(walker, &workload.container, ["command", "args"]);
    template_lines(walker, &workload.object);
    volumes(walker, workload, objects);
    services(walker, workload, objects);
    permissions(walker, workload, objects);
    for policy in
        beside(workload, objects).filter(|object| object.kind().ends_with("NetworkPolicy"))
    {
        let selector = policy
            .at("spec.podSelector")
            .or(policy.at("spec.endpointSelector"));
        let labels = selector
            .and_then(|selector| selector.get("matchLabels"))
            .map_or(&[][..], Node::entries);
        let has = |(key, value): &(Node, Node)| {
            key.as_str().and_then(|key| workload.label(key)) == value.as_str()
        };
        if let Some((key, spec)) = policy.entry("spec").filter(|_| labels.iter().all(has)) {
            walker.unevaluated(key, spec, "a network policy that covers CoreDNS", "spec");
        }
    }
}

/// Nothing is simulated for a workload without its Corefile, so all that could matter is a gap.
pub(super) fn stray(stray: &Stray) -> Vec<Gap> {
    let mut walker = Walker::new(Arc::new(|text| text));
    workload(&mut walker, &stray.workload, &stray.objects);
    let title = "a CoreDNS whose Corefile is not in the input";
    let keys = [
        "image",
        "command",
        "args",
        "env",
        "envFrom",
        "volumeMounts",
        "ports",
    ];
    for (key, value) in keys
        .iter()
        .filter_map(|key| stray.workload.container.entry(key))
    {
        walker.unevaluated(key, value, title, key.as_str().unwrap_or_default());
    }
    for volume in stray.workload.volumes() {
        walker.unevaluated(volume, volume, title, "volumes");
    }
    if let Some(none) = stray
        .workload
        .object
        .at("spec.replicas")
        .filter(|count| count.as_str() == Some("0"))
    {
        walker.unevaluated(none, none, title, "replicas");
    }
    walker.gaps
}

fn beside<'a>(workload: &'a Workload, objects: &'a [Node]) -> impl Iterator<Item = &'a Node> {
    objects
        .iter()
        .filter(|object| object.may_share_namespace(&workload.object))
}

/// Volumes whose content is not in the input, and other containers that can write to CoreDNS's.
fn volumes(walker: &mut Walker, workload: &Workload, objects: &[Node]) {
    for (reference, map) in workload.config_maps(objects) {
        match map {
            Some(map) => {
                walker.placeholders(reference);
                walker.document(map, &tables::CONFIG_MAP);
                template_lines(walker, map);
            }
            None => walker.unevaluated(reference, reference, "the pod", "volumes"),
        }
    }
    for volume in workload.volumes() {
        let sources = volume
            .at("projected.sources")
            .map_or(std::slice::from_ref(volume), Node::items);
        for source in sources.iter().filter(|source| {
            source.get("configMap").is_none() && source.entry("emptyDir").is_none()
        }) {
            walker.unevaluated(source, source, "the pod", "volumes");
            let name = source
                .str_at("secret.secretName")
                .or(source.str_at("secret.name"));
            for secret in beside(workload, objects)
                .filter(|object| object.kind() == "Secret" && Some(object.name()) == name)
            {
                if let Some((key, data)) = secret.entry("data") {
                    walker.unevaluated(key, data, "a Secret that CoreDNS mounts", "data");
                }
            }
        }
    }
    let others = ["spec.containers", "spec.initContainers"]
        .into_iter()
        .flat_map(|keys| workload.pod.items_at(keys));
    for other in others.filter(|other| other.str_at("name") != workload.container.str_at("name")) {
        // The API server refuses the whole pod for it. A patch that misnames its container leaves one.
        if other.get("image").is_none() && workload.is_whole() {
            walker.unevaluated(other, other, "the pod", "a container without an image");
        }
        let is_writable =
            |volume: &&Node| volume.get("configMap").is_none() && volume.get("secret").is_none();
        if workload
            .volumes()
            .filter(is_writable)
            .any(|volume| mounts(other, volume))
        {
            walker.unevaluated(
                other,
                other,
                "the pod",
                "a container that shares a volume with CoreDNS",
            );
        }
    }
}

fn services(walker: &mut Walker, workload: &Workload, objects: &[Node]) {
    let is_for_dns = |port: &Node| {
        port.str_at("protocol") == Some("UDP")
            || matches!(port.str_at("port"), Some("53" | "443" | "853"))
    };
    let mut has_service = false;
    for service in objects
        .iter()
        .filter(|object| object.kind() == "Service" && workload.is_behind(object))
    {
        let ports = service.at("spec.ports");
        if ports
            .is_some_and(|ports| ports.as_str().is_some() || ports.items().iter().any(is_for_dns))
        {
            has_service = true;
            walker.document(service, &tables::SERVICE);
            // The API server refuses the whole Service for such an entry.
            for entry in service
                .items_at("spec.ports")
                .iter()
                .filter(|entry| entry.get("port").is_none())
            {
                walker.unevaluated(entry, entry, "the Service", "spec.ports");
            }
            template_lines(walker, service);
        }
    }
    // The platform's own Service, which is not in the input, finds the pods by this label.
    if let Some(label) = workload
        .pod
        .at("metadata.labels.k8s-app")
        .filter(|_| !has_service)
    {
        walker.unevaluated(label, label, "the pod", "metadata.labels.k8s-app");
    }
}

/// The rule about permissions judges what a bound role grants, but cannot tell that a binding is gone.
fn permissions(walker: &mut Walker, workload: &Workload, objects: &[Node]) {
    let Some(account) = workload.pod.str_at("spec.serviceAccountName") else {
        return;
    };
    let named = |kind: &str, name: Option<&str>| {
        objects
            .iter()
            .find(|object| object.kind() == kind && Some(object.name()) == name)?
            .at("metadata.name")
    };
    if let Some(name) = named("ServiceAccount", Some(account)) {
        walker.unevaluated(name, name, "the pod's ServiceAccount", "metadata.name");
    }
    let is_own = |subject: &&Node| {
        subject.kind() == "ServiceAccount" && subject.str_at("name") == Some(account)
    };
    for binding in objects
        .iter()
        .filter(|object| object.kind().ends_with("RoleBinding"))
    {
        let Some(subject) = binding.items_at("subjects").iter().find(is_own) else {
            continue;
        };
        let title = format!("the pod's {}", binding.kind());
        walker.unevaluated(subject, subject, &title, "subjects");
        let Some((key, role)) = binding.entry("roleRef") else {
            continue;
        };
        walker.unevaluated(key, role, &title, "roleRef");
        if let Some(name) = named(role.kind(), role.str_at("name")) {
            walker.unevaluated(name, name, "the pod's role", "metadata.name");
        }
    }
}

/// ConfigMaps whose workload is not in the input, and which it must therefore find by their names.
pub(super) fn config_maps(walker: &mut Walker, configuration: &Configuration, servers: &Servers) {
    if configuration.workload.is_some() {
        return;
    }
    let is_read = |name: &str| {
        servers
            .sources
            .iter()
            .any(|(_, source)| path::file_name(&source.path) == name)
    };
    for map in configuration.config_map.iter().chain(&configuration.custom) {
        walker.document(map, &tables::CONFIG_MAP);
        template_lines(walker, map);
        if let Some(name) = map.at("metadata.name") {
            walker.unevaluated(name, name, "the ConfigMap", "metadata.name");
        }
        for (key, value) in map.get("data").map_or(&[][..], Node::entries) {
            let name = key.as_str().unwrap_or_default();
            let is_computed = key.located().is_some_and(|text| {
                !(configuration.container.prepare)(text)
                    .text()
                    .holes
                    .is_empty()
            });
            if key.place() == configuration.home {
                walker.unevaluated(key, key, "the ConfigMap", "the Corefile's key");
            } else if is_computed || !is_read(name) && !configuration.alternatives.is_empty() {
                // CoreDNS may read it under another name, or on another of the platforms that it may be for.
                walker.placeholders(key);
                walker.unevaluated(key, value, "the ConfigMap", &format!("data.{name}"));
            }
        }
    }
}

/// The lines of a template that were left out in order to parse the file of `object`.
pub(super) fn template_lines(walker: &mut Walker, object: &Node) {
    for lines in yaml::dropped_lines(object) {
        let help = "render the template with --via COMMAND";
        let gap = Gap::at(
            GapKind::Placeholder,
            lines.first_line(),
            "what the template renders here",
            help,
        );
        walker.gaps.push(gap.fed_by(Feed::lines(&lines)));
    }
}
