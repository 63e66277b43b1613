//! `kubernetes`: the names of a cluster's Services, endpoints and Pods.
//!
//! Models CoreDNS's `plugin/kubernetes/setup.go`, `kubernetes.go`, `handler.go` and `parse.go`.

mod connection;
pub(super) mod entries;
pub(super) mod matchers;
mod metadata;
mod migrate;
pub(super) mod own;
pub(super) mod question;
pub(super) mod records;
mod reverse;
pub(super) mod search;
mod selector;
mod serve;
mod services;
mod setup;
pub(super) mod view;

use std::collections::BTreeSet;

use coreplan_syntax::Span;

use super::transfer::{self, Peer};
use crate::dns::name;
use crate::plugin::{Claim, Coverage, Entry, Matcher, Plugin, Role};
use crate::release::{between, since, until};
use crate::server::{Block, Exchange, Halt, Next, Request, Served, Servers};
use crate::setup::Kind;
use crate::spec::{
    FALLTHROUGH, Input, MANY, NOTHING, OptionSpec, PluginSpec, Repeat, Status, option,
};
use crate::world::cluster::ServiceKind;
use crate::zones::Zones;

pub use selector::Selector;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Answers for the Services, endpoints and Pods of a Kubernetes cluster.",
    usage: "[ZONE…]",
    repeat_before: Some((&ONCE_ONLY, Repeat::Merged)),
    options: OPTIONS,
    changes: CHANGES,
    asks_server: true,
    ..PluginSpec::new("kubernetes", &[Input::Cluster], setup::setup)
};

const TTL: OptionSpec = option(
    "ttl",
    "SECONDS",
    "The TTL of answers; 5 by default.",
    NOTHING,
);
const KUBECONFIG_SUMMARY: &str =
    "Reach the API server as this file says. It overrides `endpoint` and `tls`.";

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("pods", "disabled|insecure|verified", "How to answer for Pods' addresses; `disabled` by default.", &[Input::Cluster])
        .line(1..=1, &[Kind::OneOf(&["disabled", "insecure", "verified"])]),
    FALLTHROUGH,
    TTL.line(1..=MANY, &[Kind::Int(5, 3600), Kind::Word]).life(until("1.2.6")),
    TTL.line(1..=MANY, &[Kind::Int(0, 3600), Kind::Word]).life(since("1.3.0")),
    option("namespaces", "NAMESPACE…", "Answer only for these namespaces.", &[Input::Cluster]).line(1..=MANY, &[Kind::Word]),
    option("namespace_labels", "SELECTOR", "Answer only for namespaces with these labels.", &[Input::Cluster])
        .line(1..=MANY, &[Kind::Word]).life(since("1.5.0")),
    option("labels", "SELECTOR", "See only the Services, endpoints and Pods with these labels.", &[Input::Cluster])
        .line(1..=MANY, &[Kind::Word]),
    option("endpoint_pod_names", "", "Name an endpoint that has no hostname after its Pod, not its address.", &[Input::Cluster]),
    option("noendpoints", "", "Do not watch endpoints, so that headless Services do not resolve.", &[Input::Cluster]).life(since("1.0.6")),
    option("ignore", "empty_service", "Answer NXDOMAIN for a Service that has no ready endpoint.", &[Input::Cluster])
        .line(0..=MANY, &[Kind::OneOf(&["empty_service"]), Kind::Word]).life(since("1.1.3")),
    option("multicluster", "ZONE…", "Answer these of the plugin's zones from ServiceImports.", &[Input::Cluster])
        .line(0..=MANY, &[Kind::Zone]).life(since("1.12.2")),
    option("zonal", "", "Answer `ZONE.pin._zone` and `ZONE.prefer._zone` names below headless Services.", &[Input::Cluster])
        .life(since("1.14.7")),
    option("endpoint", "URL", "Reach the API server here, not through the pod's service account.", &[Input::Cluster])
        .line(1..=MANY, &[Kind::Word]),
    option("tls", "CERT KEY CA", "The files with which to reach `endpoint`.", NOTHING).line(3..=3, &[Kind::Path]),
    option("kubeconfig", "FILE CONTEXT", KUBECONFIG_SUMMARY, &[Input::Cluster])
        .line(2..=2, &[Kind::Path, Kind::Word]).life(between("1.2.3", "1.8.1")),
    option("kubeconfig", "FILE [CONTEXT]", KUBECONFIG_SUMMARY, &[Input::Cluster])
        .line(1..=2, &[Kind::Path, Kind::Word]).life(since("1.8.2")),
    option("startup_timeout", "DURATION", "How long to wait for the API server before serving; 5s by default.", NOTHING)
        .line(1..=MANY, &[Kind::ANY_DURATION, Kind::Word]).life(since("1.12.3")),
    option("apiserver_qps", "RATE", "The most requests a second to send to the API server.", NOTHING)
        .line(1..=1, &[Kind::Word]).life(since("1.14.0")),
    option("apiserver_burst", "COUNT", "The most requests to send to the API server in a burst.", NOTHING)
        .line(1..=1, &[Kind::COUNT]).life(since("1.14.0")),
    option("apiserver_max_inflight", "COUNT", "The most requests to have open to the API server.", NOTHING)
        .line(1..=1, &[Kind::COUNT]).life(since("1.14.0")),
    option("upstream", "[ADDRESS…]", "Follow ExternalName Services, through these servers or through CoreDNS itself.", NOTHING)
        .line(0..=MANY, &[Kind::Word]).life(until("1.3.1")),
    option("upstream", "", "Follow ExternalName Services through CoreDNS itself.", NOTHING)
        .line(0..=MANY, &[Kind::Word]).life(between("1.4.0", "1.5.1")),
    option("upstream", "", "Does nothing: ExternalName Services are always followed.", NOTHING)
        .line(0..=MANY, &[Kind::Word]).life(between("1.5.2", "1.6.9")).status(Status::Ignored),
    option("resyncperiod", "DURATION", "How often to go over all cached objects again.", NOTHING)
        .line(1..=MANY, &[Kind::ANY_DURATION, Kind::Word]).life(until("1.5.2")),
    option("resyncperiod", "", "Does nothing, and takes no duration.", NOTHING)
        .take(&[]).life(between("1.6.0", "1.6.9")).status(Status::Ignored),
    transfer::TO_OPTION.life(between("1.0.6", "1.7.1")),
];

changes! {
    ONCE_ONLY: since("1.1.0"), is spelling => "A server block can have only one `kubernetes`.";
    HTTP_ENDPOINTS_ONLY: between("1.3.1", "1.3.1"), with ["endpoint"], is spelling
        => "Several endpoints must all use `http`.";
    ONE_ENDPOINT: since("1.4.0"), with ["endpoint"], migrate migrate::first_endpoint
        => "Only the first address of `endpoint` is used.";
    UPSTREAM_IS_SELF: since("1.4.0"), with ["upstream"]
        => "`upstream` ignores its addresses: ExternalName Services are looked up through this CoreDNS.";
    ALIASES_FOLLOWED: since("1.5.2"), migrate migrate::upstream
        => "ExternalName Services are followed without `upstream`.";
    NO_RESYNC: since("1.6.0"), with ["resyncperiod"], migrate migrate::resync_period
        => "`resyncperiod` does nothing, and a duration after it is an error.";
    OTHER_TYPES_CHECK_A: since("1.6.2") => "NS queries for names that do not exist get NXDOMAIN.";
    NS_NAMES_SERVICE: since("1.6.3") => "The zone's NS record names CoreDNS's own Service, not `ns.dns`.";
    NS_FOLLOWS_BIND: since("1.6.4"), with ["bind"] => "The zone has no NS record in a block with `bind`.";
    SCHEMA_1_1: since("1.6.7") => "`dns-version` reports 1.1.0, not 1.0.1.";
    EVERY_POINTER: since("1.6.8") => "An address behind several Services gets a PTR record for each.";
    NAME_LABELS: since("1.6.8"), with ["metadata"] => "Metadata about the name is read relative to the plugin's zone.";
    CLIENT_LABELS_ANYWHERE: since("1.7.0"), with ["metadata"]
        => "Metadata about the client is published for every name, and about the name only in the plugin's zones.";
    NS_QUESTION_SPOILT: between("1.7.1", "1.10.1"), with ["noendpoints"]
        => "With `noendpoints`, an NS query for the zone gets no reply.";
    WEIGHT_AT_LEAST_ONE: since("1.7.0") => "SRV weights are at least 1, even with over 100 endpoints.";
    TRANSFER_OPTION: until("1.7.1"), with ["transfer"], migrate transfer::migrate_option
        => "Zone transfers are allowed by the `transfer to` option, not by the `transfer` plugin.";
    SLICES: since("1.8.1")
        => "CoreDNS reads EndpointSlices, so its role must let it list and watch them, and answers for both families.";
    UNREADY_SERVED: between("1.8.1", "1.8.3") => "Endpoints that are not ready are served too.";
    NEEDS_API_AT_START: between("1.8.1", "1.8.3") => "CoreDNS exits if it cannot reach the API server as it starts.";
    ALIAS_TAKES_ENDPOINTS: between("1.8.1", "1.10.0") => "Any label below an ExternalName Service resolves as it does.";
    CONTEXT_OPTIONAL: since("1.8.2"), with ["kubeconfig"], is spelling => "`kubeconfig` may leave out the context.";
    SOA_AT_APEX_ONLY: since("1.8.4") => "Only the zone's own name has an SOA record, and transfers are refused.";
    LONG_POD_NAMES_SKIPPED: since("1.8.6"), with ["endpoint_pod_names"]
        => "An endpoint whose Pod's name is too long for a label is named after its address.";
    NO_WILDCARDS: since("1.9.0") => "The labels `*` and `any` no longer match every Service, namespace or port.";
    WAITS_FOR_API: between("1.9.1", "1.9.1") => "CoreDNS does not start until it has read the cluster's objects.";
    TRUNCATION_KEPT: since("1.9.1") => "A truncated answer for an ExternalName Service's target stays marked so.";
    NS_NEEDS_ADDRESS: since("1.9.1") => "CoreDNS gives its pod's address as the name server's only if no Service has it.";
    NO_EXTERNAL_POINTERS: since("1.9.4") => "A Service's external addresses have no PTR record here.";
    TXT_CHECKS_NAME: since("1.10.1") => "TXT queries for names without addresses get NXDOMAIN, not an empty answer.";
    ALIAS_HAS_NO_PORTS: since("1.11.0") => "Port names below an ExternalName Service get NXDOMAIN.";
    NO_ENDPOINTS_PANICS: until("1.10.1"), with ["noendpoints"]
        => "With `noendpoints`, a query that needs endpoints gets SERVFAIL, as do PTR queries for other addresses.";
    POD_LABELS: since("1.11.3"), with ["metadata"] => "The client Pod's labels are published as metadata.";
    POINTERS_NEED_HOSTNAME: between("1.11.4", "1.12.0") => "Only endpoints with a hostname have PTR records.";
    LONGER_CHAINS: since("1.12.1") => "Chains of 11 ExternalName Services are followed, not 8.";
    IPV6_NAMES_PADDED: since("1.12.3") => "An endpoint whose address ends in `::` has a name that ends in `--0`.";
    SURVIVES_NO_REPLY: since("1.12.4") => "An ExternalName whose target gets no reply gives an empty answer, not SERVFAIL.";
    EMPTY_VALUES_FIXED: since("1.14.2"), with ["labels", "namespace_labels"]
        => "A selector's list of values may end in two commas.";
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pods {
    #[default]
    Disabled,
    /// Any address in any namespace.
    Insecure,
    Verified,
}

#[derive(Debug, Default)]
pub struct Kubernetes {
    /// The directive's own line.
    pub span: Span,
    pub zones: Zones,
    pub fallthrough: Zones,
    pub ttl: u32,
    pub pods: Pods,
    /// Empty means all.
    pub namespaces: BTreeSet<String>,
    pub namespace_labels: Option<Selector>,
    pub labels: Option<Selector>,
    pub endpoint_pod_names: bool,
    pub no_endpoints: bool,
    pub ignores_empty_services: bool,
    pub multicluster: Zones,
    pub zonal: bool,
    /// False with `endpoint` or `kubeconfig`.
    pub uses_service_account: bool,
    /// An `endpoint` that leads nowhere, in a closed world.
    unreachable: Option<Span>,
    has_upstream: bool,
    /// An `upstream` with servers of its own, in the releases that use them.
    own_upstream: Option<Span>,
    pub transfer_to: Vec<Peer>,
}

impl Kubernetes {
    /// The settings in `block`, for another plugin that answers from them.
    pub(super) fn of<'a>(
        block: &'a Block,
        exchange: &mut Exchange,
    ) -> Result<Option<&'a Self>, Halt> {
        match block
            .instance(SPEC.name)
            .and_then(|instance| instance.gap.as_ref())
        {
            Some(gap) => Err(exchange.unknown(gap.span, &gap.need)),
            None => Ok(block.plugin()),
        }
    }

    /// The zone that PTR records point into. To CoreDNS, `in-addr.arpa` itself is no reverse zone.
    pub fn primary_zone(&self) -> Option<&str> {
        self.zones
            .names()
            .find(|zone| !crate::dns::name::is_reverse(zone))
    }
}

impl Plugin for Kubernetes {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn claims(&self) -> Vec<Claim<'_>> {
        vec![Claim::new(
            self,
            self.span,
            Coverage::Store,
            &self.zones,
            &self.fallthrough,
        )]
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        serve::serve(self, exchange, request, next)
    }

    fn metadata(
        &self,
        label: &str,
        exchange: &Exchange,
        request: &Request,
    ) -> Result<Option<String>, Halt> {
        label.strip_prefix("kubernetes/").map_or(Ok(None), |label| {
            metadata::value(self, label, exchange, request)
        })
    }

    fn entries(&self, servers: &Servers, found: &mut dyn FnMut(Entry)) {
        entries::list(view::View::new(self, servers), found);
    }

    fn may_look_up(&self, servers: &Servers, zone: &str) -> bool {
        let mut services = view::View::new(self, servers).cluster.services();
        services.any(|service| match &service.kind {
            ServiceKind::ExternalName(alias) => name::is_in(&name::normalize(alias), zone),
            _ => false,
        })
    }

    fn matchers(&self, servers: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        matchers::list(view::View::new(self, servers), found);
    }
}
