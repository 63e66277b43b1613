//! `siit`: makes A records from AAAA records, for IPv4 clients behind a stateless translator.
//!
//! Models CoreDNS's `plugin/siit/setup.go` and `siit.go`, as they stood in the pull request that added them.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use coreplan_syntax::{Span, Token};
use ipnet::{IpNet, Ipv6Net};

use super::dns64::{LONGEST_TTL, PREFIX_LENGTHS, WELL_KNOWN_PREFIX, soa_ttl};
use crate::dns::{DNSClass, Message, RData, Record, RecordType, ResponseCode};
use crate::go;
use crate::plugin::{Matcher, Plugin, Role};
use crate::server::{Act, Exchange, Next, Request, Response, Served, Servers};
use crate::setup::{Kind, Opt, Result, Setup};
use crate::spec::{Input, Merge, OptionSpec, PluginSpec, Repeat, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Makes A records from AAAA records, for clients that ask for a name which has none.",
    repeat: Repeat::Merged,
    options: OPTIONS,
    asks_server: true,
    ..PluginSpec::new("siit", &[Input::UpstreamReply], setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("ipv6_prefix", "PREFIX", "The network whose addresses hold an IPv4 address; 64:ff9b::/96 by default.", &[Input::UpstreamReply])
        .take(&[Kind::Cidr]),
    option("eam", "IPV4 IPV6", "An IPv4 address to give in place of one IPv6 address.", &[Input::UpstreamReply])
        .line(2..=2, &[Kind::Ip]).merge(Merge::Keyed(2)),
];

/// The position of the byte that RFC 6052 keeps zero in a translated address.
const RESERVED_BYTE: usize = 8;

#[derive(Debug)]
struct Siit {
    /// The line of its first use.
    span: Span,
    prefix: Ipv6Net,
    /// The explicit mappings, which win over the prefix.
    mappings: BTreeMap<Ipv6Addr, Ipv4Addr>,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut siit = Siit {
        span: setup.directives()[0].name().span,
        prefix: WELL_KNOWN_PREFIX,
        mappings: BTreeMap::new(),
    };
    setup.stanzas(|setup| {
        setup.args(0..=0)?;
        setup.options(|setup, option| siit.apply(setup, &option));
        Ok(())
    });
    Box::new(siit)
}

fn prefix(setup: &Setup, word: &Token) -> Result<Ipv6Net> {
    let Some(IpNet::V6(network)) = go::cidr(&word.text, setup.release) else {
        return Err(setup.error(
            word,
            format!("`ipv6_prefix` expects an IPv6 network, not `{word}`"),
        ));
    };
    if !PREFIX_LENGTHS.contains(&network.prefix_len()) {
        return Err(setup.error(word, "the prefix's length must be 32, 40, 48, 56, 64 or 96"));
    }
    if network.network().octets()[RESERVED_BYTE] != 0 {
        return Err(setup.error(
            word,
            "bits 64 to 71 of the prefix are reserved, and must be zero",
        ));
    }
    Ok(network.trunc())
}

fn has_address(reply: &Message) -> bool {
    reply
        .answers
        .iter()
        .any(|record| record.record_type() == RecordType::A)
}

impl Siit {
    fn apply(&mut self, setup: &Setup, option: &Opt) -> Result<()> {
        if option.name == "ipv6_prefix" {
            self.prefix = prefix(setup, option.args[0])?;
            return Ok(());
        }
        let address =
            |word: &Token| go::ip(&word.text, setup.release).map(|address| address.to_canonical());
        let (Some(IpAddr::V4(short)), Some(IpAddr::V6(long))) =
            (address(option.args[0]), address(option.args[1]))
        else {
            return Err(setup.error(
                option.args[0],
                "`eam` expects an IPv4 address, and then an IPv6 address",
            ));
        };
        self.mappings.insert(long, short);
        Ok(())
    }

    /// The IPv4 address that stands for `address`, if there is one.
    fn extract(&self, address: Ipv6Addr) -> Option<Ipv4Addr> {
        if let Some(mapped) = self.mappings.get(&address) {
            return Some(*mapped);
        }
        let mut bytes = address.octets().to_vec();
        if !self.prefix.contains(&address) || bytes.remove(RESERVED_BYTE) != 0 {
            return None;
        }
        let prefix_bytes = usize::from(self.prefix.prefix_len() / 8);
        let start = prefix_bytes - usize::from(prefix_bytes > RESERVED_BYTE);
        bytes[start..]
            .first_chunk::<4>()
            .map(|octets| Ipv4Addr::from(*octets))
    }

    /// Turns an AAAA record into an A record, or drops it. Records of other types stay as they are.
    fn translate(&self, record: Record, longest_ttl: u32) -> Option<Record> {
        let data = match &record.data {
            RData::AAAA(address) => RData::A(self.extract(address.0)?.into()),
            RData::Unsupplied(RecordType::AAAA, object) => {
                RData::Unsupplied(RecordType::A, object.clone())
            }
            _ => return Some(record),
        };
        Some(Record::from_rdata(
            record.name,
            record.ttl.at_most(longest_ttl),
            data,
        ))
    }
}

impl Plugin for Siit {
    fn role(&self) -> Role {
        Role::Filter
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let applies = request.record_type() == RecordType::A && request.class() == DNSClass::IN;
        let response = next.serve(exchange, request)?;
        if !applies || exchange.context.is_translating {
            return Ok(response);
        }
        let Some(original) = &response.written else {
            return Ok(response);
        };
        let is_denied = original.metadata.response_code == ResponseCode::NXDomain
            && original.answers.is_empty();
        if is_denied || original.metadata.truncation || has_address(original) {
            exchange.step(
                Act::Passed,
                self.span,
                "it translates only where a name exists and has no A record",
            );
            return Ok(response);
        }
        let mut asker = *exchange;
        asker.context.is_translating = true;
        let found = asker.lookup(request, request.qname().clone(), RecordType::AAAA);
        let Some(found) = found? else {
            exchange.step(
                Act::Failed,
                self.span,
                "its AAAA query gets no reply, so SERVFAIL",
            );
            return Ok(Response::error(ResponseCode::ServFail));
        };
        let mut reply = request.reply_with(found.metadata.response_code);
        reply.metadata.authoritative = found.metadata.authoritative;
        reply.metadata.recursion_available = found.metadata.recursion_available;
        reply.metadata.truncation = found.metadata.truncation;
        reply.authorities = found.authorities;
        reply.additionals = found.additionals;
        reply.answers = found.answers;
        if found.metadata.response_code != ResponseCode::NoError {
            exchange.step(
                Act::Altered,
                self.span,
                "its AAAA query fails, and the client gets that failure",
            );
            return Ok(Response::write(reply));
        }
        let longest_ttl = soa_ttl(original).unwrap_or(LONGEST_TTL);
        let records = std::mem::take(&mut reply.answers).into_iter();
        reply.answers = records
            .filter_map(|record| self.translate(record, longest_ttl))
            .collect();
        if !has_address(&reply) {
            exchange.step(
                Act::Passed,
                self.span,
                "the name has no AAAA record that it can translate",
            );
            return Ok(response);
        }
        exchange.step(
            Act::Altered,
            self.span,
            "the name's AAAA records become A records",
        );
        Ok(Response::write(reply))
    }

    fn record_tests(&self) -> Vec<Span> {
        vec![self.span]
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        found(Matcher::Type(RecordType::A), self.span);
        found(Matcher::Class(DNSClass::IN), self.span);
    }
}
