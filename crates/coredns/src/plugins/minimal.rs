//! `minimal`: drops the authority and additional sections of answers.
//!
//! Models CoreDNS's `plugin/minimal/setup.go` and `minimal.go`.

use coreplan_syntax::Span;

use super::cache::ReplyKind;
use crate::plugin::{Plugin, Role};
use crate::server::{Act, Exchange, Halt, Next, Request, Response, Served};
use crate::setup::Setup;
use crate::spec::{Input, PluginSpec, Repeat};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Drops the authority and additional sections from replies that answer the question.",
    repeat: Repeat::FirstOnly,
    ..PluginSpec::new("minimal", &[Input::UpstreamReply], setup)
};

#[derive(Debug)]
pub struct Minimal {
    pub span: Span,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(|setup| match setup.cursor.arg() {
        Some(word) => Err(setup.error(word, "`minimal` takes no arguments and no sub-block")),
        None => Ok(()),
    });
    Box::new(Minimal { span: setup.span() })
}

impl Plugin for Minimal {
    fn role(&self) -> Role {
        Role::Filter
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let response = next.serve(exchange, request)?;
        if response.is_error {
            return Ok(Response::error(response.code));
        }
        let Some(mut reply) = response.written else {
            exchange.step(
                Act::Failed,
                self.span,
                "no reply was written for it to trim, so CoreDNS panics",
            );
            return Err(Halt::Panic);
        };
        if ReplyKind::of(&reply, exchange.release) == ReplyKind::Answer {
            if !reply.authorities.is_empty() || !reply.additionals.is_empty() {
                exchange.step(
                    Act::Altered,
                    self.span,
                    "the authority and additional sections are dropped",
                );
            }
            (reply.authorities, reply.additionals, reply.edns) = Default::default();
        }
        Ok(Response::write(reply))
    }
}
