//! The Deployment, DaemonSet, StatefulSet or Pod that runs CoreDNS, and all that it gives the process.

mod arguments;
mod env;
pub(crate) mod facts;
mod pod;
mod search;
mod services;
mod volumes;

use std::collections::HashMap;

use super::config_map::{CUSTOM, corefile_keys};
use super::{Draft, Scope, node_cache};
use crate::configuration::{Carrier, Workload};
use crate::document::Node;
use crate::error::Error;
use crate::image::Build;
use crate::platforms::Platform;
use crate::record::{Gap, GapKind};
use arguments::Arguments;
use pod::{Maps, Pod};
use volumes::Volumes;

/// What the stock image or the kubelet puts in every container.
#[rustfmt::skip]
const ALWAYS_THERE: &[&str] = &[
    "/etc/resolv.conf", "/etc/hosts", "/etc/hostname", "/etc/ssl", "/etc/pki", "/var/run/secrets", "/run/secrets",
    "/dev", "/proc", "/tmp", "/usr",
];

#[derive(Default)]
pub(super) struct Found {
    /// One for each container that runs CoreDNS on a Corefile of the input.
    pub drafts: Vec<Draft>,
    /// The ConfigMaps that those mount.
    pub mounted: Vec<Node>,
    /// One for each container whose Corefile is not in the input.
    pub strays: Vec<Gap>,
}

pub(super) fn find(scope: &Scope, maps: &[&Node]) -> Result<Found, Error> {
    let mut by_name = Maps::new();
    for map in maps.iter() {
        by_name.entry(map.name()).or_default().push(map);
    }
    let services: Vec<&Node> = scope
        .objects
        .iter()
        .filter(|object| object.kind() == "Service")
        .collect();
    let mut found = Found::default();
    for workload in scope.objects.iter().flat_map(containers) {
        let place = workload
            .container
            .get("image")
            .unwrap_or(&workload.container)
            .place();
        if let Some((draft, volumes)) = read(scope, workload, &by_name, &services)? {
            found.drafts.push(draft);
            found
                .mounted
                .extend(volumes.maps.into_iter().map(|(map, _)| map));
        } else {
            let message = "this container, since the Corefile that it reads is not in the input";
            let help = "compare the volume's ConfigMap with that ConfigMap's name and namespace, or pass --mount";
            found
                .strays
                .push(Gap::at(GapKind::Missing, place, message, help));
        }
    }
    tell_apart(&mut found.drafts);
    Ok(found)
}

/// Workloads that share a Corefile are known by their own places.
fn tell_apart(drafts: &mut [Draft]) {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for draft in drafts.iter() {
        *counts.entry(draft.home.to_string()).or_default() += 1;
    }
    for draft in drafts
        .iter_mut()
        .filter(|draft| counts[&draft.home.to_string()] > 1)
    {
        if let Some(workload) = &draft.workload {
            draft.home = workload
                .container
                .get("image")
                .unwrap_or(&workload.container)
                .place();
            draft.name = draft.home.file().into();
        }
    }
}

/// The containers of `object` that may run CoreDNS.
pub(crate) fn containers(object: &Node) -> Vec<Workload> {
    let pod = match object.kind() {
        "Deployment" | "DaemonSet" | "StatefulSet" => object.at("spec.template"),
        // A dump of a cluster has each workload's pods as well.
        "Pod" if object.items_at("metadata.ownerReferences").is_empty() => Some(object),
        _ => None,
    };
    let Some(pod) = pod else { return Vec::new() };
    let containers = pod
        .items_at("spec.containers")
        .iter()
        .filter(|container| may_run_coredns(container));
    containers
        .map(|container| Workload {
            object: object.clone(),
            pod: pod.clone(),
            container: container.clone(),
        })
        .collect()
}

/// Autoscalers, operators and reloaders have CoreDNS's name too, and some mount its Corefile.
fn may_run_coredns(container: &Node) -> bool {
    let Some(image) = container.str_at("image") else {
        return false;
    };
    let words = || {
        ["command", "args"]
            .into_iter()
            .flat_map(|key| container.items_at(key))
            .filter_map(Node::as_str)
    };
    let has_conf = words()
        .flat_map(|word| word.split([' ', '=']))
        .any(|word| word == "-conf" || word == "--conf");
    let name = image
        .rsplit('/')
        .next()
        .and_then(|name| name.split([':', '@']).next());
    Build::of(image) != Build::Custom
        || [name, container.str_at("name")].contains(&Some("coredns"))
        || has_conf && (image.contains("coredns") || words().any(|word| word.contains("Corefile")))
}

fn read(
    scope: &Scope,
    workload: Workload,
    maps: &Maps,
    services: &[&Node],
) -> Result<Option<(Draft, Volumes)>, Error> {
    let home = workload
        .object
        .at("metadata.name")
        .unwrap_or(&workload.object)
        .place();
    let mut draft = Draft {
        workload: Some(workload.clone()),
        ..scope.draft(Carrier::ConfigMap, home)
    };
    let mut pod = Pod {
        workload,
        maps,
        placeholders: scope.placeholders(&draft),
    };
    let Some(written) = pod.workload.container.get("image").and_then(Node::located) else {
        return Ok(None);
    };
    draft.platform = draft
        .platform
        .or(Platform::marked_in(written.content()))
        .or_else(|| marked_by_corefile(&pod));
    pod.placeholders = scope.placeholders(&draft);
    let image = pod.placeholders.prepare(written);
    let build = Build::of(image.content());
    draft.image.custom = build == Build::Custom;
    draft.stated_release =
        Some(image.clone()).filter(|image| build.states_release(image.content()));

    let (env, has_whole_env) = env::read(&pod);
    let arguments = Arguments::read(&pod, &env);
    let mut volumes = Volumes::read(&pod, draft.platform);
    if build == Build::NodeCache {
        node_cache::apply(
            &mut draft,
            node_cache_facts(&pod, &arguments, services, image.content()),
        );
    }
    let release = scope.release(&draft)?.release;
    let is_known = build != Build::Custom && pod.workload.is_whole();
    let container = &mut draft.container;
    (container.env, container.env_is_declared) = (env, is_known && has_whole_env);
    container.files_are_exact = is_known && !volumes.has_gaps;
    if !scope.surroundings.settings.closed_world {
        container
            .mounts
            .extend(ALWAYS_THERE.iter().map(|path| volumes::unknown(path)));
    }
    container.mounts.append(&mut volumes.mounts);
    container.working_directory = pod
        .string(&pod.workload.container, "workingDir")
        .map_or(build.working_directory(release).into(), |folder| {
            coreplan_syntax::path::join("/", &folder)
        });
    draft.diagnostics.append(&mut volumes.diagnostics);
    draft.record.gaps.append(&mut volumes.gaps);
    draft.custom = volumes
        .maps
        .iter()
        .map(|(map, _)| map)
        .find(|map| map.name() == CUSTOM && corefile_keys(map).is_empty())
        .cloned();
    listen(&mut draft, &pod, &arguments, services);
    let search = search::Search {
        scope,
        pod: &pod,
        arguments: &arguments,
        volumes: &volumes,
        build,
        release,
    };
    Ok(search.settle(&mut draft).map(|()| (draft, volumes)))
}

fn marked_by_corefile(pod: &Pod) -> Option<Platform> {
    let maps = pod
        .workload
        .pod
        .items_at("spec.volumes")
        .iter()
        .filter_map(|volume| pod.map(volume.get("configMap")?));
    maps.filter_map(|map| map.str_at("data.Corefile"))
        .find_map(Platform::marked_in)
}

fn node_cache_facts<'a>(
    pod: &Pod,
    arguments: &Arguments,
    services: &[&Node],
    image: &'a str,
) -> node_cache::Facts<'a> {
    let name = arguments.value("upstreamsvc").unwrap_or("kube-dns".into());
    let upstream = services.iter().find(|service| {
        service.name() == name && service.may_share_namespace(&pod.workload.object)
    });
    let cluster_dns =
        upstream.and_then(|service| Some(services::addresses(service, pod).first()?.to_string()));
    node_cache::Facts {
        image: Some(image),
        addresses: arguments.value("localip"),
        cluster_dns,
    }
}

/// Sets the ports and addresses by which queries arrive.
fn listen(draft: &mut Draft, pod: &Pod, arguments: &Arguments, services: &[&Node]) {
    if let Some(flag) = arguments.flag(&["dns.port", "p"]) {
        draft.default_port = flag.value.and_then(|port| port.parse().ok());
        if draft.default_port.is_none() {
            let what = "which port this is, so blocks without one are taken to use 53";
            let help = "give its value with --var or --env";
            draft
                .record
                .add(Gap::new(GapKind::Values, &flag.node, what, help));
        }
    }
    for service in services
        .iter()
        .filter(|service| pod.workload.is_behind(service))
    {
        draft
            .service_addresses
            .extend(services::addresses(service, pod));
        draft.ports.extend(services::ports(service, pod));
        draft.pod_port = draft.pod_port.or(services::dns_port(service, pod));
    }
}
