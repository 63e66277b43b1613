//! `whoami`: tells the client its own address.
//!
//! Models CoreDNS's `plugin/whoami/setup.go` and `whoami.go`.

use coreplan_syntax::Span;

use crate::dns::{Name, RData, Record, ResponseCode, rdata, record};
use crate::plugin::{Plugin, Role};
use crate::server::{Act, Exchange, Next, Protocol, Request, Response, Served};
use crate::setup::Setup;
use crate::spec::{Input, PluginSpec, Repeat};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Answers every query with the client's address and port, in the additional section.",
    repeat: Repeat::FirstOnly,
    ..PluginSpec::new("whoami", &[Input::Client], setup)
};

#[derive(Debug)]
pub struct Whoami {
    pub span: Span,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(Setup::bare);
    Box::new(Whoami {
        span: setup.stanza().head(),
    })
}

impl Plugin for Whoami {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        _: Next<'a>,
    ) -> Served {
        let label = if exchange.protocol == Protocol::Udp {
            "_udp"
        } else {
            "_tcp"
        };
        let Ok(service) = request.qname().prepend_label(label.as_bytes()) else {
            exchange.step(
                Act::Failed,
                self.span,
                format_args!("with `{label}` in front, the name is too long to send"),
            );
            return Ok(Response::code(ResponseCode::NoError));
        };
        exchange.step(
            Act::Answered,
            self.span,
            "gives the client's address and port",
        );
        exchange.assume("the client's port, which `whoami` gives in its SRV record, is 0");
        let mut reply = request.authoritative_reply();
        reply
            .additionals
            .push(record::address(request.qname().clone(), 0, exchange.client));
        reply.additionals.push(Record::from_rdata(
            service,
            0,
            RData::SRV(rdata::SRV::new(0, 0, 0, Name::root())),
        ));
        for record in reply.additionals.iter_mut() {
            record.dns_class = request.class();
        }
        Ok(Response::write(reply))
    }
}
