//! `view`: gives a server block only the queries for which its expressions hold.
//!
//! Models CoreDNS's `plugin/view/setup.go` and `view.go`.

use std::net::{IpAddr, Ipv6Addr};

use coreplan_syntax::{Code, Need, Span, Token};

use super::metadata;
use crate::dns::codes;
use crate::expr::{self, Fault, Program, Value};
use crate::plugin::{Matcher, Plugin, Role};
use crate::server::{Act, Block, Exchange, Halt, Protocol, Request, Servers};
use crate::setup::{self, Kind, Opt, Setup};
use crate::spec::{Input, MANY, Merge, PluginSpec, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Limits its server block to some queries; the others go to the next block for the zone.",
    usage: "NAME",
    options: &[option(
        "expr",
        "EXPRESSION",
        "A test of the query, with strings in single quotes. All must hold.",
        &[Input::Client],
    )
    .line(0..=MANY, &[Kind::Word])
    .merge(Merge::List)],
    changes: expr::CHANGES,
    ..PluginSpec::new("view", &[Input::Client], setup)
};

#[derive(Debug, Default)]
pub struct View {
    pub name: Token,
    pub conditions: Vec<Condition>,
}

#[derive(Debug)]
pub struct Condition {
    pub span: Span,
    pub text: String,
    pub program: Result<Program, Need>,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let view = setup.stanzas(read).pop().unwrap_or_default();
    setup.block.view = Some(view.name.text.clone());
    Box::new(view)
}

fn read(setup: &mut Setup) -> setup::Result<View> {
    let name = setup.args(1..=1)?[0];
    setup.handles_unknown(name);
    let mut conditions = Vec::new();
    setup.options(|setup, option| {
        condition(setup, &option).map(|condition| conditions.push(condition))
    });
    Ok(View {
        name: name.clone(),
        conditions,
    })
}

fn condition(setup: &mut Setup, option: &Opt) -> setup::Result<Condition> {
    let span = option.span();
    let text = option
        .args
        .iter()
        .map(|word| &*word.text)
        .collect::<Vec<_>>()
        .join(" ");
    if let Some(need) = option.args.iter().find_map(|word| word.unknown.clone()) {
        for word in option.args.iter() {
            setup.handles_unknown(word);
        }
        return Ok(Condition {
            span,
            text,
            program: Err(need),
        });
    }
    let program = match Program::compile(&text, setup.release) {
        Ok(program) => Ok(program),
        Err(Fault::Unmodelled(what)) => {
            let need = Need::remote(format!("the result of {what}"));
            setup.unchecked(span, &need);
            Err(need)
        }
        Err(Fault::Error(at, reason)) => {
            let mut end = 0;
            let word = option.args.iter().find(|word| {
                end += word.text.len() + 1;
                at < end
            });
            let error = setup.error(
                word.unwrap_or(&option.token),
                format!("this expression is wrong: {reason}"),
            );
            return Err(match option.args.last() {
                Some(last) if last.is("}") => error
                    .code(Code::BlockStructure)
                    .help("put the `}` on a line of its own"),
                _ if option.args.len() > 1 && option.args.iter().any(|word| word.is_quoted()) => {
                    error.help(
                        "CoreDNS takes the double quotes off a word; use single quotes for strings",
                    )
                }
                _ => error,
            });
        }
    };
    Ok(Condition {
        span,
        text,
        program,
    })
}

/// What `function`, which takes no arguments, says of the query.
pub(super) fn reading(
    function: &str,
    exchange: &Exchange,
    request: &Request,
) -> expr::Result<Value> {
    let text = |text: String| text.as_str().into();
    Ok(match function {
        "name" => request.name().into(),
        "type" => text(codes::type_text(request.record_type())),
        "class" => text(codes::class_text(request.class())),
        "proto" => if exchange.protocol == Protocol::Udp {
            "udp"
        } else {
            "tcp"
        }
        .into(),
        "client_ip" => text(exchange.client.to_canonical().to_string()),
        "server_ip" => match server_address(exchange) {
            Some(address) => text(address.to_string()),
            None => {
                return Err(Fault::Unmodelled(
                    "`server_ip()`, without CoreDNS's own address,".into(),
                ));
            }
        },
        "server_port" => text(exchange.local.port().to_string()),
        "do" => Value::Bool(request.dnssec_ok()),
        "bufsize" => Value::Int(request.size(exchange.protocol).into()),
        "opcode" => Value::Int(0),
        "size" => Value::Int(request.length() as i64),
        "metadata" => return Err(Fault::Error(0, "`metadata` needs a string".into())),
        _ => {
            return Err(Fault::Unmodelled(format!(
                "`{function}()`, which the client picks at random,"
            )));
        }
    })
}

/// Over UDP it is the socket's own address, not the one that the query was sent to.
fn server_address(exchange: &Exchange) -> Option<IpAddr> {
    let is_wildcard = exchange
        .listener
        .bind
        .as_ref()
        .is_none_or(|bind| bind.address.is_some_and(|address| address.is_unspecified()));
    match exchange.protocol {
        Protocol::Udp if is_wildcard => Some(Ipv6Addr::UNSPECIFIED.into()),
        _ => Some(exchange.local.ip()).filter(|address| !address.is_unspecified()),
    }
}

impl Condition {
    fn holds(
        &self,
        block: &Block,
        exchange: &mut Exchange,
        request: &Request,
    ) -> Result<bool, Halt> {
        let program = self
            .program
            .as_ref()
            .map_err(|need| exchange.unknown(self.span, need))?;
        let mut halt = None;
        let result = program.run(&mut |function, args| match args {
            [Value::Text(label)] => {
                match metadata::value_on_arrival(label, block, exchange, request) {
                    Ok(value) => Ok(value.as_deref().unwrap_or_default().into()),
                    Err(reason) => {
                        halt = Some(reason);
                        Err(Fault::Unmodelled(label.to_string()))
                    }
                }
            }
            _ => reading(function, exchange, request),
        });
        let verdict = match result {
            Ok(Value::Bool(true)) => return Ok(true),
            Ok(Value::Bool(false)) => "is false".into(),
            Ok(_) => "gives neither true nor false".into(),
            Err(Fault::Error(_, reason)) => format!("fails: {reason}"),
            Err(Fault::Unmodelled(what)) => {
                let need = Need::remote(format!("the result of {what}"));
                return Err(halt.unwrap_or_else(|| exchange.unknown(self.span, &need)));
            }
        };
        let name = block.view.as_deref().unwrap_or_default();
        exchange.step(
            Act::Skipped,
            self.span,
            format_args!("not in view {name}: `{}` {verdict}", self.text),
        );
        Ok(false)
    }
}

impl Plugin for View {
    fn role(&self) -> Role {
        Role::Observer
    }

    fn is_gate(&self) -> bool {
        true
    }

    fn admits<'a>(
        &'a self,
        block: &'a Block,
        exchange: &mut Exchange<'a>,
        request: &Request,
    ) -> Result<bool, Halt> {
        for condition in &self.conditions {
            if !condition.holds(block, exchange, request)? {
                return Ok(false);
            }
        }
        let span = self
            .conditions
            .first()
            .map_or(self.name.span, |condition| condition.span);
        exchange.step(Act::Passed, span, format_args!("in view {}", self.name));
        Ok(true)
    }

    fn metadata(&self, label: &str, _: &Exchange, _: &Request) -> Result<Option<String>, Halt> {
        match (label, &self.name.unknown) {
            ("view/name", Some(need)) => Err(Halt::Unknown(need.clone())),
            ("view/name", None) => Ok(Some(self.name.text.clone())),
            _ => Ok(None),
        }
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        for condition in &self.conditions {
            match &condition.program {
                Ok(program) => program.matchers(&mut |matcher| found(matcher, condition.span)),
                Err(need) => found(Matcher::Opaque(need.what().into()), condition.span),
            }
        }
    }
}
