//! `k8s_external`: Services' external addresses, under zones of their own.

use coreplan_syntax::{Diagnostic, Span};

use super::kubernetes::own::Side;
use super::kubernetes::question::{Ports, Question};
use super::kubernetes::search::{Found, PortNumber, Search, Target};
use super::kubernetes::view::View;
use super::kubernetes::{self, Kubernetes, NS_NAMES_SERVICE, matchers, records};
use crate::dns::{Message, Record, RecordType, ResponseCode, codes, name};
use crate::plugin::{Matcher, Plugin, Role};
use crate::release::{between, since};
use crate::server::{Act, Block, Exchange, Halt, Next, Request, Response, Served, Servers};
use crate::setup::{Kind, Setup, Value};
use crate::spec::{FALLTHROUGH, MANY, OptionSpec, PluginSpec, Repeat, option};
use crate::world::cluster::Host;
use crate::zones::Zones;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Answers `SERVICE.NAMESPACE.ZONE` with a Service's external addresses. It needs `kubernetes`.",
    usage: "[ZONE…]",
    repeat: Repeat::Merged,
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("k8s_external", setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("apex", "LABEL", "The label under which the zone's name server is named; `dns` by default.")
        .line(1..=MANY, &[Kind::Word]),
    option("ttl", "SECONDS", "The TTL of answers, but for SRV and CNAME records; 5 by default.")
        .line(1..=MANY, &[Kind::Int(0, 3600), Kind::Word]),
    option("headless", "", "Answer for headless Services with their endpoints.").take(&[]).life(since("1.9.4")),
    FALLTHROUGH.life(since("1.11.0")),
];

changes! {
    HOST_NAMES: since("1.7.0") => "A load balancer's host name is served as a CNAME record.";
    HOST_NAMES_IN_SRV: since("1.8.7") => "A load balancer's host name is served in SRV records.";
    CLOCK_SERIAL: since("1.9.1") => "The SOA serial is the time of the last change, not 12345.";
    AUTHORITATIVE: since("1.9.2") => "Replies are marked as authoritative.";
    POINTERS: since("1.9.4") => "External addresses have PTR records, in the reverse zones that are listed.";
    ENDPOINT_LABELS: since("1.9.4") => "Any one label below a Service resolves as the Service does.";
    HEADLESS_LACK_POINTERS: between("1.9.4", "1.10.0"), with ["headless"]
        => "A PTR query for a headless Service's name gets NXDOMAIN.";
    NEEDS_KUBERNETES: since("1.11.0") => "CoreDNS does not start unless the block has `kubernetes` too.";
}

#[derive(Debug, Default)]
pub struct External {
    /// The line of the last use, whose zones are the ones that count.
    pub span: Span,
    pub zones: Zones,
    pub fallthrough: Zones,
    pub apex: String,
    pub ttl: u32,
    pub headless: bool,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut external = External { apex: "dns".into(), ttl: 5, ..External::default() };
    setup.stanzas(|setup| {
        let args = setup.cursor.args();
        (external.zones, external.span) = (setup.zones_or_block(&args), setup.span());
        setup.options(|setup, option| {
            match option.name {
                "apex" => external.apex = option.args[0].text.to_lowercase(),
                "ttl" => external.ttl = option.args[0].int().map_or(external.ttl, |ttl| ttl as u32),
                "headless" => external.headless = true,
                _ => external.fallthrough = setup.fallthrough(&option),
            }
            Ok(())
        });
        Ok(())
    });
    Box::new(external)
}

impl External {
    fn soa(&self, zone: &str, exchange: &Exchange) -> Record {
        let [server, mailbox] = ["ns1", "hostmaster"].map(|label| format!("{label}.{}", self.apex));
        let serial = if exchange.has(&CLOCK_SERIAL) { 0 } else { 12345 };
        records::soa(zone, self.ttl, [&server, &mailbox], serial, self.ttl)
    }

    /// Fills in the reply. `None` means that the name does not exist.
    fn describe_zone(&self, search: &mut Search, request: &Request, zone: &str, reply: &mut Message) -> Option<()> {
        let (owner, kind, side) =
            (request.qname(), request.record_type(), Side::Outside { with_headless: self.headless });
        search.say("the zone's own records");
        match (&name::labels_below(request.name(), zone)[..], kind) {
            ([], RecordType::SOA) => reply.answers.push(self.soa(zone, search.exchange)),
            ([], RecordType::NS) => {
                let server = name::join(&format!("ns1.{}", self.apex), zone);
                reply.answers.push(records::pointing(owner, self.ttl, kind, &server));
                let glue = name::parse(&server).filter(|_| search.view.has(&NS_NAMES_SERVICE)).unwrap_or(owner.clone());
                let targets = search.name_servers(side);
                reply.additionals.extend(targets.iter().filter_map(|it| records::address(&glue, self.ttl, it)));
            }
            ([] | [_], _) => {}
            (["ns1", _], _) => reply.answers = records::addresses(owner, self.ttl, kind, &search.name_servers(side)),
            _ => return search.miss(format_args!("only `ns1` exists below `{}`", self.apex)),
        }
        Some(())
    }

    fn find(&self, search: &mut Search, name: &str, zone: &str) -> Found {
        let (view, labels) = (search.view, name::labels_below(name, zone));
        let (&namespace, rest) = labels.split_last()?;
        search.check_namespace(namespace)?;
        let (name, endpoint, ports) = match *rest {
            [] => return search.empty(format_args!("namespace {namespace}")),
            [service] => (service, "", Ports::default()),
            [endpoint, service] if view.has(&ENDPOINT_LABELS) => {
                (service, endpoint.strip_prefix('_').unwrap_or(endpoint), Ports::default())
            }
            [port, protocol, service] => (service, "", Ports::new(port, protocol)),
            _ => return search.miss("not the name of a Service"),
        };
        let (owner, catalogue) = (format!("{name}.{namespace}"), view.cluster.namespace(namespace).map(|it| &it.local));
        let service = view.cluster.service(namespace, name).filter(|service| view.sees(&service.labels));
        let is_assumed = |search: &Search| ports.is_possible() && search.may_assume(&[namespace, name]);
        if service.map_or_else(|| is_assumed(search), |it| it.awaits_balancer && it.external.is_empty()) {
            search.assume(format_args!("Service {namespace}/{name} has an external address"));
            search.say(format_args!("Service {namespace}/{name}"));
            return Some(Vec::from_iter(Target::stand_in(search.kind, PortNumber::NotSupplied, owner)));
        }
        let Some((catalogue, service)) = catalogue.zip(service) else {
            return search.absent(format_args!("Service {namespace}/{name}"));
        };
        search.say(format_args!("Service {namespace}/{name}"));
        let targets = if self.headless && service.external.is_empty() && (service.is_headless() || !endpoint.is_empty())
        {
            let question = Question { endpoint, ports, ..Question::default() };
            let targets = search.endpoint_targets(catalogue, service, &question, &owner, false);
            if search.kind == RecordType::PTR && view.has(&HEADLESS_LACK_POINTERS) { Vec::new() } else { targets }
        } else {
            let ports = ports.select(&service.ports, view.servers.release);
            let pairs = service.external.iter().flat_map(|host| ports.iter().map(move |port| (host, *port)));
            pairs.map(|(host, port)| Target { host: host.clone(), port: port.into(), owner: owner.clone() }).collect()
        };
        if targets.is_empty() {
            return search.miss(format_args!("Service {namespace}/{name} has no external address by that name"));
        }
        Some(targets)
    }

    fn pointers(&self, search: &mut Search, request: &Request, address: std::net::IpAddr) -> Option<Vec<Record>> {
        let (view, zone) = (search.view, self.zones.names().next()?);
        let mut pointers = Vec::new();
        for service in &view.cluster.holders(address).external {
            if view.sees(&service.labels) && view.lists(&service.namespace) {
                search.say(format_args!("Service {}/{}", service.namespace, service.name));
                let target = name::join(&format!("{}.{}", service.name, service.namespace), zone);
                pointers.push(records::pointing(request.qname(), self.ttl, RecordType::PTR, &target));
            }
        }
        pointers.dedup();
        if pointers.is_empty() { search.absent(format_args!("Service at {address}")) } else { Some(pointers) }
    }

    fn describe_service(
        &self,
        search: &mut Search,
        request: &Request,
        zone: &str,
        reply: &mut Message,
    ) -> Result<Option<()>, Halt> {
        let (view, owner, kind) = (search.view, request.qname(), request.record_type());
        if let Some(address) =
            search.address_of(request.name()).filter(|_| kind == RecordType::PTR && view.has(&POINTERS))
        {
            return Ok(self.pointers(search, request, address).map(|pointers| reply.answers = pointers));
        }
        let Some(targets) = self.find(search, request.name(), zone) else { return Ok(None) };
        let mut aliases: Vec<&String> =
            targets.iter().filter_map(|it| if let Host::Name(alias) = &it.host { Some(alias) } else { None }).collect();
        let mut look_up = |alias: &str, kind| match name::parse(alias) {
            Some(alias) => search.exchange.lookup(request, alias, kind)?.ok_or(Halt::Panic),
            None => Ok(request.reply()),
        };
        if kind.is_ip_addr() {
            reply.answers = records::addresses(owner, self.ttl, kind, &targets);
            // CoreDNS repeats these for each of the Service's ports.
            for alias in aliases.into_iter().filter(|_| view.has(&HOST_NAMES)) {
                let found = look_up(alias, kind)?;
                reply.metadata.truncation |= found.metadata.truncation && view.has(&AUTHORITATIVE);
                reply.answers.push(records::pointing(owner, view.settings.ttl, RecordType::CNAME, alias));
                reply.answers.extend(found.answers);
            }
        } else if kind == RecordType::SRV {
            let served =
                targets.iter().filter(|it| view.has(&HOST_NAMES_IN_SRV) || matches!(it.host, Host::Address(_)));
            reply.answers =
                records::services((owner, view.settings.ttl, zone), served, targets.len(), view.servers.release);
            reply.additionals = records::service_glue(zone, self.ttl, &targets);
            aliases.dedup();
            for alias in aliases.into_iter().filter(|_| view.has(&HOST_NAMES_IN_SRV)) {
                for kind in [RecordType::A, RecordType::AAAA] {
                    reply.additionals.extend(look_up(alias, kind)?.answers);
                }
            }
        }
        Ok(Some(()))
    }
}

impl Plugin for External {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn start(&self, block: &Block, servers: &Servers) -> Vec<Diagnostic> {
        let is_missing = block.instance(kubernetes::SPEC.name).is_none() && block.gaps.is_empty();
        let error =
            Diagnostic::fatal("plugin-arguments", self.span, "`k8s_external` needs `kubernetes` in its server block");
        Vec::from_iter((is_missing && servers.release.has(&NEEDS_KUBERNETES)).then_some(error))
    }

    fn serve<'a>(&'a self, exchange: &mut Exchange<'a>, request: &mut Request, next: Next<'a>) -> Served {
        let Some(zone) = self.zones.longest(request.name()).map(|zone| zone.name.as_str()) else {
            exchange.step(Act::Skipped, self.span, "not in its zones");
            return next.serve(exchange, request);
        };
        let Some(settings) = Kubernetes::of(next.block, exchange)? else {
            exchange.step(Act::Skipped, self.span, "does nothing without `kubernetes`");
            return next.serve(exchange, request);
        };
        let mut reply = request.reply();
        reply.metadata.authoritative = exchange.has(&AUTHORITATIVE);
        let is_about =
            |zone: &str| request.name() == zone || name::is_in(request.name(), &format!("{}.{zone}", self.apex));
        let is_about_zone = self.zones.names().any(is_about);
        let mut search = Search::new(settings, exchange, request.record_type());
        search.span = self.span;
        let found = match is_about_zone {
            true => self.describe_zone(&mut search, request, zone, &mut reply),
            false => self.describe_service(&mut search, request, zone, &mut reply)?,
        };
        match found {
            Some(()) if reply.answers.is_empty() => {
                search
                    .step(Act::Answered, format_args!(", with no {} record", codes::type_text(request.record_type())));
            }
            Some(()) => search.step(Act::Answered, ""),
            None if !is_about_zone && self.fallthrough.covers(request.name()) => {
                search.step(Act::Passed, ", falls through");
                return next.serve(exchange, request);
            }
            None => {
                search.step(Act::Answered, ", so NXDOMAIN");
                reply.metadata.response_code = ResponseCode::NXDomain;
            }
        }
        if reply.answers.is_empty() {
            reply.authorities.push(self.soa(zone, exchange));
        }
        Ok(Response::write(reply))
    }

    fn matchers(&self, servers: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        use RecordType::{A, AAAA, NS, PTR, SOA, SRV};
        self.zones.matchers(found);
        self.fallthrough.matchers(found);
        [A, AAAA, SRV, PTR, NS, SOA].into_iter().for_each(|kind| found(Matcher::Type(kind), self.span));
        let Some(view) = View::beside(self, servers) else { return };
        for zone in self.zones.names().filter(|zone| !zone.is_empty() && !zone.ends_with(".arpa.")) {
            let mut add = |name: String| found(Matcher::Name(name::join(&name, zone)), self.span);
            add(format!("ns1.{}", self.apex));
            for (name, namespace) in view.cluster.namespaces() {
                add(format!("service.{name}"));
                matchers::service_names(view, &namespace.local, false, &mut |service| add(format!("{service}.{name}")));
            }
        }
        for name in matchers::addresses(view).map(name::reverse).filter(|name| self.zones.covers(name)) {
            found(Matcher::Name(name), self.span);
        }
    }
}
