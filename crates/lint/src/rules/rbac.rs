use std::collections::BTreeSet;

use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::kubernetes::{Kubernetes, Pods, SLICES};
use coreplan_sources::{Carrier, Node, Workload};

use super::reading::deployed::{self, lists, manifest};
use super::reading::settings;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "rbac",
    severity: Severity::Error,
    summary: "The service account may not read what `kubernetes` watches.",
    explanation: "The plugin lists and watches Services, namespaces and endpoints in the whole cluster: \
        EndpointSlices from 1.8.1, and pods too with `pods verified`. Until all are read, `ready` fails and cluster \
        names get SERVFAIL. It is a warning in a block without `ready`. The rule is silent unless the input has the \
        account's bindings and all their roles. With `automountServiceAccountToken: false` the plugin has no token at \
        all, and CoreDNS exits.",
    cure: "Add the missing rule to the ClusterRole.",
    example: manifest!(
        "
        ready
        kubernetes cluster.local
",
        r#"
      serviceAccountName: coredns
---
kind: ClusterRoleBinding
metadata: {name: coredns}
roleRef: {kind: ClusterRole, name: coredns}
subjects: [{kind: ServiceAccount, name: coredns}]
---
kind: ClusterRole
metadata: {name: coredns}
rules:
  - apiGroups: [""] # fires
    resources: [endpoints, services, pods, namespaces]
    verbs: [list, watch]
"#
    ),
    check: Check::IfItStarts(check),
};

/// An API group and a resource.
type Resource = (&'static str, &'static str);

/// The first version of Kubernetes that serves EndpointSlices to CoreDNS.
const FIRST_WITH_SLICES: (u16, u16) = (1, 19);

fn check(loaded: &Loaded) -> Vec<Problem> {
    let Some(workload) = deployed::whole(loaded) else {
        return Vec::new();
    };
    let watchers =
        || settings::<Kubernetes>(loaded).filter(|(_, kubernetes)| kubernetes.uses_service_account);
    let needed: BTreeSet<Resource> = watchers()
        .flat_map(|(_, kubernetes)| watched(loaded, kubernetes))
        .collect();
    if let Some(((_, kubernetes), switch)) = watchers().next().zip(withheld_token(loaded, workload))
    {
        let message =
            "the pod gets no service account token, so `kubernetes` cannot start and CoreDNS exits";
        let problem = Problem::new(switch, message).label(kubernetes.span, "this needs the token");
        return vec![problem.help("set `automountServiceAccountToken: true`")];
    }
    let Some(roles) = roles(loaded, workload) else {
        return Vec::new();
    };
    let allows = |everywhere: bool, resource: Resource| {
        let rules = || {
            roles
                .iter()
                .filter(|grant| grant.is_cluster_wide || !everywhere)
                .flat_map(|grant| grant.role.items_at("rules"))
        };
        ["list", "watch"]
            .iter()
            .all(|verb| rules().any(|rule| grants(rule, resource, verb)))
    };
    let lacking: Vec<Resource> = needed
        .into_iter()
        .filter(|resource| !allows(true, *resource))
        .collect();
    // A RoleBinding that is there for something else says nothing of the bindings outside the input.
    let bound = match roles.iter().find(|grant| grant.is_cluster_wide) {
        None if allows(false, ("", "services")) => roles.first(),
        found => found,
    };
    let (Some(bound), Some((block, kubernetes))) = (bound, watchers().next()) else {
        return Vec::new();
    };
    if lacking.is_empty() {
        return Vec::new();
    }
    let (effect, severity) = match block.instance("ready") {
        Some(_) => ("the pod never becomes ready", Severity::Error),
        None => ("cluster names get SERVFAIL", Severity::Warning),
    };
    let names: Vec<&str> = lacking.iter().map(|(_, name)| *name).collect();
    let message = format!(
        "CoreDNS may not list and watch the cluster's {}, so {effect}",
        names.join(", ")
    );
    let rule = |(group, name): &Resource| {
        format!("\n- apiGroups: [\"{group}\"]\n  resources: [{name}]\n  verbs: [list, watch]")
    };
    let is_charts = loaded.configuration.carrier == Carrier::Helm && names == ["serviceimports"];
    let (at, help) = if is_charts {
        let help = "set `rbac.multiclusterEnable: true`, which the chart has from 1.44.3";
        (Some(bound.role), help.into())
    } else if bound.is_cluster_wide {
        (
            bound.role.items_at("rules").first(),
            format!(
                "add to its rules:{}",
                lacking.iter().map(rule).collect::<String>()
            ),
        )
    } else {
        (
            bound.binding.get("kind"),
            "bind a ClusterRole with a ClusterRoleBinding".into(),
        )
    };
    let problem = Problem::new(at.unwrap_or(bound.role), message)
        .about(names.join(" "))
        .label(kubernetes.span, "this watches them");
    vec![problem.help(help).severity(severity)]
}

/// The setting of the pod, or else of its account, that leaves it without a token, unless it mounts one itself.
fn withheld_token<'a>(loaded: &'a Loaded, workload: &'a Workload) -> Option<&'a Node> {
    const KEY: &str = "automountServiceAccountToken";
    let name = workload
        .pod
        .str_at("spec.serviceAccountName")
        .unwrap_or("default");
    let account =
        deployed::beside(loaded, workload, "ServiceAccount").find(|account| account.name() == name);
    let switch = workload
        .pod
        .get("spec")?
        .get(KEY)
        .or_else(|| account?.get(KEY))?;
    let mut mounts = workload.container.items_at("volumeMounts").iter();
    let mounts_token = mounts.any(|mount| {
        mount
            .str_at("mountPath")
            .is_some_and(|path| path.contains("/run/secrets"))
    });
    if mounts_token || switch.as_str() != Some("false") {
        return None;
    }
    Some(switch)
}

fn watched(loaded: &Loaded, kubernetes: &Kubernetes) -> Vec<Resource> {
    let version = loaded
        .configuration
        .platform
        .and_then(|platform| platform.version);
    let has_slices = loaded.servers.release.has(&SLICES)
        && version.is_none_or(|version| (version.0, version.1) >= FIRST_WITH_SLICES);
    let endpoints = if has_slices {
        ("discovery.k8s.io", "endpointslices")
    } else {
        ("", "endpoints")
    };
    let mut resources = vec![("", "services"), ("", "namespaces")];
    if !kubernetes.no_endpoints {
        resources.push(endpoints);
    }
    if kubernetes.pods == Pods::Verified {
        resources.push(("", "pods"));
    }
    if !kubernetes.multicluster.is_empty() {
        resources.push(("multicluster.x-k8s.io", "serviceimports"));
    }
    resources
}

fn grants(rule: &Node, (group, name): Resource, verb: &str) -> bool {
    lists(rule, "apiGroups", &[group, "*"])
        && lists(rule, "resources", &[name, "*"])
        && lists(rule, "verbs", &[verb, "*"])
        && rule.items_at("resourceNames").is_empty()
}

struct Bound<'a> {
    binding: &'a Node,
    role: &'a Node,
    is_cluster_wide: bool,
}

/// The roles of the pod's service account. `None` if one of them is not fully known.
fn roles<'a>(loaded: &'a Loaded, workload: &Workload) -> Option<Vec<Bound<'a>>> {
    let objects = &loaded.configuration.objects;
    let account = workload
        .pod
        .str_at("spec.serviceAccountName")
        .or(workload.pod.str_at("spec.serviceAccount"));
    let is_subject = |subject: &Node| {
        is_account(
            subject,
            account.unwrap_or("default"),
            workload.object.namespace(),
        )
    };
    let bindings = objects
        .iter()
        .filter(|object| matches!(object.kind(), "ClusterRoleBinding" | "RoleBinding"));
    let bound = |binding: &'a Node| {
        let kind = binding.str_at("roleRef.kind")?;
        let name = binding.str_at("roleRef.name")?;
        let mut named = objects
            .iter()
            .filter(|object| object.kind() == kind && object.name() == name);
        // A second object of the name is a patch.
        let (Some(role), None) = (named.next(), named.next()) else {
            return None;
        };
        let is_known = role.get("aggregationRule").is_none()
            && !role.may_lack_entries()
            && role.str_at("rules").is_none();
        if !is_known {
            return None;
        }
        Some(Bound {
            binding,
            role,
            is_cluster_wide: binding.kind() == "ClusterRoleBinding",
        })
    };
    bindings
        .filter(|binding| binding.items_at("subjects").iter().any(is_subject))
        .map(bound)
        .collect()
}

fn is_account(subject: &Node, account: &str, namespace: Option<&str>) -> bool {
    let is_own = |other: &str| {
        namespace.is_none_or(|own| {
            own == other || !deployed::is_plain(own) || !deployed::is_plain(other)
        })
    };
    let name = subject.str_at("name").unwrap_or_default();
    match (subject.kind(), &name.split(':').collect::<Vec<_>>()[..]) {
        ("ServiceAccount", _) => name == account && subject.str_at("namespace").is_none_or(is_own),
        ("User", ["system", "serviceaccount", namespace, name]) => {
            *name == account && is_own(namespace)
        }
        ("Group", ["system", "serviceaccounts", namespace]) => is_own(namespace),
        ("Group", ["system", "serviceaccounts" | "authenticated"]) => true,
        _ => false,
    }
}
