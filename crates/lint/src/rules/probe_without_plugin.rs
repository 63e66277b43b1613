use coreplan_analysis::Loaded;
use coreplan_coredns::server::Endpoint;
use coreplan_sources::{Carrier, Node, Workload};

use super::reading::deployed::{self, manifest};
use super::reading::{add_inside, has_foreign_lines, has_gaps};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "probe-without-plugin",
    severity: Severity::Error,
    summary: "A probe asks for a port or path that CoreDNS does not serve.",
    explanation: "`/health` needs `health`, on port 8080 by default, and `/ready` needs `ready`, on 8181. Neither may \
        listen on a loopback address. EKS probes `/ready` itself, so there the rule needs no Deployment.",
    cure: "Add the plugin, or point the probe at the right port and path.",
    example: manifest!(
        "
        health
        kubernetes cluster.local
",
        "
          readinessProbe:
            httpGet: {path: /ready, port: 8181} # fires
"
    ),
    check: Check::IfItStarts(check),
};

const PROBES: [(&str, &str); 3] = [
    (
        "livenessProbe",
        "the kubelet restarts CoreDNS again and again",
    ),
    (
        "startupProbe",
        "the kubelet restarts CoreDNS again and again",
    ),
    ("readinessProbe", "the pod never becomes ready"),
];
/// Each path with its plugin and that plugin's usual port.
const PATHS: [(&str, &str, u16); 3] = [
    ("health", "health", 8080),
    ("ready", "ready", 8181),
    ("metrics", "prometheus", 9153),
];

type Endpoints<'a> = [(&'static str, &'a Endpoint)];

fn check(loaded: &Loaded) -> Vec<Problem> {
    let endpoints = deployed::endpoints(loaded);
    match &loaded.configuration.workload {
        _ if has_gaps(loaded) => Vec::new(),
        Some(workload) => PROBES
            .iter()
            .filter_map(|probe| failing(loaded, workload, *probe, &endpoints))
            .collect(),
        None => platform_probe(loaded, &endpoints).into_iter().collect(),
    }
}

fn listens(endpoint: &Endpoint, port: u16) -> bool {
    endpoint.port.map_or(!endpoint.is_known, |own| own == port)
}

fn failing(
    loaded: &Loaded,
    workload: &Workload,
    (probe, effect): (&str, &str),
    endpoints: &Endpoints,
) -> Option<Problem> {
    let request = workload.container.get(probe)?.get("httpGet")?;
    let port = deployed::own_port(workload, request.get("port")?)?;
    let path = request
        .get("path")
        .map_or(Some(""), Node::as_str)
        .filter(|path| deployed::is_plain(path))?;
    let path = path.trim_start_matches('/').split('?').next()?;
    let known = PATHS.iter().find(|(own, ..)| *own == path);
    let on_port = || {
        endpoints
            .iter()
            .filter(|(_, endpoint)| listens(endpoint, port))
    };
    let may_be_other = loaded.servers.world.image.custom
        || has_foreign_lines(loaded)
        || loaded.configuration.carrier == Carrier::NodeCache
        || loaded
            .servers
            .blocks
            .iter()
            .any(|block| block.keys.iter().any(|key| key.port == port))
        || on_port().any(|(plugin, _)| *plugin == "pprof");
    if may_be_other && known.is_none_or(|(.., usual)| *usual != port) {
        return None;
    }
    let asks_loopback =
        request.get("host").is_some() && workload.pod.str_at("spec.hostNetwork") == Some("true");
    let serving = || on_port().filter(|(plugin, _)| known.is_some_and(|(_, own, _)| own == plugin));
    if serving().any(|(_, endpoint)| asks_loopback || !endpoint.is_loopback()) {
        return None;
    }
    if let Some((plugin, endpoint)) = serving().next() {
        let message = format!(
            "`{plugin}` listens only inside the pod, where the probe cannot reach it, so {effect}"
        );
        return Some(deployed::open_up(
            Problem::new(request, message).label(endpoint.span, "a loopback address"),
            loaded,
            plugin,
            endpoint,
        ));
    }
    let problem = Problem::new(
        request,
        format!("nothing serves /{path} on port {port}, so {effect}"),
    );
    let Some(&(_, plugin, usual)) = known else {
        return Some(
            problem.help("CoreDNS serves `/health` with `health`, and `/ready` with `ready`"),
        );
    };
    Some(match endpoints.iter().find(|(own, _)| *own == plugin) {
        Some((_, other)) => problem
            .label(
                other.span,
                format!("`{plugin}` is on port {}", other.port_text),
            )
            .help("give both the same port"),
        None if port == usual && plugin != "prometheus" => add(problem, loaded, plugin),
        None => add(problem, loaded, &format!("{plugin} :{port}")),
    })
}

fn add(problem: Problem, loaded: &Loaded, line: &str) -> Problem {
    match deployed::main_block(loaded) {
        Some(block) => add_inside(problem, loaded, block.head(), line, Safety::Safe),
        None => problem,
    }
}

/// The readiness probe of a platform whose Deployment is not in the input.
fn platform_probe(loaded: &Loaded, endpoints: &Endpoints) -> Option<Problem> {
    let configuration = &loaded.configuration;
    let platform = configuration.platform?.spec;
    let is_probed = platform.probes_ready_since?.0 <= loaded.servers.release.version();
    let is_platforms_map = |map: &Node| [platform.config_map, ""].contains(&map.name());
    let is_platforms_own = configuration.carrier != Carrier::NodeCache
        && configuration
            .config_map
            .as_ref()
            .is_none_or(is_platforms_map);
    let is_served = endpoints.iter().any(|(plugin, endpoint)| {
        *plugin == "ready" && listens(endpoint, 8181) && !endpoint.is_loopback()
    });
    if !is_probed || !is_platforms_own || is_served {
        return None;
    }
    let block = deployed::main_block(loaded)?;
    let message = format!(
        "{} probes /ready on port 8181, which nothing here serves, so the pods never become ready",
        platform.title
    );
    Some(add(Problem::new(block.head(), message), loaded, "ready"))
}
