use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_coredns::setup::Value;
use coreplan_sources::Workload;
use coreplan_syntax::Span;

use super::reading::deployed::{self, manifest};
use super::reading::{add_inside, compose, has_gaps, stanzas};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "no-reload",
    severity: Severity::Note,
    summary: "A change to the ConfigMap does not reach the running pods.",
    explanation: "Without `reload`, CoreDNS reads its Corefile once. A change then takes effect, or fails, only at \
        the next restart. The kubelet never updates a file that is mounted with `subPath`, so there `reload` does not \
        help. Nor does it in Compose, for a file that is mounted alone and then replaced. \
        The rule is silent if a change rolls the pods: with a hash in the ConfigMap's name or in an \
        annotation.",
    cure: "Add `reload`, and mount the ConfigMap as a folder.",
    example: manifest!(
        " # fires
        kubernetes cluster.local
",
        "
"
    ),
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    stale(loaded)
        .into_iter()
        .chain(mounted_alone(loaded))
        .collect()
}

/// The workload, if a change to its ConfigMap leaves its pods running.
fn unrolled(loaded: &Loaded) -> Option<&Workload> {
    let map = loaded.configuration.config_map.as_ref()?;
    if deployed::hashed_name(loaded, map).is_some() || map.str_at("immutable") == Some("true") {
        return None;
    }
    deployed::whole(loaded).filter(|workload| !workload.is_rolled_by_annotation())
}

fn stale(loaded: &Loaded) -> Option<Problem> {
    unrolled(loaded)?;
    let has_reload = loaded
        .servers
        .blocks
        .iter()
        .any(|block| block.instance("reload").is_some());
    if has_reload || has_gaps(loaded) {
        return None;
    }
    let block = deployed::main_block(loaded)?;
    let message =
        "without `reload`, a change to this ConfigMap takes effect only when the pods next restart";
    Some(add_inside(
        Problem::new(block.head(), message),
        loaded,
        block.head(),
        "reload",
        Safety::Unsafe,
    ))
}

/// A file that CoreDNS reads again when it changes, and the directive that does so.
struct Watched<'a> {
    path: &'a str,
    plugin: &'static str,
    line: Span,
}

fn watched(loaded: &Loaded) -> Vec<Watched<'_>> {
    let mut files = Vec::new();
    for (instance, stanza) in stanzas(loaded) {
        let plugin = instance.spec.name;
        let line = stanza.head();
        let interval = stanza
            .option("reload")
            .and_then(|option| option.args.first());
        match plugin {
            "reload" => files.push(Watched {
                path: &loaded.configuration.corefile,
                plugin,
                line,
            }),
            // These look for changes by default, but only a written `reload` shows that someone counts on it.
            "file" | "hosts" if interval.is_some_and(|word| word.duration() != Some(0)) => {
                files.extend(stanza.files.first().map(|file| Watched {
                    path: &file.path,
                    plugin,
                    line,
                }));
            }
            _ => {}
        }
    }
    files
}

/// The watched files that are mounted by themselves, and so never change in the container.
fn mounted_alone(loaded: &Loaded) -> Vec<Problem> {
    let configuration = &loaded.configuration;
    let workload = unrolled(loaded);
    let mut seen = HashSet::new();
    let mut problems = Vec::new();
    for file in watched(loaded)
        .into_iter()
        .filter(|file| seen.insert(file.path))
    {
        let what = if file.plugin == "reload" {
            "the Corefile"
        } else {
            file.path
        };
        let plugin = file.plugin;
        let mut mounts = workload
            .iter()
            .flat_map(|workload| workload.container.items_at("volumeMounts"));
        let mount = mounts.find(|mount| mount.str_at("mountPath") == Some(file.path));
        let problem = if let Some(sub_path) = mount.and_then(|mount| mount.get("subPath")) {
            let message = format!(
                "the kubelet never updates a `subPath` mount, so `{plugin}` sees no change to {what}"
            );
            Problem::new(sub_path, message)
                .help("remove `subPath`, and mount the ConfigMap as a folder")
        } else if let Some(volume) = configuration
            .compose_service
            .as_ref()
            .and_then(|service| compose::bind_mount(service, file.path))
        {
            let message = format!(
                "a file that is mounted alone stays the old one when an editor or git replaces it, so `{plugin}` sees no change to {what}"
            );
            Problem::new(volume, message).help("mount the folder that holds the file")
        } else {
            continue;
        };
        problems.push(problem.label(file.line, "this looks for changes"));
    }
    problems
}
