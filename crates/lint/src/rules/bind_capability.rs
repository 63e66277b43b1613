use coreplan_analysis::Loaded;
use coreplan_coredns::release::{Releases, since};
use coreplan_sources::Node;

use super::reading::deployed::{self, manifest};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "bind-capability",
    severity: Severity::Error,
    summary: "The container drops a capability that the binary needs to start.",
    explanation: "From 1.11.0 the binary in CoreDNS's own image carries `NET_BIND_SERVICE`. Linux refuses to run it \
        in a container that lacks that capability, whatever the port.",
    cure: "Add `NET_BIND_SERVICE` under `capabilities.add`.",
    example: manifest!(
        "
        kubernetes cluster.local
",
        "
          securityContext:
            capabilities:
              drop: [ALL] # fires
"
    ),
    check: Check::Always(check),
};

const CARRIES_CAPABILITY: Releases = since("1.11.0");

fn check(loaded: &Loaded) -> Vec<Problem> {
    dropped(loaded).into_iter().collect()
}

fn dropped(loaded: &Loaded) -> Option<Problem> {
    let release = loaded.servers.release;
    let workload = deployed::whole(loaded)
        .filter(|workload| workload.has_stock_image() && CARRIES_CAPABILITY.contains(release))?;
    let context = workload
        .container
        .get("securityContext")
        .filter(|context| context.str_at("privileged") != Some("true"))?;
    let covers = |item: &&Node| {
        let name = item.as_str().unwrap_or_default().to_uppercase();
        matches!(name.trim_start_matches("CAP_"), "ALL" | "NET_BIND_SERVICE")
    };
    let may_be_added = context.str_at("capabilities.add").is_some()
        || context
            .items_at("capabilities.add")
            .iter()
            .any(|item| covers(&item));
    if may_be_added {
        return None;
    }
    let drop = context.items_at("capabilities.drop").iter().find(covers)?;
    let message = format!(
        "CoreDNS {release} cannot run without NET_BIND_SERVICE: the container exits with \"operation not permitted\""
    );
    Some(Problem::new(drop, message).help("put `add: [NET_BIND_SERVICE]` beside `drop`"))
}
