//! `dns64`: makes AAAA records from A records, for clients behind NAT64.
//!
//! Models CoreDNS's `plugin/dns64/setup.go` and `dns64.go`.

use std::net::{Ipv4Addr, Ipv6Addr};

use coreplan_syntax::{Span, Token};
use ipnet::{IpNet, Ipv6Net};

use crate::dns::{DNSClass, Message, RData, Record, RecordType, ResponseCode, name};
use crate::go;
use crate::plugin::{Matcher, Plugin, Role};
use crate::release::since;
use crate::server::{Act, Exchange, Halt, Next, Request, Response, Served, Servers};
use crate::setup::{Kind, Result, Setup};
use crate::spec::{Input, PluginSpec, Repeat, option};

#[rustfmt::skip]
pub const SPEC: PluginSpec = PluginSpec {
    summary: "Makes AAAA records from A records, for IPv6 clients that ask for a name which has none.",
    usage: "[PREFIX]",
    repeat: Repeat::Merged,
    options: &[
        option("prefix", "PREFIX", "The network for the addresses; 64:ff9b::/96 by default.", &[Input::UpstreamReply]).take(&[Kind::Cidr]),
        option("translate_all", "", "Replace AAAA records that exist, too.", &[Input::UpstreamReply]).take(&[]),
        option("allow_ipv4", "", "Translate for IPv4 clients, too.", &[Input::Client, Input::UpstreamReply]).take(&[]).life(since("1.8.7")),
    ],
    changes: CHANGES,
    asks_server: true,
    ..PluginSpec::new("dns64", &[Input::Client, Input::UpstreamReply], setup)
};

changes! {
    KEEPS_TRUNCATION: since("1.8.7") => "A reply made from a truncated one is marked as truncated.";
    END_OF_CHAIN_FAILS: since("1.11.3")
        => "With no plugin after it, a query that it does not translate gets SERVFAIL without a panic.";
    NAME_ERRORS_BY_ANSWER: since("1.14.5")
        => "NXDOMAIN is passed on if it has no answer records, instead of if it has an SOA record.";
    STANDARD_LENGTHS: since("1.15.0"), is spelling => "The prefix must have 32, 40, 48, 56, 64 or 96 bits.";
    KEEPS_CODE: since("1.15.0") => "A reply made from an A query has that query's response code, instead of NOERROR.";
}

pub(super) const WELL_KNOWN_PREFIX: Ipv6Net =
    Ipv6Net::new_assert(Ipv6Addr::new(0x64, 0xff9b, 0, 0, 0, 0, 0, 0), 96);
/// The lengths of prefix that RFC 6052 allows.
pub(super) const PREFIX_LENGTHS: [u8; 6] = [32, 40, 48, 56, 64, 96];
/// The limit on TTLs where the AAAA reply has no SOA record.
pub(super) const LONGEST_TTL: u32 = 600;

#[derive(Debug)]
pub struct Dns64 {
    /// The line of its first use.
    pub span: Span,
    pub prefix: Ipv6Net,
    pub translates_all: bool,
    pub allows_ipv4: bool,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut dns64 = Dns64 {
        span: Span::default(),
        prefix: WELL_KNOWN_PREFIX,
        translates_all: false,
        allows_ipv4: false,
    };
    let lines = setup.stanzas(|setup| {
        let args = setup.args(0..=1)?;
        let line = setup.span();
        // After a prefix no sub-block is read. Each of its lines counts as another `dns64`, whatever its first word.
        if let [word] = args[..] {
            dns64.prefix = prefix(setup, word)?;
            return Ok(line);
        }
        setup.options(|setup, option| {
            match option.name {
                "prefix" => dns64.prefix = prefix(setup, option.args[0])?,
                "translate_all" => dns64.translates_all = true,
                _ => dns64.allows_ipv4 = true,
            }
            Ok(())
        });
        Ok(line)
    });
    Box::new(Dns64 {
        span: lines.first().copied().unwrap_or_default(),
        ..dns64
    })
}

fn prefix(setup: &Setup, word: &Token) -> Result<Ipv6Net> {
    setup.check("dns64", word, Kind::Cidr)?;
    match go::cidr(&word.text, setup.release) {
        Some(IpNet::V6(network))
            if setup.has(&STANDARD_LENGTHS) && !PREFIX_LENGTHS.contains(&network.prefix_len()) =>
        {
            Err(setup.error(word, "the prefix's length must be 32, 40, 48, 56, 64 or 96"))
        }
        Some(IpNet::V6(network))
            if network.prefix_len() % 8 == 0 && (32..=96).contains(&network.prefix_len()) =>
        {
            Ok(network.trunc())
        }
        Some(IpNet::V6(_)) => Err(setup.error(
            word,
            "the prefix's length must be a multiple of 8, from 32 to 96",
        )),
        _ => Err(setup.error(
            word,
            format!("`dns64` expects an IPv6 network, such as `64:ff9b::/96`, not `{word}`"),
        )),
    }
}

pub(super) fn soa_ttl(message: &Message) -> Option<u32> {
    message
        .authorities
        .iter()
        .rfind(|record| record.record_type() == RecordType::SOA)
        .and_then(|record| record.ttl.seconds())
}

impl Dns64 {
    /// As RFC 6052 lays it out: an address that would reach the ninth byte leaves that byte zero.
    fn embed(&self, address: Ipv4Addr) -> Ipv6Addr {
        let mut bytes = self.prefix.addr().octets();
        let free = (usize::from(self.prefix.prefix_len() / 8)..16).filter(|at| *at != 8);
        for (at, byte) in free.zip(address.octets()) {
            bytes[at] = byte;
        }
        bytes.into()
    }

    /// Why the reply to the AAAA query stands, if it does.
    fn reason_to_keep(&self, reply: &Message, exchange: &Exchange) -> Option<&'static str> {
        let is_plain = if exchange.has(&NAME_ERRORS_BY_ANSWER) {
            reply.answers.is_empty()
        } else {
            soa_ttl(reply).is_some()
        };
        let mut addresses = reply
            .answers
            .iter()
            .filter(|record| record.record_type() == RecordType::AAAA);
        if reply.metadata.response_code == ResponseCode::NXDomain && is_plain {
            return Some("the name does not exist, so nothing is translated");
        }
        addresses
            .next()
            .filter(|_| !self.translates_all)
            .map(|record| match record.is_stand_in() {
                true => "if the upstream has no AAAA record, one is made from its A record",
                false => "the name has an AAAA record, so nothing is translated",
            })
    }

    fn translate(&self, record: Record, longest_ttl: u32) -> Record {
        let data = match &record.data {
            RData::A(address) => RData::AAAA(self.embed(address.0).into()),
            RData::Unsupplied(RecordType::A, object) => {
                RData::Unsupplied(RecordType::AAAA, object.clone())
            }
            _ => return record,
        };
        let mut made = Record::from_rdata(record.name, record.ttl.at_most(longest_ttl), data);
        made.dns_class = record.dns_class;
        made
    }

    fn panic(&self, exchange: &mut Exchange, reason: &str) -> Served {
        exchange.step(
            Act::Failed,
            self.span,
            format_args!("{reason}, so CoreDNS panics"),
        );
        Err(Halt::Panic)
    }
}

impl Plugin for Dns64 {
    fn role(&self) -> Role {
        Role::Filter
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let is_aaaa = request.record_type() == RecordType::AAAA && request.class() == DNSClass::IN;
        let applies = is_aaaa && (self.allows_ipv4 || exchange.client.to_canonical().is_ipv6());
        if next.is_end() && (applies || !exchange.has(&END_OF_CHAIN_FAILS)) {
            return self.panic(exchange, "no plugin is left to answer");
        } else if !applies {
            if is_aaaa {
                exchange.step(
                    Act::Skipped,
                    self.span,
                    "the client uses IPv4, and `allow_ipv4` is not set",
                );
            }
            return next.serve(exchange, request);
        }
        let response = next.serve(exchange, request)?;
        let Some(original) = &response.written else {
            return Ok(response);
        };
        if let Some(reason) = self.reason_to_keep(original, exchange) {
            exchange.step(Act::Passed, self.span, reason);
            return Ok(response);
        }
        let asked = name::parse(request.name()).unwrap_or_else(|| request.qname().clone());
        let Some(found) = exchange.lookup(request, asked, RecordType::A)? else {
            return self.panic(exchange, "its A query gets no reply");
        };
        let mut reply = request.reply();
        if exchange.has(&KEEPS_CODE) {
            reply.metadata.response_code = found.metadata.response_code;
        }
        let longest_ttl = soa_ttl(original).unwrap_or(LONGEST_TTL);
        reply.metadata.truncation = found.metadata.truncation && exchange.has(&KEEPS_TRUNCATION);
        reply.answers = found
            .answers
            .into_iter()
            .map(|record| self.translate(record, longest_ttl))
            .collect();
        (reply.authorities, reply.additionals) = (found.authorities, found.additionals);
        exchange.step(
            Act::Altered,
            self.span,
            format_args!("the name's A records, if any, go into {}", self.prefix),
        );
        Ok(Response::write(reply))
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        found(Matcher::Type(RecordType::AAAA), self.span);
        found(Matcher::Class(DNSClass::IN), self.span);
        if !self.allows_ipv4 {
            found(Matcher::Client(IpNet::V6(Ipv6Net::default())), self.span);
        }
    }
}
