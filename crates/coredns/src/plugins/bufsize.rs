//! `bufsize`: limits the size of UDP replies.
//!
//! Models CoreDNS's `plugin/bufsize/setup.go` and `bufsize.go`.

use coreplan_syntax::Span;

use crate::dns::Edns;
use crate::plugin::{Plugin, Role};
use crate::release::{since, until};
use crate::server::{Act, Exchange, Next, Request, Served};
use crate::setup::{Kind, Result, Setup, Value};
use crate::spec::{NOTHING, PluginSpec, Repeat};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Lowers the UDP buffer size that a query offers, so that larger replies are truncated.",
    usage: "[SIZE]",
    repeat: Repeat::FirstOnly,
    changes: CHANGES,
    ..PluginSpec::new("bufsize", NOTHING, setup)
};

changes! {
    ADDS_EDNS: until("1.9.1") => "A query without EDNS is given it.";
    ONLY_LOWERS: since("1.9.4") => "A query that offers a smaller buffer keeps it.";
    LARGER_DEFAULT: since("1.11.0") => "The size is 1232 by default, not 512.";
}

#[derive(Debug, Default)]
pub struct Bufsize {
    pub span: Span,
    pub size: u16,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(setup.stanzas(read).pop().unwrap_or_default())
}

fn read(setup: &mut Setup) -> Result<Bufsize> {
    let word = setup.args(0..=1)?.pop();
    word.map_or(Ok(()), |word| {
        setup.check("bufsize", word, Kind::Int(512, 4096))
    })?;
    let default = if setup.has(&LARGER_DEFAULT) {
        1232
    } else {
        512
    };
    Ok(Bufsize {
        span: setup.span(),
        size: word
            .and_then(Value::int)
            .map_or(default, |size| size as u16),
    })
}

impl Plugin for Bufsize {
    fn role(&self) -> Role {
        Role::Filter
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let applies = match request.edns.as_ref().map(Edns::max_payload) {
            Some(offered) => {
                offered > self.size || offered < self.size && !exchange.has(&ONLY_LOWERS)
            }
            None => exchange.has(&ADDS_EDNS),
        };
        if applies {
            request
                .edns
                .get_or_insert_default()
                .set_max_payload(self.size);
            exchange.step(
                Act::Passed,
                self.span,
                format_args!("UDP replies may have {} bytes", self.size),
            );
        }
        next.serve(exchange, request)
    }
}
