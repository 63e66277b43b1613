//! `reverse`: made up a name for each address of a network. Its answers are not modelled.
//!
//! Models the `startupshutdown` package of Caddy, which early releases of CoreDNS linked.

use coreplan_syntax::{Need, Span, Token};

use crate::dns::{RecordType, ResponseCode, name};
use crate::plugin::{Matcher, Plugin, Role};
use crate::release::until;
use crate::server::{Act, Exchange, Next, Request, Response, Served, Servers};
use crate::setup::{Kind, Result, Setup};
use crate::spec::{FALLTHROUGH, MANY, NOTHING, OptionSpec, PluginSpec, Repeat, option};
use crate::zones::{Zone, Zones};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Makes up a name for each address of a network, and answers both ways. `template` took its place.",
    usage: "CIDR…",
    repeat: Repeat::Each(|args, _| args.join(" ")),
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("reverse", NOTHING, setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("hostname", "PATTERN", "The form of the names; `ip-{ip}.{zone[1]}` by default.", NOTHING).take(&[Kind::Word]),
    option("ttl", "SECONDS", "The records' TTL; 60 by default.", NOTHING).take(&[Kind::ANY_INT]),
    option("wildcard", "", "Answer for the names below each name too.", NOTHING).take(&[]),
    FALLTHROUGH,
];

changes! {
    WORKS: until("1.1.3") => "`reverse` works; later, `template` does its job.";
}

const TYPES: [RecordType; 3] = [RecordType::A, RecordType::AAAA, RecordType::PTR];

#[derive(Debug, Default)]
pub struct Reverse {
    span: Span,
    /// The zones of the names that it makes up.
    zones: Zones,
    fallthrough: Zones,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut reverse = Reverse::default();
    setup.stanzas(|setup| read(setup, &mut reverse));
    Box::new(Reverse {
        span: setup.stanza().head(),
        ..reverse
    })
}

fn read(setup: &mut Setup, reverse: &mut Reverse) -> Result<()> {
    let name = setup.cursor.current();
    setup
        .require(&WORKS, name, "the `reverse` plugin")
        .map_err(|error| error.help("use `template`"))?;
    setup
        .args(1..=MANY)?
        .iter()
        .try_for_each(|word| setup.check("reverse", word, Kind::Cidr))?;
    let mut pattern: Token = name.with_text("ip-{ip}.{zone[1]}");
    setup.options(|setup, option| {
        match option.name {
            "hostname" => pattern = option.args[0].clone(),
            "fallthrough" => reverse.fallthrough = setup.fallthrough(&option),
            _ => {}
        }
        Ok(())
    });
    let keys = setup.block.keys.iter().zip(1..);
    let filled = keys.fold(pattern.text.clone(), |text, (key, at)| {
        text.replacen(&format!("{{zone[{at}]}}"), &key.zone, 1)
    });
    let filled = name::normalize(&filled);
    let Some((_, zone)) = filled.split_once('.').filter(|(_, zone)| !zone.is_empty()) else {
        return Err(setup.error(
            &pattern,
            format!("the pattern `{pattern}` needs a zone after its first label"),
        ));
    };
    reverse.zones.0.push(Zone {
        name: zone.into(),
        span: pattern.span,
    });
    Ok(())
}

impl Plugin for Reverse {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let may_answer = match request.record_type() {
            RecordType::PTR => name::is_reverse(request.name()),
            kind => TYPES.contains(&kind) && self.zones.covers(request.name()),
        };
        if may_answer {
            return Err(exchange.unknown(
                self.span,
                &Need::remote("what the retired `reverse` plugin answers"),
            ));
        }
        if self.fallthrough.covers(request.name()) {
            exchange.step(Act::Passed, self.span, "no such name, falls through");
            return next.serve(exchange, request);
        }
        exchange.step(
            Act::Failed,
            self.span,
            "no such name, and no `fallthrough` for it",
        );
        Ok(Response::code(ResponseCode::ServFail))
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        for kind in TYPES.into_iter() {
            found(Matcher::Type(kind), self.span);
        }
        for zone in ["in-addr.arpa.", "ip6.arpa."].into_iter() {
            found(Matcher::Zone(zone.into()), self.span);
        }
        self.zones.matchers(found);
        self.fallthrough.matchers(found);
    }
}
