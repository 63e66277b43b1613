//! Turns what a search finds into a reply, type by type.

use std::collections::HashSet;

use coreplan_syntax::Need;

use super::own::{NAME_SERVER, Side};
use super::search::{Found, Search};
use super::{
    ALIASES_FOLLOWED, Kubernetes, LONGER_CHAINS, NS_QUESTION_SPOILT, OTHER_TYPES_CHECK_A,
    SCHEMA_1_1, SOA_AT_APEX_ONLY, SURVIVES_NO_REPLY, TRANSFER_OPTION, TRUNCATION_KEPT,
    TXT_CHECKS_NAME, records,
};
use crate::dns::{Message, Name, RData, Record, RecordType, ResponseCode, codes, name, rdata};
use crate::plugins::transfer;
use crate::server::{Act, Exchange, Halt, Next, Request, Response, Served};
use crate::world::cluster::Host;

/// Only wildcards that lead to wildcards come near it.
const MAX_ALIASES: usize = 4_096;

/// `None` means that the name does not exist.
type Answer = Result<Option<Vec<Record>>, Halt>;

struct Responder<'s, 'a> {
    search: Search<'s, 'a>,
    settings: &'a Kubernetes,
    request: &'s Request,
    zone: &'a str,
    /// As the query spells it. Where that is not in lower case, CoreDNS fails to see some names as special.
    spelt_zone: String,
    reply: Message,
    aliases: usize,
}

pub fn serve<'a>(
    settings: &'a Kubernetes,
    exchange: &mut Exchange<'a>,
    request: &mut Request,
    next: Next<'a>,
) -> Served {
    let Some(zone) = settings
        .zones
        .longest(request.name())
        .map(|zone| zone.name.as_str())
    else {
        exchange.step(Act::Skipped, settings.span, "not in its zones");
        return next.serve(exchange, request);
    };
    let kind = request.record_type();
    if transfer::is_transfer(request) && exchange.has(&SOA_AT_APEX_ONLY) {
        exchange.step(
            Act::Failed,
            settings.span,
            "zone transfers need the `transfer` plugin, so REFUSED",
        );
        return Ok(Response::code(ResponseCode::Refused));
    }
    let spelt_zone = name::text(request.qname()).split_off(request.name().len() - zone.len());
    let search = Search::new(settings, exchange, kind);
    let reply = request.authoritative_reply();
    let mut responder = Responder {
        search,
        settings,
        request,
        zone,
        spelt_zone,
        reply,
        aliases: 0,
    };
    let answer = responder.answer()?;
    let soa = answer
        .as_ref()
        .is_none_or(Vec::is_empty)
        .then(|| responder.soa());
    let Responder {
        mut search,
        mut reply,
        aliases,
        ..
    } = responder;
    if let Err(panic) = search.survive() {
        // The question had been changed to the name server's, and later to a name that cannot be sent.
        if kind == RecordType::NS && request.name() == zone {
            if exchange.has(&NS_QUESTION_SPOILT) && exchange.listener.recovers {
                return Ok(Response::code(ResponseCode::NoError));
            }
            request.set_name(name::parse(&name::join(NAME_SERVER, zone)).unwrap_or_default());
        }
        return Err(panic);
    }
    match answer {
        Some(records) if records.is_empty() => {
            search.step(
                Act::Answered,
                format_args!(", with no {} record", codes::type_text(kind)),
            );
            reply = request.authoritative_reply();
        }
        Some(records) => {
            if aliases == 0 {
                search.step(Act::Answered, "");
            }
            reply.answers = records;
        }
        None if settings.fallthrough.covers(request.name()) => {
            search.step(Act::Passed, ", falls through");
            return next.serve(exchange, request);
        }
        None if search.view.is_synced() => {
            search.step(Act::Answered, ", so NXDOMAIN");
            reply.metadata.response_code = ResponseCode::NXDomain;
        }
        None => {
            search.span = settings.unreachable.unwrap_or(settings.span);
            let what = if settings.unreachable.is_some() {
                "the API server"
            } else {
                "ServiceImports"
            };
            search.step(
                Act::Failed,
                format_args!(", and CoreDNS is still waiting for {what}, so SERVFAIL"),
            );
            reply.metadata.response_code = ResponseCode::ServFail;
        }
    }
    reply.authorities.extend(soa);
    Ok(Response::write(reply))
}

impl Responder<'_, '_> {
    fn answer(&mut self) -> Answer {
        let request = self.request;
        let view = self.search.view;
        let ttl = self.settings.ttl;
        let name = request.name();
        let owner = request.qname();
        let kind = request.record_type();
        let is_transfer = transfer::is_transfer(request) && view.has(&TRANSFER_OPTION);
        if let Some(peer) =
            transfer::allowing(&self.settings.transfer_to, self.search.exchange.client)
                .filter(|_| is_transfer)
        {
            return Err(transfer::unsimulated(self.search.exchange, peer));
        }
        Ok(match kind {
            RecordType::A | RecordType::AAAA => {
                return self.addresses(name, owner, kind, &mut Vec::new());
            }
            RecordType::TXT => self.text(),
            RecordType::PTR => self.pointers(),
            RecordType::SRV => self.find(name).map(|mut targets| {
                targets.retain(|target| target.host.is_address());
                self.reply.additionals = records::service_glue(self.zone, ttl, &targets);
                records::services(
                    (owner, ttl, self.zone),
                    targets.iter(),
                    targets.len(),
                    view.servers.release,
                )
            }),
            RecordType::CNAME => {
                self.find(name)
                    .map(|targets| match targets.first().map(|target| &target.host) {
                        Some(Host::Name(alias)) => vec![records::pointing(owner, ttl, kind, alias)],
                        _ => Vec::new(),
                    })
            }
            RecordType::MX => self.find(name).map(|_| Vec::new()),
            RecordType::SOA if name == self.zone || !view.has(&SOA_AT_APEX_ONLY) => {
                self.search.say("the zone's SOA record");
                Some(vec![self.soa()])
            }
            RecordType::NS if name == self.spelt_zone => Some(self.name_servers()),
            _ if kind == RecordType::SOA
                || is_transfer
                || kind == RecordType::NS && !view.has(&OTHER_TYPES_CHECK_A) =>
            {
                self.search.say("a name in its zone");
                Some(Vec::new())
            }
            _ => {
                let probe = if view.has(&OTHER_TYPES_CHECK_A) {
                    RecordType::A
                } else {
                    kind
                };
                self.addresses(name, owner, probe, &mut Vec::new())?
                    .map(|_| Vec::new())
            }
        })
    }

    fn soa(&self) -> Record {
        records::soa(
            &self.spelt_zone,
            self.settings.ttl.min(300),
            [NAME_SERVER, "hostmaster"],
            0,
            self.settings.ttl,
        )
    }

    fn find(&mut self, name: &str) -> Found {
        if !name.starts_with("ns.dns.")
            || name.find(&self.spelt_zone) != Some(NAME_SERVER.len() + 1)
        {
            return self.search.find(name, self.zone);
        }
        let targets = self.search.name_servers(Side::Inside);
        Some(if self.search.kind.is_ip_addr() {
            targets
        } else {
            Vec::new()
        })
    }

    /// `chain` holds the aliases that led here.
    fn addresses(
        &mut self,
        name: &str,
        owner: &Name,
        kind: RecordType,
        chain: &mut Vec<String>,
    ) -> Answer {
        let Some(targets) = self.find(name) else {
            return Ok(None);
        };
        let mut found = records::addresses(owner, self.settings.ttl, kind, &targets);
        let longest = if self.search.view.has(&LONGER_CHAINS) {
            10
        } else {
            7
        };
        for target in &targets {
            let Host::Name(alias) = &target.host else {
                continue;
            };
            if name::is_in(&alias.to_lowercase(), name)
                || chain.len() > longest
                || chain.contains(alias)
            {
                self.search
                    .say(format_args!("the aliases through {alias} never end"));
                continue;
            }
            chain.push(alias.clone());
            let rest = self.follow(alias, kind, chain)?;
            chain.pop();
            if let Some(rest) = rest {
                found.push(records::pointing(
                    owner,
                    self.settings.ttl,
                    RecordType::CNAME,
                    alias,
                ));
                found.extend(rest);
            }
        }
        Ok(Some(found))
    }

    /// The records that follow an alias. With `None`, the alias is left out too.
    fn follow(&mut self, alias: &str, kind: RecordType, chain: &mut Vec<String>) -> Answer {
        let view = self.search.view;
        let lower = alias.to_lowercase();
        self.aliases += 1;
        if self.aliases > MAX_ALIASES {
            let need = Need::remote(format!("more than {MAX_ALIASES} aliases"));
            return Err(self.search.exchange.unknown(self.settings.span, &need));
        }
        self.search
            .step(Act::Answered, format_args!(", an alias for {alias}"));
        let Some(target) = name::parse(alias) else {
            return Ok(Some(Vec::new()));
        };
        if name::is_in(&lower, self.zone) {
            let before = self.aliases;
            let rest = self.addresses(&lower, &target, kind, chain)?;
            let rest = rest.filter(|records| !records.is_empty());
            if rest.is_some() && self.aliases == before {
                self.search.step(Act::Answered, "");
            }
            return Ok(rest);
        }
        if let Some(span) = self.settings.own_upstream {
            return Err(self
                .search
                .exchange
                .unknown(span, &Need::remote("the answer of the `upstream` servers")));
        }
        if !self.settings.has_upstream && !view.has(&ALIASES_FOLLOWED) {
            self.search
                .say("an alias that is not followed without `upstream`");
            return Ok(None);
        }
        let Some(reply) = self.search.exchange.lookup(self.request, target, kind)? else {
            return if view.has(&SURVIVES_NO_REPLY) {
                Ok(None)
            } else {
                Err(Halt::Panic)
            };
        };
        self.reply.metadata.truncation |= reply.metadata.truncation && view.has(&TRUNCATION_KEPT);
        Ok(Some(reply.answers))
    }

    fn text(&mut self) -> Option<Vec<Record>> {
        let name = self.request.name();
        let view = self.search.view;
        if name::labels_below(name, self.zone) == ["dns-version"] {
            self.search.say("the version of the Kubernetes DNS schema");
            let version = if view.has(&SCHEMA_1_1) {
                "1.1.0"
            } else {
                "1.0.1"
            };
            let version = rdata::TXT::try_from(version.to_string()).ok()?;
            return Some(vec![Record::from_rdata(
                self.request.qname().clone(),
                28800,
                RData::TXT(version),
            )]);
        }
        if !view.has(&TXT_CHECKS_NAME) {
            self.search.say("a name in its zone");
            return Some(Vec::new());
        }
        let is_zonal = self
            .search
            .question(name, self.zone)
            .is_some_and(|question| !question.zone.is_empty());
        if self.search.find(name, self.zone)?.is_empty() && !is_zonal {
            return self
                .search
                .miss("for TXT, a name without addresses counts as missing");
        }
        Some(Vec::new())
    }

    fn pointers(&mut self) -> Option<Vec<Record>> {
        let Some(address) = self.search.address_of(self.request.name()) else {
            return self
                .search
                .find(self.request.name(), self.zone)
                .map(|_| Vec::new());
        };
        // CoreDNS joins with a dot even if the zone is the root, which spoils the name.
        let zone = self.settings.primary_zone().unwrap_or_default();
        let owner = self.request.qname();
        let ttl = self.settings.ttl;
        let pointer = |target: String| {
            records::pointing(owner, ttl, RecordType::PTR, &format!("{target}.{zone}"))
        };
        Some(
            self.search
                .find_address(address)?
                .into_iter()
                .map(pointer)
                .collect(),
        )
    }

    fn name_servers(&mut self) -> Vec<Record> {
        let targets = self.search.name_servers(Side::Inside);
        let ttl = self.settings.ttl;
        self.reply.additionals = targets
            .iter()
            .filter_map(|target| records::glue(self.zone, ttl, target))
            .collect();
        let mut seen = HashSet::new();
        let hosts = targets
            .iter()
            .filter(|target| seen.insert(&target.owner))
            .map(|target| name::join(&target.owner, self.zone));
        hosts
            .map(|host| records::pointing(self.request.qname(), ttl, RecordType::NS, &host))
            .collect()
    }
}
