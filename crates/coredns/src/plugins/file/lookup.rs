//! Finds a name in a zone, through delegations, wildcards and aliases.

use std::collections::HashSet;

use coreplan_syntax::{Need, Span};

use super::answers::{
    ALIAS_ADDRESSES, ALIAS_LOOPS_END, ALIASES_MEET_DELEGATIONS, APEX_TARGETS_ASKED,
    CNAME_QUERIES_STOP, EMPTY_NAMES_STOP_WILDCARDS, EMPTY_TARGETS_GET_SOA, SELF_ALIASES_FAIL,
    SELF_DNAME_FAILS, SERVICE_ADDRESSES, SOA_FOR_ANY_NAME, SRV_KEEPS_CASE, TARGET_SETS_RCODE,
    UPSTREAM_OPTION, WILDCARD_ADDRESSES,
};
use super::records::{Node, Placed, Records, redirect};
use super::zone::Zone;
use crate::dns::{Name, RData, Record, RecordType, ResponseCode, codes, name, rdata, record};
use crate::server::{Act, Exchange, Halt, Request};

/// CoreDNS's limit, both on aliases in a row within a zone and on re-entries.
const LONGEST_CHAIN: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    #[default]
    Success,
    NoData,
    NoName,
    Referral,
    Failure,
}

#[derive(Default)]
pub struct Found {
    pub verdict: Verdict,
    pub answer: Vec<Record>,
    pub authority: Vec<Record>,
    pub additional: Vec<Record>,
    /// The line that settled it.
    pub span: Span,
    /// Why there is no answer. Its step is left to the caller, which may fall through.
    pub reason: Option<&'static str>,
}

pub struct Search<'s, 'a> {
    pub zone: &'s Zone,
    pub records: &'s Records,
    pub exchange: &'s mut Exchange<'a>,
    pub request: &'s Request,
}

fn copies<'r>(records: impl IntoIterator<Item = &'r Placed>) -> Vec<Record> {
    records
        .into_iter()
        .map(|placed| placed.record.clone())
        .collect()
}

fn alias_target(record: &Record) -> Option<Name> {
    if let RData::CNAME(target) = &record.data {
        Some(target.0.clone())
    } else {
        None
    }
}

impl<'s> Search<'s, '_> {
    pub fn run(&mut self) -> Result<Found, Halt> {
        let name = self.request.name();
        let kind = self.request.record_type();
        let soa = &self.records.soa;
        let is_apex = name == self.zone.origin;
        if kind == RecordType::SOA && (is_apex || self.exchange.has(&SOA_FOR_ANY_NAME)) {
            self.exchange
                .step(Act::Answered, soa.span, "the zone's SOA");
            return Ok(self.positive(copies([soa]), soa.span));
        }
        if kind == RecordType::NS && is_apex {
            let answer = copies(&self.records.name_servers);
            let span = self.records.name_servers.first().unwrap_or(soa).span;
            let reason = answer.is_empty().then_some("the zone lists no name server");
            if reason.is_none() {
                self.exchange
                    .step(Act::Answered, span, "the zone's name servers");
            }
            return Ok(Found {
                additional: self.glue(&answer),
                answer,
                span,
                reason,
                ..Found::default()
            });
        }
        if self.exchange.context.aliases > LONGEST_CHAIN && self.exchange.has(&ALIAS_LOOPS_END) {
            return Ok(failure(self.zone.span, "too many aliases in a row"));
        }
        let mut wildcard = None;
        for step in std::iter::once(self.zone.origin.as_str()).chain(self.below_apex(name)) {
            let Some(node) = self.node(step) else {
                wildcard = self.wildcard_beside(step).or(wildcard);
                continue;
            };
            if let Some(dname) = node.of(RecordType::DNAME).next()
                && let Some(target) = record::dname_target(&dname.record.data)
                && let Some(target) =
                    redirect(name, &step.to_ascii_lowercase(), &name::text(&target))
            {
                return self.redirected(node, dname, &target);
            }
            if let Some(referral) = self.referral(node, step, name) {
                return Ok(referral);
            }
        }
        let exact = if name.eq_ignore_ascii_case(&self.zone.origin) {
            &self.zone.origin
        } else {
            name
        };
        if let Some(node) = self.node(exact) {
            return self.answer_from(node, None);
        }
        match wildcard.filter(|(owner, _)| !self.is_shielded(name, owner)) {
            Some((owner, node)) => self.answer_from(node, Some(owner)),
            None => Ok(match self.records.nodes.get(name) {
                Some(node) => self.negative(
                    Verdict::Success,
                    node.span,
                    "only names below this one have records",
                ),
                None => self.negative(Verdict::NoName, self.zone.span, "no such name in the zone"),
            }),
        }
    }

    /// The ancestors of `name` that have more labels than the apex, shortest first, and `name` itself.
    fn below_apex<'n>(&self, name: &'n str) -> impl Iterator<Item = &'n str> + use<'n> {
        name::ancestors(name)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
            .skip(name::ancestors(&self.zone.origin).count())
    }

    /// The node of a name that has records.
    fn node(&self, name: &str) -> Option<&'s Node> {
        let folds = name.bytes().any(|byte| byte.is_ascii_uppercase())
            && self.exchange.has(&SRV_KEEPS_CASE);
        let node = if folds {
            self.records.nodes.get(&name.to_ascii_lowercase())
        } else {
            self.records.nodes.get(name)
        };
        node.filter(|node| !node.records.is_empty())
    }

    fn wildcard_beside(&self, name: &str) -> Option<(&'s str, &'s Node)> {
        let parent = name::parent(name).filter(|parent| *parent != ".")?;
        let (owner, node) = self.records.nodes.get_key_value(&name::join("*", parent))?;
        (!node.records.is_empty() || self.exchange.has(&EMPTY_NAMES_STOP_WILDCARDS))
            .then_some((owner, node))
    }

    /// Whether a name without records stands between `name` and the wildcard.
    fn is_shielded(&self, name: &str, wildcard: &str) -> bool {
        let mut between = name::ancestors(name)
            .skip(1)
            .take_while(|above| above.len() > wildcard.len() - "*.".len());
        self.exchange.has(&EMPTY_NAMES_STOP_WILDCARDS)
            && between.any(|above| {
                self.records
                    .nodes
                    .get(above)
                    .is_some_and(|node| node.records.is_empty())
            })
    }

    fn answer_from(&mut self, node: &'s Node, wildcard: Option<&str>) -> Result<Found, Halt> {
        let request = self.request;
        let kind = self.request.record_type();
        let rrset = |kind| {
            let mut records = copies(node.of(kind));
            if wildcard.is_some() {
                for record in records.iter_mut() {
                    record.name = request.qname().to_lowercase();
                }
            }
            records
        };
        let owner = wildcard.unwrap_or(request.name());
        let chases = kind != RecordType::CNAME
            || wildcard.is_some() && !self.exchange.has(&CNAME_QUERIES_STOP);
        if let Some(alias) = node.of(RecordType::CNAME).next().filter(|_| chases) {
            self.note_alias(owner, alias);
            return self.chase(rrset(RecordType::CNAME), alias.span);
        }
        let Some(first) = node.of(kind).next() else {
            let reason = match wildcard {
                Some(_) => "a wildcard matches, but has no record of this type",
                None => "the name has no record of this type",
            };
            return Ok(self.negative(Verdict::NoData, node.span, reason));
        };
        self.exchange.step(
            Act::Answered,
            first.span,
            format_args!("{} record of {owner}", codes::type_text(kind)),
        );
        let mut found = self.positive(rrset(kind), first.span);
        if wildcard.is_none() || self.exchange.has(&WILDCARD_ADDRESSES) {
            found.additional = self.target_addresses(&found.answer);
        }
        Ok(found)
    }

    fn note_alias(&mut self, owner: &str, alias: &Placed) {
        let target = if self.exchange.explains() {
            record::data_text(&alias.record.data)
        } else {
            String::new()
        };
        self.exchange.step(
            Act::Answered,
            alias.span,
            format_args!("{owner} is an alias for {target}"),
        );
    }

    fn redirected(&mut self, node: &Node, dname: &Placed, target: &str) -> Result<Found, Halt> {
        if target.eq_ignore_ascii_case(self.request.name()) && self.exchange.has(&SELF_DNAME_FAILS)
        {
            return Ok(failure(dname.span, "this DNAME points at itself"));
        }
        self.exchange.step(
            Act::Answered,
            dname.span,
            format_args!("a DNAME makes it an alias for {target}"),
        );
        let data = name::parse(target).map_or(RData::Unsendable(RecordType::CNAME), |target| {
            RData::CNAME(rdata::CNAME(target))
        });
        let alias = vec![Record::from_rdata(
            self.request.qname().to_lowercase(),
            dname.record.ttl,
            data,
        )];
        let stops = self.request.record_type() == RecordType::CNAME
            && self.exchange.has(&CNAME_QUERIES_STOP);
        let mut found = if stops {
            self.positive(alias, dname.span)
        } else {
            self.chase(alias, dname.span)?
        };
        found.answer.splice(..0, copies(node.of(RecordType::DNAME)));
        Ok(found)
    }

    fn chase(&mut self, aliases: Vec<Record>, span: Span) -> Result<Found, Halt> {
        let kind = self.request.record_type();
        let mut pending = aliases.first().and_then(alias_target);
        let mut found = self.positive(aliases, span);
        let mut hops = 0;
        while let Some(target) = pending.take() {
            let text = name::text(&target);
            if self.exchange.has(&ALIASES_MEET_DELEGATIONS)
                && let Some(referral) = self
                    .below_apex(&text)
                    .find_map(|ancestor| self.referral(self.node(ancestor)?, ancestor, &text))
            {
                return Ok(Found {
                    answer: found.answer,
                    ..referral
                });
            }
            let wants_apex =
                kind == RecordType::NS || kind == RecordType::SOA && text == self.zone.origin;
            let Some(node) = self
                .node(&text)
                .filter(|_| !wants_apex || !self.exchange.has(&APEX_TARGETS_ASKED))
            else {
                self.ask_server(target, &mut found)?;
                break;
            };
            if hops > LONGEST_CHAIN {
                found.reason = Some("too many aliases in a row, so the rest are not followed");
            } else if let Some(alias) = node.of(RecordType::CNAME).next() {
                self.note_alias(&text, alias);
                let is_own_target = alias_target(&alias.record).is_some_and(|next| next == target);
                if is_own_target && self.exchange.has(&SELF_ALIASES_FAIL) {
                    found.answer.clear();
                    found.verdict = Verdict::Failure;
                    found.reason = Some("the alias names itself, so SERVFAIL");
                    break;
                }
                found.answer.extend(copies(node.of(RecordType::CNAME)));
                (pending, found.span, hops) = (alias_target(&alias.record), alias.span, hops + 1);
            } else if let Some(first) = node.of(kind).next() {
                self.exchange.step(
                    Act::Answered,
                    first.span,
                    format_args!("{} record of {text}", codes::type_text(kind)),
                );
                found.answer.extend(copies(node.of(kind)));
            } else {
                (found.span, found.reason) =
                    (node.span, Some("the target has no record of this type"));
            }
        }
        if self.exchange.has(&ALIAS_ADDRESSES) {
            found.additional = self.target_addresses(&found.answer);
        }
        Ok(found)
    }

    /// Sends an alias's target through the whole server again.
    fn ask_server(&mut self, target: Name, found: &mut Found) -> Result<(), Halt> {
        if self.exchange.has(&UPSTREAM_OPTION) {
            match self.zone.upstream {
                None => {
                    found.reason = Some("without `upstream`, the target is not looked up");
                    return Ok(());
                }
                Some((span, 1..)) => {
                    return Err(self
                        .exchange
                        .unknown(span, &Need::remote("these servers' answer")));
                }
                Some(_) => {}
            }
        }
        let mut chaser = *self.exchange;
        chaser.context.aliases += 1;
        let reply = chaser.lookup(self.request, target, self.request.record_type());
        let Some(reply) = reply? else { return Ok(()) };
        (found.verdict, found.reason) = match reply.metadata.response_code {
            _ if !self.exchange.has(&TARGET_SETS_RCODE) => (Verdict::Success, None),
            ResponseCode::NXDomain => (Verdict::NoName, Some("the alias's target does not exist")),
            ResponseCode::ServFail => (Verdict::Failure, Some("the alias's target fails")),
            ResponseCode::NoError if reply.answers.is_empty() => (Verdict::NoData, None),
            _ => (Verdict::Success, None),
        };
        if matches!(found.verdict, Verdict::NoName | Verdict::NoData)
            && self.exchange.has(&EMPTY_TARGETS_GET_SOA)
        {
            found.authority = copies([&self.records.soa]);
        }
        found.answer.extend(reply.answers);
        Ok(())
    }

    /// The DS records of a delegation are the parent's own.
    fn referral(&self, node: &Node, owner: &str, asked: &str) -> Option<Found> {
        let is_parents =
            self.request.record_type() == RecordType::DS && owner.to_ascii_lowercase() == asked;
        let span = node.of(RecordType::NS).next().filter(|_| !is_parents)?.span;
        let authority = copies(node.of(RecordType::NS));
        let additional = self.glue(&authority);
        let reason = Some("delegated to other name servers, which are not asked");
        Some(Found {
            verdict: Verdict::Referral,
            answer: Vec::new(),
            authority,
            additional,
            span,
            reason,
        })
    }

    fn positive(&self, answer: Vec<Record>, span: Span) -> Found {
        Found {
            answer,
            authority: copies(&self.records.name_servers),
            span,
            ..Found::default()
        }
    }

    fn negative(&self, verdict: Verdict, span: Span, reason: &'static str) -> Found {
        Found {
            verdict,
            authority: copies([&self.records.soa]),
            span,
            reason: Some(reason),
            ..Found::default()
        }
    }

    fn addresses(&self, host: &str) -> Vec<Record> {
        copies(
            self.node(host)
                .into_iter()
                .flat_map(|node| node.of(RecordType::A).chain(node.of(RecordType::AAAA))),
        )
    }

    fn glue(&self, name_servers: &[Record]) -> Vec<Record> {
        let inside = |record: &Record| match &record.data {
            RData::NS(host) if record.name.zone_of(host) => Some(name::key(host)),
            _ => None,
        };
        name_servers
            .iter()
            .filter_map(inside)
            .flat_map(|host| self.addresses(&host))
            .collect()
    }

    fn target_addresses(&self, answer: &[Record]) -> Vec<Record> {
        let target = |record: &Record| match &record.data {
            RData::MX(mx) => Some(name::key(&mx.exchange)),
            RData::SRV(srv) => Some(name::key(&srv.target)),
            other if self.exchange.has(&SERVICE_ADDRESSES) => {
                record::service_target(other).map(|target| name::key(&target))
            }
            _ => None,
        };
        let mut seen = HashSet::new();
        let hosts = answer
            .iter()
            .filter_map(target)
            .filter(|host| name::is_in(host, &name::normalize(&self.zone.origin)));
        let hosts =
            hosts.filter(|host| !self.exchange.has(&ALIAS_ADDRESSES) || seen.insert(host.clone()));
        hosts.flat_map(|host| self.addresses(&host)).collect()
    }
}

fn failure(span: Span, reason: &'static str) -> Found {
    Found {
        verdict: Verdict::Failure,
        span,
        reason: Some(reason),
        ..Found::default()
    }
}
