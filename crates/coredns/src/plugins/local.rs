//! `local`: answers for `localhost` and the reverse zones that never leave a machine.
//!
//! Models CoreDNS's `plugin/local/setup.go` and `local.go`.

use std::net::{Ipv4Addr, Ipv6Addr};

use coreplan_syntax::Span;

use crate::dns::{Message, Name, RData, Record, RecordType, ResponseCode, name, rdata};
use crate::plugin::{Matcher, Plugin, Role};
use crate::release::since;
use crate::server::{Act, Exchange, Next, Request, Response, Served, Servers};
use crate::setup::{Kind, Setup};
use crate::spec::{NOTHING, PluginSpec, Repeat, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Answers for `localhost`, names that start with it, and the reverse zones of 0/8, 127/8 and 255/8.",
    repeat: Repeat::Merged,
    repeat_before: Some((&SUB_BLOCK, Repeat::FirstOnly)),
    options: &[option(
        "localhost_prefix",
        "on|off",
        "Whether `localhost.` before any domain is local; on by default.",
        NOTHING,
    )
    .line(1..=1, &[Kind::OneOf(&["on", "off"])])
    .life(since("1.14.5"))],
    changes: CHANGES,
    ..PluginSpec::new("local", NOTHING, setup)
};

changes! {
    NO_ARGUMENTS: since("1.14.4"), migrate super::rewrites::keep_name, is spelling
        => "Arguments after `local` are an error; before, they were skipped.";
    SUB_BLOCK: since("1.14.5"), with ["{"] => "`local` reads its sub-block, and every use in a block.";
    SUBDOMAINS: since("1.14.5") => "Names below `localhost` get the loopback address instead of NXDOMAIN.";
}

const TTL: u32 = 604_800;
const LOCALHOST: &str = "localhost.";
const LOOPBACK_POINTER: &str = "1.0.0.127.in-addr.arpa.";
const ZONES: [&str; 4] = [
    LOCALHOST,
    "0.in-addr.arpa.",
    "127.in-addr.arpa.",
    "255.in-addr.arpa.",
];

#[derive(Debug)]
pub struct Local {
    pub span: Span,
    /// Whether `localhost.example.org` is the loopback address.
    pub takes_prefix: bool,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut takes_prefix = true;
    setup.stanzas(|setup| {
        if !setup.has(&NO_ARGUMENTS) {
            return Ok(());
        }
        setup.args(0..=0)?;
        if let Some(brace) = setup.cursor.peek_arg() {
            setup.require(&SUB_BLOCK, brace, "the sub-block of `local`")?;
        }
        setup.options(|_, option| {
            takes_prefix = option.args[0].is("on");
            Ok(())
        });
        Ok(())
    });
    Box::new(Local {
        span: setup.stanza().head(),
        takes_prefix,
    })
}

fn fixed(text: &str) -> Name {
    name::parse(text).expect("the name is a constant")
}

fn soa() -> RData {
    RData::SOA(rdata::SOA::new(
        fixed(LOCALHOST),
        fixed("root.localhost."),
        1,
        0,
        0,
        0,
        TTL,
    ))
}

fn loopback(kind: RecordType) -> Option<RData> {
    match kind {
        RecordType::A => Some(RData::A(Ipv4Addr::LOCALHOST.into())),
        RecordType::AAAA => Some(RData::AAAA(Ipv6Addr::LOCALHOST.into())),
        _ => None,
    }
}

/// An answer with `data`, or else an empty one with the SOA of `origin`.
fn reply(request: &Request, data: Option<RData>, origin: Name) -> Message {
    let mut reply = request.reply();
    match data {
        Some(data) => reply
            .answers
            .push(Record::from_rdata(request.qname().clone(), TTL, data)),
        None => reply
            .authorities
            .push(Record::from_rdata(origin, TTL, soa())),
    }
    reply
}

impl Plugin for Local {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let asked = request.name();
        let kind = request.record_type();
        let has_prefix = self.takes_prefix && asked.starts_with(LOCALHOST) && asked != LOCALHOST;
        if has_prefix || asked.ends_with(".localhost.") && exchange.has(&SUBDOMAINS) {
            let end = if has_prefix { "starts" } else { "ends" };
            exchange.step(
                Act::Answered,
                self.span,
                format_args!("a name that {end} with `localhost` is the loopback"),
            );
            return Ok(Response::write(reply(
                request,
                loopback(kind),
                request.qname().clone(),
            )));
        }
        let Some(zone) = ZONES.into_iter().find(|zone| name::is_in(asked, zone)) else {
            exchange.step(Act::Skipped, self.span, "not a local name");
            return next.serve(exchange, request);
        };
        exchange.step(
            Act::Answered,
            self.span,
            format_args!("built-in zone {zone}"),
        );
        let data = match kind {
            RecordType::SOA if asked == zone => Some(soa()),
            RecordType::NS if asked == zone => Some(RData::NS(rdata::NS(fixed(LOCALHOST)))),
            RecordType::PTR if asked == LOOPBACK_POINTER => {
                Some(RData::PTR(rdata::PTR(fixed(LOCALHOST))))
            }
            _ => loopback(kind).filter(|_| asked == LOCALHOST),
        };
        let mut reply = reply(
            request,
            data,
            request.qname().trim_to(zone.matches('.').count()),
        );
        if asked != zone && asked != LOOPBACK_POINTER {
            reply.metadata.response_code = ResponseCode::NXDomain;
        }
        Ok(Response::write(reply))
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        let zones = ZONES
            .into_iter()
            .flat_map(|zone| [Matcher::Zone(zone.into()), Matcher::Name(zone.into())]);
        let types = [
            RecordType::A,
            RecordType::AAAA,
            RecordType::SOA,
            RecordType::NS,
            RecordType::PTR,
        ];
        let prefix = self.takes_prefix.then(|| Matcher::Prefix(LOCALHOST.into()));
        let others = prefix
            .into_iter()
            .chain([Matcher::Name(LOOPBACK_POINTER.into())]);
        for matcher in zones.chain(types.map(Matcher::Type)).chain(others) {
            found(matcher, self.span);
        }
    }
}
