//! The forms of name, the types and the clients that the plugin treats apart.

use coreplan_syntax::Span;

use super::Pods;
use super::view::View;
use crate::dns::{RecordType, name};
use crate::plugin::Matcher;
use crate::plugins::transfer;
use crate::zones::Zones;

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

/// A name that Kubernetes allows for an object.
const LABEL: &str = "[a-z0-9]([a-z0-9-]*[a-z0-9])?";
const OCTET: &str = "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])";

/// The zones in which Services have names.
pub fn forward_zones(zones: &Zones) -> impl Iterator<Item = &str> {
    zones
        .names()
        .filter(|zone| !zone.is_empty() && !zone.ends_with(".arpa."))
}

/// Patterns for what stands before the zone, in the names that exist though no object that was supplied has them.
///
/// The names of Pods with an IPv6 address have no form of their own. They are treated as those with an IPv4 address are.
fn forms(view: View) -> Vec<String> {
    let namespace = exposed_namespaces(view);
    let mut forms = Vec::new();
    if view.is_guessing() {
        forms.push(format!(r"^{namespace}\.(svc|pod)"));
        let fronts = [
            String::new(),
            format!(r"{LABEL}\."),
            r"[^.]+\._?(tcp|udp|sctp)\.".into(),
        ];
        forms.extend(fronts.map(|front| format!(r"^{front}{LABEL}\.{namespace}\.svc")));
    }
    if view.settings.pods == Pods::Insecure
        || view.is_guessing() && view.settings.pods == Pods::Verified
    {
        forms.push(format!(
            r"^([^.]+\.){{0,2}}({OCTET}-){{3}}{OCTET}\.{namespace}\.pod"
        ));
    }
    forms
}

/// A pattern for the namespaces that the plugin serves.
fn exposed_namespaces(view: View) -> String {
    let listed = &view.settings.namespaces;
    let names: Vec<String> = if !view.is_guessing() {
        let known = view.cluster.namespaces();
        let exposed = known
            .filter(|(name, namespace)| view.lists(name) && view.sees_namespace(&namespace.labels));
        exposed.map(|(name, _)| regex::escape(name)).collect()
    } else if listed.is_empty() {
        vec![LABEL.into()]
    } else {
        listed.iter().map(|name| regex::escape(name)).collect()
    };
    format!("({})", names.join("|"))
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
        for form in forms(view) {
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
