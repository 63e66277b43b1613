//! `any`: gives ANY queries the minimal answer of RFC 8482.
//!
//! Models CoreDNS's `plugin/any/setup.go` and `any.go`.

use coreplan_syntax::Span;

use crate::dns::{RData, Record, RecordType, rdata};
use crate::plugin::{Matcher, Plugin, Role};
use crate::release::since;
use crate::server::{Act, Exchange, Next, Request, Response, Served, Servers};
use crate::setup::Setup;
use crate::spec::{NOTHING, PluginSpec, Repeat};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Answers every ANY query with one HINFO record, as RFC 8482 suggests.",
    repeat: Repeat::FirstOnly,
    changes: CHANGES,
    ..PluginSpec::new("any", NOTHING, setup)
};

changes! {
    TAKES_NOTHING: since("1.14.4"), migrate super::rewrites::keep_name, is spelling
        => "Arguments and a sub-block after `any` are errors; before, they were skipped.";
}

const TTL: u32 = 8482;

#[derive(Debug)]
pub struct Any {
    pub span: Span,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(|setup| {
        if setup.has(&TAKES_NOTHING) {
            setup.bare()
        } else {
            Ok(())
        }
    });
    Box::new(Any {
        span: setup.stanza().head(),
    })
}

impl Plugin for Any {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        if request.record_type() != RecordType::ANY {
            exchange.step(Act::Skipped, self.span, "not an ANY query");
            return next.serve(exchange, request);
        }
        exchange.step(
            Act::Answered,
            self.span,
            "every ANY query gets the same HINFO record",
        );
        let data = RData::HINFO(rdata::HINFO::new(
            "ANY obsoleted".into(),
            "See RFC 8482".into(),
        ));
        let mut reply = request.reply();
        reply
            .answers
            .push(Record::from_rdata(request.qname().clone(), TTL, data));
        Ok(Response::write(reply))
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        found(Matcher::Type(RecordType::ANY), self.span);
    }
}
