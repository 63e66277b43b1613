use coreplan_analysis::Loaded;
use coreplan_sources::Node;

use super::reading::deployed;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "pods-failing",
    severity: Severity::Warning,
    summary: "A dump of the cluster shows that CoreDNS's pods do not serve.",
    explanation: "The status of a pod says that it crashes, cannot be pulled or scheduled, ran out of memory, or is not \
        ready. Whatever the Corefile says, that pod answers no query. Pods with the same trouble are reported once.",
    cure: "Read the pod's last log with `kubectl logs --previous`, or its events with `kubectl describe pod`.",
    example: "
--- dump.yaml
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    . {
        kubernetes cluster.local
    }
---
kind: Pod
metadata: {name: coredns-1, namespace: kube-system, labels: {k8s-app: kube-dns}}
status:
  containerStatuses:
    - name: coredns
      state: {waiting: {reason: CrashLoopBackOff}} # fires
",
    check: Check::Always(check),
};

/// Reasons for which a container waits on its way to running.
const STARTING: [&str; 2] = ["ContainerCreating", "PodInitializing"];

/// What keeps one pod from serving.
struct Trouble<'a> {
    at: &'a Node,
    /// A phrase that follows "pods".
    what: String,
    /// The `kubectl` command that tells more.
    command: &'static str,
}

fn check(loaded: &Loaded) -> Vec<Problem> {
    let is_leaving = |pod: &&Node| pod.at("metadata.deletionTimestamp").is_some();
    let pods: Vec<&Node> = deployed::pods(loaded)
        .filter(|pod| !is_leaving(pod))
        .collect();
    let troubles: Vec<(&Node, Trouble)> = pods
        .iter()
        .filter_map(|pod| Some((*pod, trouble(pod)?)))
        .collect();
    let mut seen = std::collections::HashSet::new();
    let mut problems = Vec::new();
    for (pod, trouble) in troubles
        .iter()
        .filter(|(_, trouble)| seen.insert(&trouble.what))
    {
        let count = troubles
            .iter()
            .filter(|(_, other)| other.what == trouble.what)
            .count();
        let message = format!("{count} of CoreDNS's {} pods {}", pods.len(), trouble.what);
        let namespace = pod.namespace().unwrap_or("default");
        problems.push(Problem::new(trouble.at, message).help(format!(
            "run `kubectl -n {namespace} {} {}`",
            trouble.command,
            pod.name()
        )));
    }
    problems
}

fn trouble(pod: &Node) -> Option<Trouble<'_>> {
    const LOG: &str = "logs --previous";
    const EVENTS: &str = "describe pod";
    let found = |at, what: &str, command| {
        Some(Trouble {
            at,
            what: what.into(),
            command,
        })
    };
    let mut conditions = pod.items_at("status.conditions").iter();
    if let Some(condition) =
        conditions.find(|condition| condition.str_at("reason") == Some("Unschedulable"))
    {
        return found(condition.get("reason")?, "fit on no node", EVENTS);
    }
    let mut statuses = pod.items_at("status.containerStatuses").iter();
    let status = statuses.find(|status| status.str_at("ready") != Some("true"))?;
    if let Some(reason) = status
        .at("lastState.terminated.reason")
        .filter(|reason| reason.as_str() == Some("OOMKilled"))
    {
        return found(reason, "were killed for passing their memory limit", EVENTS);
    }
    if let Some(reason) = status.at("state.waiting.reason") {
        return match reason.as_str()? {
            "CrashLoopBackOff" => found(reason, "crash again and again", LOG),
            starting if STARTING.contains(&starting) => found(
                reason,
                "have not started, as when the network or a volume is missing",
                EVENTS,
            ),
            other => found(reason, &format!("cannot start: {other}"), EVENTS),
        };
    }
    status.at("state.running")?;
    found(
        status.get("ready")?,
        "run but are not ready, so the Service sends them no queries",
        "logs",
    )
}
