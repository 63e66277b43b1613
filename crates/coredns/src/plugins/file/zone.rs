//! The zones that `file`, `auto` and `secondary` hold, and their replies.

use std::collections::BTreeMap;

use coreplan_syntax::{Need, Span};

use super::answers::{
    FAILURES_KEEP_ALIASES, REFUSES_WHEN_LAST, TRANSFER_OPTION, TRANSFERS_REFUSED,
};
use super::lookup::{Found, Search, Verdict};
use super::records::Records;
use crate::dns::{ResponseCode, name, record};
use crate::plugin::{Choice, Claim, Coverage, Entry, Matcher};
use crate::plugins::transfer::{self, Peer};
use crate::server::{Act, Exchange, Next, Request, Response, Served};
use crate::zones::Zones;

#[derive(Debug)]
pub struct Zone {
    /// With a final dot. Only `auto`, which takes it from a file's name, keeps capitals in it.
    pub origin: String,
    /// The line that loads it.
    pub span: Span,
    pub content: Content,
    /// Who may transfer it, in the releases where that is an option of the plugin.
    pub transfer_to: Vec<Peer>,
    /// The `upstream` option, and how many servers it names.
    pub upstream: Option<(Span, usize)>,
}

#[derive(Debug)]
pub enum Content {
    Loaded(Box<Records>),
    /// CoreDNS holds nothing for it, for this reason.
    Empty(String),
    Unknown(Need),
}

impl Zone {
    pub fn new(origin: &str, span: Span, content: Content) -> Self {
        Self {
            origin: origin.into(),
            span,
            content,
            transfer_to: Vec::new(),
            upstream: None,
        }
    }

    pub fn records(&self) -> Option<&Records> {
        if let Content::Loaded(records) = &self.content {
            Some(records)
        } else {
            None
        }
    }

    fn refuse_transfer(&self, exchange: &mut Exchange) -> Option<Served> {
        if exchange.has(&TRANSFERS_REFUSED) {
            exchange.step(
                Act::Failed,
                self.span,
                "no `transfer` plugin took this zone transfer, so REFUSED",
            );
            return Some(Ok(Response::code(ResponseCode::Refused)));
        }
        exchange.has(&TRANSFER_OPTION).then(|| {
            match transfer::allowing(&self.transfer_to, exchange.client) {
                Some(peer) => Err(transfer::unsimulated(exchange, peer)),
                None => {
                    exchange.step(
                        Act::Failed,
                        self.span,
                        "no `transfer to` lists this client, so SERVFAIL",
                    );
                    Ok(Response::code(ResponseCode::ServFail))
                }
            }
        })
    }
}

#[derive(Debug, Default)]
pub struct ZoneSet {
    pub span: Span,
    /// By lower-case name.
    pub zones: BTreeMap<String, Zone>,
    pub fallthrough: Zones,
    /// `auto` clears the AA flag of every referral; the others keep it after an alias.
    pub disowns_referrals: bool,
}

impl ZoneSet {
    /// The longest zone that holds `name`.
    pub fn zone_of(&self, name: &str) -> Option<&Zone> {
        name::ancestors(name).find_map(|zone| self.zones.get(zone))
    }

    pub fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let Some(zone) = self.zone_of(request.name()) else {
            if next.is_end() && exchange.has(&REFUSES_WHEN_LAST) {
                exchange.step(
                    Act::Failed,
                    self.span,
                    "not in its zones, and no plugin follows, so REFUSED",
                );
                return Ok(Response::code(ResponseCode::Refused));
            }
            exchange.step(Act::Skipped, self.span, "not in its zones");
            return next.serve(exchange, request);
        };
        if let Some(served) = transfer::is_transfer(request)
            .then(|| zone.refuse_transfer(exchange))
            .flatten()
        {
            return served;
        }
        let records = match &zone.content {
            Content::Loaded(records) => records,
            Content::Unknown(need) => return Err(exchange.unknown(zone.span, need)),
            Content::Empty(reason) => {
                exchange.step(
                    Act::Failed,
                    zone.span,
                    format_args!("{reason}, so SERVFAIL"),
                );
                return Ok(Response::code(ResponseCode::ServFail));
            }
        };
        let found = Search {
            zone,
            records,
            exchange,
            request,
        }
        .run()?;
        let falls = found.answer.is_empty()
            && matches!(found.verdict, Verdict::NoName | Verdict::Success)
            && self.fallthrough.covers(request.name());
        if let Some(error) = records
            .cut_short
            .as_ref()
            .filter(|_| found.answer.is_empty())
        {
            exchange.step(
                Act::Skipped,
                error.span,
                "the file was read only up to this error",
            );
        }
        match found.reason {
            Some(reason) if falls => exchange.step(
                Act::Passed,
                found.span,
                format_args!("{reason}, falls through"),
            ),
            Some(reason) if found.verdict == Verdict::Failure => {
                exchange.step(Act::Failed, found.span, reason)
            }
            Some(reason) => exchange.step(Act::Answered, found.span, reason),
            None => {}
        }
        if falls {
            return next.serve(exchange, request);
        }
        if records.is_signed && request.dnssec_ok() {
            exchange.assume("the DNSSEC records that come with the answer, which are not shown, fit in the reply");
        }
        self.reply(found, exchange, request)
    }

    fn reply(&self, found: Found, exchange: &mut Exchange, request: &Request) -> Served {
        if found.verdict == Verdict::Failure
            && (found.answer.is_empty() || !exchange.has(&FAILURES_KEEP_ALIASES))
        {
            return Ok(Response::code(ResponseCode::ServFail));
        }
        let all = || {
            found
                .answer
                .iter()
                .chain(&found.authority)
                .chain(&found.additional)
        };
        if all().any(record::is_unsendable) {
            exchange.step(
                Act::Failed,
                found.span,
                "a record cannot be packed, so no reply is sent",
            );
            return Ok(Response::code(ResponseCode::NoError));
        }
        if all().any(record::is_unread) {
            return Err(exchange.unknown(
                found.span,
                &Need::remote("the data of a record of this rare type"),
            ));
        }
        let mut reply = request.reply_with(match found.verdict {
            Verdict::NoName => ResponseCode::NXDomain,
            Verdict::Failure => ResponseCode::ServFail,
            _ => ResponseCode::NoError,
        });
        reply.metadata.authoritative = found.verdict != Verdict::Referral
            || !found.answer.is_empty() && !self.disowns_referrals;
        (reply.answers, reply.authorities, reply.additionals) =
            (found.answer, found.authority, found.additional);
        Ok(Response::write(reply))
    }

    /// One claim for each zone, whose settings are the [`Zone`].
    pub fn claims(&self) -> Vec<Claim<'_>> {
        let claims = self.zones.iter().map(|(origin, zone)| Claim {
            span: zone.span,
            zones: vec![origin],
            fallthrough: Some(&self.fallthrough),
            coverage: Coverage::ZoneFile,
            settings: zone,
        });
        claims.collect()
    }

    pub fn matchers(&self, found: &mut dyn FnMut(Matcher, Span)) {
        self.fallthrough.matchers(found);
        for (name, zone) in self.zones.iter().filter(|(name, _)| !name.is_empty()) {
            found(Matcher::Zone(name.clone()), zone.span);
            transfer::matchers(&zone.transfer_to, found);
            for records in zone.records().into_iter() {
                records.matchers(name, found);
            }
        }
    }

    pub fn entries(&self, found: &mut dyn FnMut(Entry)) {
        for (name, zone) in self.zones.iter().filter(|(name, _)| !name.is_empty()) {
            if let Some(records) = zone.records() {
                records.entries(name, zone.span, found);
            }
        }
    }

    pub fn choices(&self) -> Vec<Choice<'_>> {
        let loaded = self.zones.values().filter_map(Zone::records);
        loaded
            .flat_map(Records::redirections)
            .map(Choice::single)
            .collect()
    }

    pub fn may_look_up(&self, zone: &str) -> bool {
        let mut loaded = self.zones.values().filter_map(Zone::records);
        loaded.any(|records| records.may_lead_to(zone))
    }

    pub fn preimages(&self, name: &str) -> Vec<String> {
        self.zones
            .values()
            .filter_map(Zone::records)
            .flat_map(|records| records.preimages(name))
            .collect()
    }
}
