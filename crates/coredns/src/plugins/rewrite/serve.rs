//! Tries the rules on a query.

use std::ops::Range;

use coreplan_syntax::Need;

use super::reply::{self, Edit, Undo};
use super::{
    ANSWER_AUTO, Action, CONTINUED_FAILURES_RESTORED, EdnsAction, FAILURES_RESTORED, Field, Match,
    QUESTION_NOT_RESTORED, Rename, Rewrite, Rule,
};
use crate::dns::{ResponseCode, codes, name};
use crate::mapping::Miss;
use crate::server::{Act, Block, Exchange, Halt, Next, Request, Response, Served};

/// A longer run of rules that do not match is one step of the trace.
const MAX_SKIPS_SHOWN: usize = 20;

enum Tried {
    Missed,
    Matched,
    MadeInvalidName,
}

pub fn serve<'a>(
    rewrite: &'a Rewrite,
    exchange: &mut Exchange<'a>,
    request: &mut Request,
    next: Next<'a>,
) -> Served {
    let mut candidates = rewrite.candidates(request.name());
    let asked = request.question().clone();
    let mut undos = Vec::new();
    let mut stopped = false;
    let mut position = 0;
    let mut unreported = 0;
    while !stopped
        && let Some(&at) = candidates.get(candidates.partition_point(|at| *at < position))
    {
        let rule = &rewrite.rules[at];
        position = at + 1;
        if rule
            .names()
            .is_some_and(|names| !names.matches(request.name()))
        {
            continue;
        }
        report_skips(
            &rewrite.rules,
            std::mem::replace(&mut unreported, position)..at,
            exchange,
        );
        match rule.try_on(next.block, exchange, request, &mut undos)? {
            Tried::Missed => {}
            Tried::Matched if rule.stops => stopped = true,
            Tried::Matched => candidates = rewrite.candidates(request.name()),
            Tried::MadeInvalidName => {
                request.set_question(asked);
                return Ok(Response::error(ResponseCode::ServFail));
            }
        }
    }
    if !stopped {
        report_skips(&rewrite.rules, unreported..rewrite.rules.len(), exchange);
    }
    let mut response = next.serve(exchange, request)?;
    if undos.is_empty() && (!stopped || exchange.has(&QUESTION_NOT_RESTORED)) {
        return Ok(response);
    }
    if response.leaves_reply_to_server()
        && exchange.has(if stopped {
            &FAILURES_RESTORED
        } else {
            &CONTINUED_FAILURES_RESTORED
        })
    {
        let mut failure = request.reply_with(std::mem::take(&mut response.code));
        failure.edns = request.edns.clone();
        response.written.get_or_insert(failure);
    }
    if let Some(mut message) = response.written.take() {
        message.queries = vec![asked];
        response.written = reply::undo(message, undos, exchange, request)?;
    }
    Ok(response)
}

/// Each of these rules tests the name, and does not match it.
fn report_skips(rules: &[Rule], skipped: Range<usize>, exchange: &mut Exchange) {
    if !exchange.explains() {
        return;
    }
    if skipped.len() > MAX_SKIPS_SHOWN {
        let count = skipped.len();
        let text = format_args!("{count} rules, from this one on, do not match the name");
        return exchange.step(Act::Skipped, rules[skipped.start].span, text);
    }
    for (rule, names) in rules[skipped]
        .iter()
        .filter_map(|rule| Some((rule, rule.names()?)))
    {
        exchange.step(
            Act::Skipped,
            rule.span,
            format_args!("the name {}", Miss(names)),
        );
    }
}

impl Rule {
    /// The name, if the rule tests it, is known to match.
    fn try_on<'a>(
        &'a self,
        block: &Block,
        exchange: &mut Exchange,
        request: &mut Request,
        undos: &mut Vec<Undo<'a>>,
    ) -> Result<Tried, Halt> {
        let span = self.span;
        let edit = match &self.action {
            Action::Name(rename) => return self.rename_query(rename, exchange, request, undos),
            Action::Type { from, to } if *from == request.record_type() => {
                request.set_record_type(*to);
                exchange.step(
                    Act::Rewrote,
                    span,
                    format_args!("type becomes {}", codes::type_text(*to)),
                );
                return Ok(Tried::Matched);
            }
            Action::Class { from, to } if *from == request.class() => {
                request.set_class(*to);
                exchange.step(
                    Act::Rewrote,
                    span,
                    format_args!("class becomes {}", codes::class_text(*to)),
                );
                return Ok(Tried::Matched);
            }
            Action::Edns(edns) if edns.apply(block, exchange, request)? => {
                let verb = if edns.action == EdnsAction::Unset {
                    "removed"
                } else {
                    "set"
                };
                exchange.step(
                    Act::Rewrote,
                    span,
                    format_args!("EDNS option {} is {verb}{}", edns.code, self.ending()),
                );
                undos.extend(edns.reverts.then_some(Undo {
                    span,
                    edit: Edit::DropOption(edns.code),
                }));
                return Ok(Tried::Matched);
            }
            Action::Ttl { seconds, .. } => Edit::Ttl(seconds),
            Action::Rcode { from, to, .. } => Edit::Rcode(*from, *to),
            Action::Cname(mapping) => Edit::Cname(mapping.as_ref()),
            Action::Unknown { need, .. } => return Err(exchange.unknown(span, need)),
            Action::Type { from, .. } => {
                return self.miss(exchange, || {
                    format!("the type is not {}", codes::type_text(*from))
                });
            }
            Action::Class { from, .. } => {
                return self.miss(exchange, || {
                    format!("the class is not {}", codes::class_text(*from))
                });
            }
            Action::Edns(edns) => {
                return self.miss(exchange, || {
                    format!("nothing to do for EDNS option {}", edns.code)
                });
            }
            Action::Never => {
                return self.miss(exchange, || {
                    "a rule with an empty name never matches".into()
                });
            }
        };
        exchange.step(
            Act::Passed,
            span,
            format_args!("matches, and waits for the reply{}", self.ending()),
        );
        undos.push(Undo { span, edit });
        Ok(Tried::Matched)
    }

    fn ending(&self) -> &'static str {
        if self.stops {
            "; no later rule is tried"
        } else {
            ""
        }
    }

    fn miss(&self, exchange: &mut Exchange, why: impl Fn() -> String) -> Result<Tried, Halt> {
        if exchange.explains() {
            exchange.step(Act::Skipped, self.span, why());
        }
        Ok(Tried::Missed)
    }

    fn rename_query<'a>(
        &self,
        rename: &'a Rename,
        exchange: &mut Exchange,
        request: &mut Request,
        undos: &mut Vec<Undo<'a>>,
    ) -> Result<Tried, Halt> {
        let span = self.span;
        let mapping = &rename.mapping;
        let old = request.name().to_string();
        let Some(new) = mapping.apply(&old) else {
            return Ok(Tried::Missed);
        };
        if let Err(why) = name::validate(&new, exchange.release) {
            exchange.step(
                Act::Failed,
                span,
                format_args!("name would become {new}, but {why}, so SERVFAIL"),
            );
            return Ok(Tried::MadeInvalidName);
        }
        let Some(parsed) = name::parse(&new) else {
            return Err(exchange.unknown(
                span,
                &Need::remote(format!("what becomes of the malformed name {new}")),
            ));
        };
        exchange.step(Act::Rewrote, span, format_args!("name becomes {new}"));
        request.set_name(parsed);
        exchange.from_search &= !mapping.is_constant();
        if rename.restores_by_itself(exchange.release) {
            let edit = match &mapping.from {
                _ if !exchange.has(&ANSWER_AUTO) => {
                    reply::by_pattern(mapping, old, exchange.release)
                }
                Match::Suffix(suffix) => Some(Edit::RestoreSuffix {
                    new: &mapping.to,
                    old: suffix,
                }),
                _ => Some(Edit::Restore { new, old }),
            };
            undos.extend(edit.map(|edit| Undo { span, edit }));
        }
        undos.extend(rename.answers.iter().map(|answer| {
            let edit = if answer.field == Field::Owner {
                Edit::Owner
            } else {
                Edit::Value
            };
            Undo {
                span: answer.mapping.from_span.to(answer.mapping.to_span),
                edit: edit(&answer.mapping),
            }
        }));
        Ok(Tried::Matched)
    }
}
