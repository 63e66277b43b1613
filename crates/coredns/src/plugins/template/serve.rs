//! Chooses the template for a query, and makes its reply.

use std::ops::Range;

use coreplan_syntax::{Need, Span};

use super::data::{Data, ROOT};
use super::expressions::Verdict;
use super::{
    END_OF_CHAIN_FAILS, MISSES_FAIL, OFFERS_RECURSION, Pattern, RecordTemplate,
    SILENT_TARGETS_SKIPPED, Template, Templates,
};
use crate::dns::{
    DNSClass, RData, Record, RecordType, ResponseCode, codes, extended_error, zonefile,
};
use crate::go::template::{Fault, Value};
use crate::plugin::{Choice, Claim, Coverage, Matcher, Plugin, Role};
use crate::server::{Act, Exchange, Halt, Next, Request, Response, Served, Servers};
use crate::text_index::Index;

/// With more templates than this in a block, a run of those that let a name pass is one step of the trace.
const MAX_SHOWN: usize = 20;

impl Plugin for Templates {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn claims(&self) -> Vec<Claim<'_>> {
        self.templates.iter().map(Template::claim).collect()
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let mut unreported = 0;
        for position in self.candidates(request.name()) {
            self.report_skips(unreported..position, exchange);
            unreported = position + 1;
            let template = &self.templates[position];
            let Some(zone) = template.zones.longest(request.name()) else {
                exchange.step(Act::Skipped, template.span, "not in its zones");
                continue;
            };
            if !template.takes(request.class(), request.record_type()) {
                exchange.step(Act::Skipped, template.span, "for another type or class");
                continue;
            }
            let pattern = template.pattern_for(request.name(), exchange)?;
            if pattern.is_some() || template.patterns.is_empty() {
                let pattern = pattern.and_then(|pattern| {
                    Some((pattern.word.text.as_str(), pattern.regex.as_ref().ok()?))
                });
                let zone = &zone.name;
                let block = next.block;
                let mut data = Data {
                    template,
                    zone,
                    pattern,
                    block,
                    exchange,
                    request,
                    variables: Default::default(),
                    halt: None,
                };
                match data.evaluate()? {
                    Verdict::Holds(variables) => return Data { variables, ..data }.reply(),
                    Verdict::Fails => return Ok(Response::code(ResponseCode::ServFail)),
                    Verdict::Declines => {}
                }
            }
            if !template.fallthrough.covers(request.name()) {
                exchange.step(
                    Act::Failed,
                    template.span,
                    "no pattern matches, and no `fallthrough` for this name",
                );
                let fails = exchange.has(&MISSES_FAIL);
                return Ok(Response::code(if fails {
                    ResponseCode::ServFail
                } else {
                    ResponseCode::NXDomain
                }));
            }
            exchange.step(
                Act::Passed,
                template.span,
                "no pattern matches, falls through",
            );
        }
        self.report_skips(unreported..self.templates.len(), exchange);
        let is_in_zones = |template: &Template| template.zones.covers(request.name());
        if !exchange.has(&END_OF_CHAIN_FAILS)
            && next.is_end()
            && self.templates.iter().any(is_in_zones)
        {
            exchange.step(
                Act::Failed,
                next.block.head(),
                "no plugin is left to answer, so CoreDNS panics",
            );
            return Err(Halt::Panic);
        }
        next.serve(exchange, request)
    }

    fn choices(&self, servers: &Servers) -> Vec<Choice<'_>> {
        super::choices::of(&self.templates, servers.release)
    }

    fn may_look_up(&self, _: &Servers, zone: &str) -> bool {
        self.templates
            .iter()
            .any(|template| template.may_look_up(zone))
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        for template in &self.templates {
            template.zones.matchers(found);
            template.fallthrough.matchers(found);
            template.expressions.matchers(found);
            found(Matcher::Class(template.class), template.span);
            for kind in [template.record_type, RecordType::ANY] {
                found(Matcher::Type(kind), template.span);
            }
            if template.record_type == RecordType::ANY && !template.answer.is_empty() {
                found(Matcher::Type(RecordType::A), template.span);
                found(Matcher::Type(RecordType::AAAA), template.span);
            }
            for pattern in &template.patterns {
                match &pattern.regex {
                    Ok(regex) => found(Matcher::Regex(regex.as_str().into()), pattern.word.span),
                    Err(need) => found(Matcher::Opaque(need.what().into()), pattern.word.span),
                }
            }
            for record in template
                .records()
                .filter(|record| record.draws_distinctions())
            {
                found(
                    Matcher::Opaque("a template that decides by the query or its client".into()),
                    record.word.span,
                );
            }
        }
    }
}

impl Templates {
    /// The positions, in order, of the templates that a query for `name` must be tried on. All others let it pass.
    fn candidates(&self, name: &str) -> Vec<usize> {
        if self.templates.len() <= MAX_SHOWN {
            return (0..self.templates.len()).collect();
        }
        let index = self.by_name.get_or_init(|| {
            let numbered = self.templates.iter().enumerate();
            Index::new(numbered.flat_map(|(at, template)| {
                template.needs().into_iter().map(move |text| (at, text))
            }))
        });
        index.find(name)
    }

    fn report_skips(&self, skipped: Range<usize>, exchange: &mut Exchange) {
        if !skipped.is_empty() {
            let text = format_args!(
                "no pattern matches in the next {}, which all fall through",
                skipped.len()
            );
            exchange.step(Act::Skipped, self.templates[skipped.start].span, text);
        }
    }
}

impl Template {
    /// Texts of which a name must hold one, or else the template lets it pass. Every name holds the empty text.
    fn needs(&self) -> Vec<&str> {
        if self.patterns.is_empty() || !self.zones.names().all(|zone| self.fallthrough.covers(zone))
        {
            return vec![""];
        }
        let patterns = self.patterns.iter();
        patterns
            .map(|pattern| pattern.regex.as_ref().map_or("", |regex| regex.literal()))
            .collect()
    }

    fn claim(&self) -> Claim<'_> {
        let coverage = if self.patterns.is_empty() && !self.expressions.has_conditions() {
            Coverage::Everything
        } else {
            Coverage::Listed
        };
        Claim::new(self, self.span, coverage, &self.zones, &self.fallthrough)
    }

    /// ANY matches everything, whether the template or the query says it.
    pub fn takes(&self, class: DNSClass, kind: RecordType) -> bool {
        (self.class == class || [self.class, class].contains(&DNSClass::ANY))
            && (self.record_type == kind || [self.record_type, kind].contains(&RecordType::ANY))
    }

    fn pattern_for(&self, name: &str, exchange: &mut Exchange) -> Result<Option<&Pattern>, Halt> {
        for pattern in &self.patterns {
            if pattern
                .regex
                .as_ref()
                .map_err(|need| exchange.unknown(pattern.word.span, need))?
                .is_match(name)
            {
                return Ok(Some(pattern));
            }
            exchange.step(Act::Skipped, pattern.word.span, "the name does not match");
        }
        Ok(None)
    }
}

impl RecordTemplate {
    fn draws_distinctions(&self) -> bool {
        let reads_client = |fields: &std::collections::HashSet<String>| {
            fields.contains("Remote") || fields.contains("Meta")
        };
        self.compiled
            .as_ref()
            .is_ok_and(|compiled| compiled.decides || reads_client(&compiled.fields))
    }
}

impl Data<'_, '_> {
    fn reply(mut self) -> Served {
        let template = self.template;
        let kind = self.request.record_type();
        let rcode_span = template.rcode_span.unwrap_or(template.span);
        if template.rcode == ResponseCode::ServFail {
            self.exchange
                .step(Act::Answered, rcode_span, "matches, and says SERVFAIL");
            return Ok(Response::code(template.rcode));
        }
        let mut reply = self.request.authoritative_reply();
        reply.metadata.response_code = template.rcode;
        reply.metadata.recursion_available = self.exchange.has(&OFFERS_RECURSION);
        let mut blank = None;
        let sections = [
            ("answer", &template.answer, &mut reply.answers),
            ("additional", &template.additional, &mut reply.additionals),
            ("authority", &template.authority, &mut reply.authorities),
        ];
        for (section, sources, records) in sections {
            let chases = section == "answer" && template.chases_aliases && kind.is_ip_addr();
            for source in sources {
                let record = match self.record(source)? {
                    Ok(Some(record)) => record,
                    Ok(None) if chases || section == "additional" => {
                        return self.panic(source, "makes no record");
                    }
                    Ok(None) => {
                        blank = Some(source);
                        continue;
                    }
                    Err(reason) => {
                        self.exchange.step(
                            Act::Failed,
                            source.word.span,
                            format_args!("{reason}, so SERVFAIL"),
                        );
                        return Ok(Response::error(ResponseCode::ServFail));
                    }
                };
                let made = codes::type_text(record.record_type());
                self.exchange.step(
                    Act::Answered,
                    source.word.span,
                    format_args!("matches: {section} of type {made}"),
                );
                let target = if let RData::CNAME(target) = &record.data {
                    Some(target.0.clone())
                } else {
                    None
                };
                records.push(record);
                let Some(target) = target.filter(|_| chases) else {
                    continue;
                };
                match self.exchange.lookup(self.request, target, kind)? {
                    Some(found) => {
                        reply.metadata.truncation =
                            found.metadata.truncation && self.exchange.has(&SILENT_TARGETS_SKIPPED);
                        records.extend(found.answers);
                    }
                    None if self.exchange.has(&SILENT_TARGETS_SKIPPED) => {}
                    None => return self.panic(source, "gets no reply for the target"),
                }
            }
        }
        if let Some(source) = blank {
            return self.unsendable(source);
        }
        if template.records().next().is_none() {
            let rcode = codes::rcode_text(template.rcode);
            self.exchange.step(
                Act::Answered,
                rcode_span,
                format_args!("matches: {rcode} with no records"),
            );
        }
        if let Some((code, reason)) = &template.extended_error {
            extended_error::attach(&mut reply, *code, reason);
        }
        Ok(Response {
            code: template.rcode,
            ..Response::write(reply)
        })
    }

    /// The record that `source` makes, which is none for blank text, or why CoreDNS fails to make it.
    fn record(&mut self, source: &RecordTemplate) -> Result<Result<Option<Record>, String>, Halt> {
        let span = source.word.span;
        let release = self.exchange.release;
        let compiled = source
            .compiled
            .as_ref()
            .map_err(|need| self.exchange.unknown(span, need))?;
        let text = compiled.run(Value::Object(ROOT), self, release);
        match (self.halt.take(), text) {
            (Some(halt), _) => Err(halt),
            (_, Err(Fault::Unmodelled(what))) => Err(self
                .exchange
                .unknown(span, &Need::remote(format!("the result of {what}")))),
            (_, Err(Fault::Error(reason))) => Ok(Err(format!("the template fails: {reason}"))),
            (_, Ok(text)) => Ok(zonefile::record_in(&text, release)
                .map_err(|error| format!("`{text}` is not a record: {}", error.message))),
        }
    }

    fn panic(&mut self, source: &RecordTemplate, reason: &str) -> Served {
        self.exchange.step(
            Act::Failed,
            source.word.span,
            format_args!("{reason}, so CoreDNS panics"),
        );
        Err(Halt::Panic)
    }

    /// A reply with a hole where a record should be cannot be sent, and trips up plugins that read it on its way back.
    fn unsendable(&mut self, source: &RecordTemplate) -> Served {
        let has = |name| self.block.instance(name).is_some();
        if self.template.rcode == ResponseCode::NoError && (has("cache") || has("loadbalance")) {
            return self.panic(source, "makes no record");
        }
        if ["cache", "rewrite", "autopath", "dns64", "dnssec", "minimal"]
            .into_iter()
            .any(has)
        {
            return Err(self.exchange.unknown(
                source.word.span,
                &Need::remote("what becomes of a blank record"),
            ));
        }
        self.exchange.step(
            Act::Failed,
            source.word.span,
            "makes no record, so the reply cannot be sent",
        );
        Ok(Response::code(self.template.rcode))
    }
}
