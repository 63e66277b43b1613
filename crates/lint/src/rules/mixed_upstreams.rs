use coreplan_analysis::Loaded;
use coreplan_coredns::dns::ResponseCode;
use coreplan_coredns::plugins::forward::{Forward, Policy, Route};
use coreplan_coredns::world::is_private;

use super::reading::settings;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "mixed-upstreams",
    severity: Severity::Warning,
    summary: "One `forward` has both private and public upstreams.",
    explanation: "Upstreams are equals, not fallbacks: `forward` picks one and takes its NXDOMAIN as final. Internal \
        names then resolve only when the private one is picked. With `policy sequential` and the private ones first \
        that happens only while they are down, so it is a note. The rule is silent with `failover NXDOMAIN`.",
    cure: "Forward the internal zones to the private resolver, and the rest to either kind alone.",
    example: "
. {
    forward . 10.0.0.53 8.8.8.8 # fires
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    settings::<Forward>(loaded)
        .flat_map(|(_, forward)| &forward.routes)
        .filter_map(mixed)
        .collect()
}

fn mixed(route: &Route) -> Option<Problem> {
    let addresses = || {
        route
            .upstreams
            .iter()
            .filter_map(|upstream| Some(upstream.address()?.ip()))
    };
    let private = addresses().find(|address| is_private(*address))?;
    let public = addresses().find(|address| !is_private(*address))?;
    if route.failover.contains(&ResponseCode::NXDomain) {
        return None;
    }
    let (when, severity) = match (
        route.policy == Policy::Sequential,
        addresses().next() == Some(private),
    ) {
        (true, true) => (format!("while {private} is slow or down"), Severity::Note),
        (true, false) => ("as long as that is up".into(), Severity::Warning),
        (false, _) => ("whenever that is picked".into(), Severity::Warning),
    };
    let message =
        format!("names that only {private} knows get NXDOMAIN from the public {public} {when}");
    let help = format!(
        "keep one kind here, and send the internal zones to {private} in a server block of their own"
    );
    Some(
        Problem::new(route.span, message)
            .help(help)
            .severity(severity),
    )
}
