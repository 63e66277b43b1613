use coreplan_analysis::Loaded;

use super::reading::deployed::{self, manifest};
use super::reading::{add_inside, has_gaps};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "no-reload",
    severity: Severity::Note,
    summary: "A change to the ConfigMap does not reach the running pods.",
    explanation: "Without `reload`, CoreDNS reads its Corefile once. A change then takes effect, or fails, only at \
        the next restart. The kubelet never updates a file that is mounted with `subPath`, so there `reload` does not \
        help. The rule is silent if a change rolls the pods: with a hash in the ConfigMap's name or in an \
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
    stale(loaded).into_iter().collect()
}

fn stale(loaded: &Loaded) -> Option<Problem> {
    let configuration = &loaded.configuration;
    let map = configuration
        .config_map
        .as_ref()
        .filter(|map| deployed::hashed_name(loaded, map).is_none())?;
    let workload = deployed::whole(loaded).filter(|workload| {
        !workload.is_rolled_by_annotation() && map.str_at("immutable") != Some("true")
    })?;
    let Some(reload) = loaded
        .servers
        .blocks
        .iter()
        .find_map(|block| block.instance("reload"))
    else {
        let block = deployed::main_block(loaded).filter(|_| !has_gaps(loaded))?;
        let message = "without `reload`, a change to this ConfigMap takes effect only when the pods next restart";
        return Some(add_inside(
            Problem::new(block.head(), message),
            loaded,
            block.head(),
            "reload",
            Safety::Unsafe,
        ));
    };
    let mut mounts = workload.container.items_at("volumeMounts").iter();
    let mount = mounts.find(|mount| mount.str_at("mountPath") == Some(&configuration.corefile))?;
    let message =
        "the kubelet never updates a `subPath` mount, so `reload` sees no change to the Corefile";
    let problem =
        Problem::new(mount.get("subPath")?, message).label(reload.head(), "this has no effect");
    Some(problem.help("remove `subPath`, and mount the ConfigMap as a folder"))
}
