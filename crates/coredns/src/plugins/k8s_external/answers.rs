//! The records for the zone's own names and for Services.

use std::net::IpAddr;

use super::{
    AUTHORITATIVE, CLOCK_SERIAL, ENDPOINT_LABELS, External, HEADLESS_LACK_POINTERS, HOST_NAMES,
    HOST_NAMES_IN_SRV, POINTERS,
};
use crate::dns::{Message, Record, RecordType, name};
use crate::plugins::kubernetes::own::Side;
use crate::plugins::kubernetes::question::{Ports, Question};
use crate::plugins::kubernetes::search::{Found, PortNumber, Search, Target};
use crate::plugins::kubernetes::{NS_NAMES_SERVICE, records};
use crate::server::{Exchange, Halt, Request};
use crate::world::cluster::Host;

impl External {
    pub(super) fn soa(&self, zone: &str, exchange: &Exchange) -> Record {
        let [server, mailbox] = ["ns1", "hostmaster"].map(|label| format!("{label}.{}", self.apex));
        let serial = if exchange.has(&CLOCK_SERIAL) {
            0
        } else {
            12345
        };
        records::soa(zone, self.ttl, [&server, &mailbox], serial, self.ttl)
    }

    /// Fills in the reply. `None` means that the name does not exist.
    pub(super) fn describe_zone(
        &self,
        search: &mut Search,
        request: &Request,
        zone: &str,
        reply: &mut Message,
    ) -> Option<()> {
        let owner = request.qname();
        let kind = request.record_type();
        let side = Side::Outside {
            with_headless: self.headless,
        };
        search.say("the zone's own records");
        match (&name::labels_below(request.name(), zone)[..], kind) {
            ([], RecordType::SOA) => reply.answers.push(self.soa(zone, search.exchange)),
            ([], RecordType::NS) => {
                let server = name::join(&format!("ns1.{}", self.apex), zone);
                reply
                    .answers
                    .push(records::pointing(owner, self.ttl, kind, &server));
                let glue = name::parse(&server)
                    .filter(|_| search.view.has(&NS_NAMES_SERVICE))
                    .unwrap_or(owner.clone());
                let targets = search.name_servers(side);
                reply.additionals.extend(
                    targets
                        .iter()
                        .filter_map(|target| records::address(&glue, self.ttl, target)),
                );
            }
            ([] | [_], _) => {}
            (["ns1", _], _) => {
                reply.answers =
                    records::addresses(owner, self.ttl, kind, &search.name_servers(side))
            }
            _ => return search.miss(format_args!("only `ns1` exists below `{}`", self.apex)),
        }
        Some(())
    }

    fn find(&self, search: &mut Search, name: &str, zone: &str) -> Found {
        let view = search.view;
        let labels = name::labels_below(name, zone);
        let (&namespace, rest) = labels.split_last()?;
        search.check_namespace(namespace)?;
        let (name, endpoint, ports) = match *rest {
            [] => return search.empty(format_args!("namespace {namespace}")),
            [service] => (service, "", Ports::default()),
            [endpoint, service] if view.has(&ENDPOINT_LABELS) => (
                service,
                endpoint.strip_prefix('_').unwrap_or(endpoint),
                Ports::default(),
            ),
            [port, protocol, service] => (service, "", Ports::new(port, protocol)),
            _ => return search.miss("not the name of a Service"),
        };
        let owner = format!("{name}.{namespace}");
        let catalogue = view.cluster.namespace(namespace).map(|found| &found.local);
        let service = view
            .cluster
            .service(namespace, name)
            .filter(|service| view.sees(&service.labels));
        let is_assumed =
            |search: &Search| ports.is_possible() && search.may_assume(&[namespace, name]);
        if service.map_or_else(
            || is_assumed(search),
            |service| service.awaits_balancer && service.external.is_empty(),
        ) {
            search.assume(format_args!(
                "Service {namespace}/{name} has an external address"
            ));
            search.say(format_args!("Service {namespace}/{name}"));
            return Some(vec![Target::stand_in(
                search.kind,
                PortNumber::NotSupplied,
                owner,
            )]);
        }
        let Some((catalogue, service)) = catalogue.zip(service) else {
            return search.absent(format_args!("Service {namespace}/{name}"));
        };
        search.say(format_args!("Service {namespace}/{name}"));
        let targets = if self.headless
            && service.external.is_empty()
            && (service.is_headless() || !endpoint.is_empty())
        {
            let question = Question {
                endpoint,
                ports,
                ..Question::default()
            };
            let targets = search.endpoint_targets(catalogue, service, &question, &owner, false);
            if search.kind == RecordType::PTR && view.has(&HEADLESS_LACK_POINTERS) {
                Vec::new()
            } else {
                targets
            }
        } else {
            let ports = ports.select(&service.ports, view.servers.release);
            let pairs = service
                .external
                .iter()
                .flat_map(|host| ports.iter().map(move |port| (host, *port)));
            pairs
                .map(|(host, port)| Target {
                    host: host.clone(),
                    port: port.into(),
                    owner: owner.clone(),
                })
                .collect()
        };
        if targets.is_empty() {
            return search.miss(format_args!(
                "Service {namespace}/{name} has no external address by that name"
            ));
        }
        Some(targets)
    }

    fn pointers(
        &self,
        search: &mut Search,
        request: &Request,
        address: IpAddr,
    ) -> Option<Vec<Record>> {
        let view = search.view;
        let zone = self.zones.names().next()?;
        let mut pointers = Vec::new();
        for service in &view.cluster.holders(address).external {
            if view.sees(&service.labels) && view.lists(&service.namespace) {
                search.say(format_args!(
                    "Service {}/{}",
                    service.namespace, service.name
                ));
                let target = name::join(&format!("{}.{}", service.name, service.namespace), zone);
                pointers.push(records::pointing(
                    request.qname(),
                    self.ttl,
                    RecordType::PTR,
                    &target,
                ));
            }
        }
        pointers.dedup();
        if pointers.is_empty() {
            search.absent(format_args!("Service at {address}"))
        } else {
            Some(pointers)
        }
    }

    pub(super) fn describe_service(
        &self,
        search: &mut Search,
        request: &Request,
        zone: &str,
        reply: &mut Message,
    ) -> Result<Option<()>, Halt> {
        let view = search.view;
        let owner = request.qname();
        let kind = request.record_type();
        if let Some(address) = search
            .address_of(request.name())
            .filter(|_| kind == RecordType::PTR && view.has(&POINTERS))
        {
            return Ok(self
                .pointers(search, request, address)
                .map(|pointers| reply.answers = pointers));
        }
        let Some(targets) = self.find(search, request.name(), zone) else {
            return Ok(None);
        };
        let mut aliases: Vec<&String> = targets
            .iter()
            .filter_map(|target| {
                if let Host::Name(alias) = &target.host {
                    Some(alias)
                } else {
                    None
                }
            })
            .collect();
        let mut look_up = |alias: &str, kind| match name::parse(alias) {
            Some(alias) => search
                .exchange
                .lookup(request, alias, kind)?
                .ok_or(Halt::Panic),
            None => Ok(request.reply()),
        };
        if kind.is_ip_addr() {
            reply.answers = records::addresses(owner, self.ttl, kind, &targets);
            // CoreDNS repeats these for each of the Service's ports.
            for alias in aliases.into_iter().filter(|_| view.has(&HOST_NAMES)) {
                let found = look_up(alias, kind)?;
                reply.metadata.truncation |= found.metadata.truncation && view.has(&AUTHORITATIVE);
                reply.answers.push(records::pointing(
                    owner,
                    view.settings.ttl,
                    RecordType::CNAME,
                    alias,
                ));
                reply.answers.extend(found.answers);
            }
        } else if kind == RecordType::SRV {
            let served = targets
                .iter()
                .filter(|target| view.has(&HOST_NAMES_IN_SRV) || target.host.is_address());
            reply.answers = records::services(
                (owner, view.settings.ttl, zone),
                served,
                targets.len(),
                view.servers.release,
            );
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
