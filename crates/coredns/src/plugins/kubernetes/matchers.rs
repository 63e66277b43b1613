//! The forms of name, the types and the clients that the plugin treats apart.

use coreplan_syntax::Span;

use crate::dns::{RecordType, name};
use crate::plugin::Matcher;
use crate::plugins::transfer;
use crate::zones::Zones;
use super::view::View;






/// Every name is tried from every client, so only so many namespaces get one.
pub const MAX_CLIENTS: usize = 16;

/// Names that stand for all of their form, relative to the zone.
const EXAMPLES: &[&str] = &[
    "dns-version",
    "ns.dns",
    "any.any.svc",
    "any.default.svc",
    "kubernetes.default.svc",
    "_https._tcp.kubernetes.default.svc",
    "endpoint.kubernetes.default.svc",
];

/// The forms of name that the plugin tells apart, as patterns for what stands before the zone. Pods' names with an
/// IPv6 address have no form of their own, since they are treated as those with an IPv4 address are.
const FORMS: &[&str] = &[
    r"^[^.]+\.(svc|pod)",
    r"^([^.]+\.){2}(svc|pod)",
    r"^([^.]+\.){3}(svc|pod)",
    r"^([^.]+\.){4}(svc|pod)",
    r"^[^.]+\._?(tcp|udp|sctp)\.[^.]+\.[^.]+\.svc",
    // Only an object whose name Kubernetes allows is assumed to exist.
    r"^([^.]+\.[^.]+\.)?(([a-z0-9]([a-z0-9-]*[a-z0-9])?)\.){2}svc",
    r"^(([a-z0-9]([a-z0-9-]*[a-z0-9])?)\.){3}svc",
    r"(^|\.)[a-z0-9]([a-z0-9-]*[a-z0-9])?\.(svc|pod)",
    r"(^|\.)((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])-){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\.[^.]+\.pod",
];

/// The zones in which Services have names.
pub fn forward_zones(zones: &Zones) -> impl Iterator<Item = &str> {
    zones.names().filter(|zone| !zone.is_empty() && !zone.ends_with(".arpa."))
}

/// A pattern for the namespaces that the plugin serves, as far as they are known.
fn exposed_namespaces(view: View) -> String {
    let names: Vec<String> = if view.is_guessing() {
        view.settings.namespaces.iter().map(|name| regex::escape(name)).collect()
    } else {
        let known = view.cluster.namespaces();
        let exposed = known.filter(|(name, namespace)| view.lists(name) && view.sees_namespace(&namespace.labels));
        exposed.map(|(name, _)| regex::escape(name)).collect()
    };
    names.join("|")
}

pub fn list(view: View, found: &mut dyn FnMut(Matcher, Span)) {
    use RecordType::{A, AAAA, AXFR, CNAME, MX, NS, PTR, SOA, SRV, TXT};
    let settings = view.settings;
    let span = view.settings.span;
    settings.zones.matchers(found);
    settings.fallthrough.matchers(found);
    transfer::matchers(&settings.transfer_to, found);
    for kind in [A, AAAA, SRV, PTR, TXT, CNAME, MX, NS, SOA, AXFR] {
        found(Matcher::Type(kind), span);
    }
    for zone in forward_zones(&settings.zones) {
        found(Matcher::Zone(name::join("svc", zone)), span);
        found(Matcher::Zone(name::join("pod", zone)), span);
        for example in EXAMPLES {
            found(Matcher::Name(name::join(example, zone)), span);
        }
        let ending = regex::escape(&name::join("", zone));
        let exposed = format!(r"(^|\.)({})\.(svc|pod)", exposed_namespaces(view));
        for form in FORMS.iter().copied().chain([exposed.as_str()]) {
            found(Matcher::Form(format!("{form}{ending}$")), span);
        }
    }
    if view
        .servers
        .blocks
        .iter()
        .any(|block| block.instance("metadata").is_some())
    {
        clients(view, span, found);
    }
}

/// For plugins that treat a client by its Pod's namespace.
pub fn clients(view: View, span: Span, found: &mut dyn FnMut(Matcher, Span)) {
    let pods = view.sample_clients().take(MAX_CLIENTS);
    for ip in pods.filter_map(|pod| pod.ip) {
        found(Matcher::Client(ip.into()), span);
    }
}



