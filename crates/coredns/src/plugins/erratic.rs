//! `erratic`: a test backend that drops, delays or truncates some of its replies.
//!
//! Models CoreDNS's `plugin/erratic/setup.go` and `erratic.go`.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use coreplan_syntax::{Need, Span};

use crate::dns::{RData, Record, RecordType, ResponseCode};
use crate::go;
use crate::plugin::{Matcher, Plugin, Role};
use crate::release::since;
use crate::server::{Act, Exchange, Next, Request, Response, Served, Servers};
use crate::setup::{Kind, Setup, Value};
use crate::spec::{NOTHING, OptionSpec, PluginSpec, Repeat, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "For testing clients: gives fixed addresses, and by default drops every second query.",
    repeat: Repeat::Merged,
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("erratic", NOTHING, setup)
};

const PERIOD: Kind = Kind::Int(0, i32::MAX as i64);

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("drop", "[N]", "Drop one query in N; 2 by default, and 0 for none.", NOTHING).line(0..=1, &[PERIOD]),
    option("delay", "[N [DURATION]]", "Delay one reply in N; by default one in 2, for 100ms.", NOTHING)
        .line(0..=2, &[PERIOD, Kind::ANY_DURATION]),
    option("truncate", "[N]", "Mark some replies as truncated.", NOTHING).line(0..=1, &[PERIOD]),
    option("large", "", "Repeat the A record 30 times.", NOTHING).take(&[]).life(since("1.2.5")),
];

changes! {
    BARE_TRUNCATE: since("1.14.5"), with ["truncate"] => "`truncate` alone means `truncate 2`; before, it did nothing.";
}

const DEFAULT_PERIOD: i64 = 2;
const LARGE_ANSWER: usize = 30;

#[derive(Debug)]
pub struct Erratic {
    pub span: Span,
    /// One query in so many is dropped; 0 for none.
    pub drop: i64,
    /// One reply in so many is late; 0 for none.
    pub delay: i64,
    pub lateness: Duration,
    pub truncates: bool,
    pub is_large: bool,
}

#[derive(Default)]
struct QueryCount(i64);

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut drop = None;
    let mut delay = 0;
    let mut lateness = Duration::from_millis(100);
    let mut truncate = 0;
    let mut is_large = false;
    setup.stanzas(|setup| {
        // CoreDNS skips whatever stands before the sub-block.
        setup.cursor.args();
        setup.options(|setup, option| {
            let period = option.args.first().and_then(|word| word.int());
            match option.name {
                "drop" => drop = period.or(drop),
                "delay" => {
                    delay = period.unwrap_or(DEFAULT_PERIOD);
                    let time = option
                        .args
                        .get(1)
                        .map(|word| go::time(&word.text).unwrap_or_default());
                    lateness = time.unwrap_or(lateness);
                }
                "truncate" if setup.has(&BARE_TRUNCATE) => {
                    truncate = period.unwrap_or(DEFAULT_PERIOD)
                }
                "truncate" => truncate = period.unwrap_or(truncate),
                _ => is_large = true,
            }
            Ok(())
        });
        Ok(())
    });
    let drop = drop.unwrap_or(if delay > 0 || truncate > 0 {
        0
    } else {
        DEFAULT_PERIOD
    });
    Box::new(Erratic {
        span: setup.stanza().head(),
        drop,
        delay,
        lateness,
        truncates: truncate > 0,
        is_large,
    })
}

impl Plugin for Erratic {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        _: Next<'a>,
    ) -> Served {
        if self.drop == 1 {
            exchange.step(Act::Failed, self.span, "drops every query");
            return Ok(Response::code(ResponseCode::NoError));
        }
        if self.drop > 1 {
            let need = Need::remote(format!(
                "whether this is the one query in {} that `erratic` drops",
                self.drop
            ));
            return Err(exchange.unknown(self.span, &need));
        }
        let (data, count): (RData, _) = match request.record_type() {
            RecordType::A => (
                RData::A(Ipv4Addr::new(192, 0, 2, 53).into()),
                if self.is_large { LARGE_ANSWER } else { 1 },
            ),
            RecordType::AAAA => (
                RData::AAAA(Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 0x53).into()),
                1,
            ),
            RecordType::AXFR => {
                return Err(exchange.unknown(self.span, &Need::remote("a zone transfer")));
            }
            _ => {
                exchange.step(
                    Act::Failed,
                    self.span,
                    "has only A and AAAA records, so SERVFAIL",
                );
                return Ok(Response::code(ResponseCode::ServFail));
            }
        };
        let number = exchange.remember(|served: &mut QueryCount, _| {
            served.0 += 1;
            served.0 - 1
        });
        if self.delay > 0 && number % self.delay == 0 {
            exchange.wait(self.lateness)?;
        }
        if self.truncates {
            exchange.assume("this is not one of the replies that `erratic` marks as truncated");
        }
        exchange.step(Act::Answered, self.span, "gives its fixed address");
        let mut reply = request.authoritative_reply();
        reply.answers = vec![Record::from_rdata(request.qname().clone(), 0, data); count];
        Ok(Response::write(reply))
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        found(Matcher::Type(RecordType::A), self.span);
        found(Matcher::Type(RecordType::AAAA), self.span);
    }
}
