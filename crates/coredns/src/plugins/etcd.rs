//! `etcd`: SkyDNS records kept in etcd.
//!
//! Models CoreDNS's `plugin/etcd/setup.go`, `etcd.go` and `handler.go`.

use coreplan_syntax::{Need, Span, Token};

use super::remote_zones::Store;
use super::tls;
use crate::dns::{RData, Record, RecordType, name, rdata};
use crate::go;
use crate::plugin::{Claim, Matcher, Plugin, Role};
use crate::release::{between, since, until};
use crate::server::{Act, Exchange, Next, Request, Response, Served, Servers};
use crate::setup::{Kind, Result, Setup};
use crate::spec::{FALLTHROUGH, MANY, NOTHING, OptionSpec, PluginSpec, Repeat, Status, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Serves records that are kept in etcd, in SkyDNS's layout.",
    usage: "[ZONE…]",
    repeat: Repeat::FirstOnly,
    options: OPTIONS,
    changes: CHANGES,
    asks_server: true,
    ..PluginSpec::new("etcd", NOTHING, setup)
};

const UPSTREAM: OptionSpec = option(
    "upstream",
    "[ADDRESS…]",
    "The resolvers for names outside the zones.",
    NOTHING,
);
const STUB_ZONES: OptionSpec = option(
    "stubzones",
    "",
    "Forward the stub zones that etcd lists.",
    NOTHING,
)
.take(&[]);

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("endpoint", "URL…", "Where etcd is; http://localhost:2379 by default.", NOTHING).line(1..=MANY, &[Kind::Word]),
    option("path", "PATH", "The prefix of the keys; /skydns by default.", NOTHING).take(&[Kind::Word]),
    option("credentials", "USER PASSWORD", "The account to sign in with.", NOTHING)
        .line(2..=2, &[Kind::Word]).secret_from(1).life(since("1.4.0")),
    option("tls", "[CERT KEY] [CA]", "The client certificate and the authority for etcd.", NOTHING).line(0..=3, &[Kind::Path]),
    FALLTHROUGH,
    option("min-lease-ttl", "DURATION", "The shortest TTL to take from a lease.", NOTHING)
        .take(&[Kind::Word]).life(since("1.12.4")),
    option("max-lease-ttl", "DURATION", "The longest TTL to take from a lease.", NOTHING)
        .take(&[Kind::Word]).life(since("1.12.4")),
    UPSTREAM.line(1..=MANY, &[Kind::Word]).life(until("1.2.5")),
    UPSTREAM.line(0..=MANY, &[Kind::Word]).life(between("1.2.6", "1.5.1")),
    UPSTREAM.line(0..=MANY, &[Kind::Word]).life(since("1.5.2")).status(Status::Ignored),
    STUB_ZONES.life(until("1.3.1")),
    STUB_ZONES.life(since("1.4.0")).status(Status::Ignored),
    option("debug", "", "Answer debugging queries.", NOTHING).take(&[]).status(Status::Ignored),
    option("no_apex_fallback", "", "Do not search the whole zone when its own name has no address record.", NOTHING)
        .life(since("1.15.0")),
];

changes! {
    VERSION_3: since("1.2.0") => "`etcd` speaks version 3 of etcd's API, whose keys are apart from those of version 2.";
    TLS_UNDER_ROOT: since("1.11.3"), with ["tls"] => "Relative paths in `tls` start at the block's `root`.";
}

const LEASE_TTL: Kind = Kind::Seconds(0, u32::MAX as i64 * go::SECOND);
const SOA_TTL: u32 = 30;

#[derive(Debug, Default)]
pub struct Etcd {
    /// `None` after an error.
    pub store: Option<Store>,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(Etcd {
        store: setup.stanzas(read).pop(),
    })
}

fn read(setup: &mut Setup) -> Result<Store> {
    let words = setup.cursor.args();
    let mut store = Store::new("etcd", setup.span(), setup.zones_or_block(&words));
    let mut sign_in = None;
    store.read_options(setup, |setup, option| {
        match option.name {
            "tls" => tls::read_files(setup, &option.args, setup.has(&TLS_UNDER_ROOT))?,
            "min-lease-ttl" | "max-lease-ttl" => {
                check_lease_ttl(setup, option.name, option.args[0])?
            }
            "credentials" => {
                sign_in = option
                    .args
                    .iter()
                    .all(|word| !word.is(""))
                    .then_some(option.token.span)
            }
            _ => {}
        }
        Ok(())
    });
    // Without an account, the client connects only once there is a query.
    if let Some(span) = sign_in {
        setup.unchecked(
            span,
            &Need::remote("whether etcd accepts these credentials"),
        );
    }
    Ok(store)
}

fn check_lease_ttl(setup: &Setup, option: &str, word: &Token) -> Result<()> {
    match word.text.trim() {
        "" | "+0" | "-0" => Ok(()),
        signed if signed.starts_with('+') && go::int(signed).is_some() => {
            setup.check(option, word, Kind::DURATION)
        }
        text => setup.check(option, &word.with_text(text), LEASE_TTL),
    }
}

/// The serial number comes from the clock, which is shown as 0.
fn soa(zone: &str) -> Option<Record> {
    let below = |label| name::parse(&name::join(label, zone));
    let data = rdata::SOA::new(
        below("ns.dns")?,
        below("hostmaster")?,
        0,
        7200,
        1800,
        86400,
        SOA_TTL,
    );
    Some(Record::from_rdata(
        name::parse(zone)?,
        SOA_TTL,
        RData::SOA(data),
    ))
}

impl Plugin for Etcd {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn claims(&self) -> Vec<Claim<'_>> {
        self.store.iter().map(Store::claim).collect()
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let Some(store) = &self.store else {
            return next.serve(exchange, request);
        };
        let Some(zone) = store.zones.longest(request.name()) else {
            exchange.step(Act::Skipped, store.span, "not in its zones");
            return next.serve(exchange, request);
        };
        let Some(soa) = (request.record_type() == RecordType::SOA)
            .then(|| soa(&zone.name))
            .flatten()
        else {
            return Err(store.unknown(exchange, request));
        };
        exchange.step(
            Act::Answered,
            store.span,
            format_args!("makes up the SOA of {}", zone.name),
        );
        let mut reply = request.authoritative_reply();
        reply.answers.push(soa);
        Ok(Response::write(reply))
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        if let Some(store) = &self.store {
            store.matchers(found);
            found(Matcher::Type(RecordType::SOA), store.span);
        }
    }
}
