//! Changes a reply as the rules that matched its query ask.

use std::ops::RangeInclusive;

use coreplan_syntax::Span;

use super::{
    ALL_SECTIONS, ANSWERS_IN_REVERSE, CNAME_KEEPS_CHAIN, CNAME_TAKES_SILENCE, CNAME_TRUNCATION,
};
use super::{EMPTY_REPLY_RCODES, LAST_VALUE_WINS, Mapping, POINTER_VALUES, REVERT_PANICS};
use crate::Release;
use crate::dns::{Message, Name, RData, Record, RecordType, ResponseCode, codes, name, record};
use crate::go::regex::Pattern;
use crate::server::{Act, Exchange, Halt, Request};

pub struct Undo<'a> {
    pub span: Span,
    pub edit: Edit<'a>,
}

pub enum Edit<'a> {
    /// Turns `new`, and the names below it, back into `old`, in owners and in data.
    Restore {
        new: String,
        old: String,
    },
    RestoreSuffix {
        new: &'a str,
        old: &'a str,
    },
    /// Any owner that the pattern matches becomes `old`.
    RestoreMatches {
        new: Pattern,
        old: String,
    },
    Owner(&'a Mapping),
    Value(&'a Mapping),
    Ttl(&'a RangeInclusive<u32>),
    Rcode(ResponseCode, ResponseCode),
    Cname(Option<&'a Mapping>),
    DropOption(u16),
}

/// How an exact rule was undone before `answer auto`: its new name served as a pattern.
pub fn by_pattern<'a>(mapping: &Mapping, old: String, release: Release) -> Option<Edit<'a>> {
    Pattern::new(&mapping.to, release)
        .ok()
        .map(|new| Edit::RestoreMatches { new, old })
}

/// A record whose names are text, since they need to be valid only once every rule has run.
struct Draft {
    record: Record,
    owner: String,
    value: Option<String>,
}

/// The name in a record's data, for the types that have one in a form of their own.
fn value_mut(data: &mut RData) -> Option<&mut Name> {
    match data {
        RData::CNAME(target) => Some(&mut target.0),
        RData::NS(target) => Some(&mut target.0),
        RData::PTR(target) => Some(&mut target.0),
        RData::SRV(srv) => Some(&mut srv.target),
        RData::MX(mx) => Some(&mut mx.exchange),
        RData::NAPTR(naptr) => Some(&mut naptr.replacement),
        RData::SOA(soa) => Some(&mut soa.mname),
        _ => None,
    }
}

fn value(record: &mut Record, release: Release) -> Option<String> {
    if record.record_type() == RecordType::PTR && !release.has(&POINTER_VALUES) {
        return None;
    }
    value_mut(&mut record.data)
        .cloned()
        .or_else(|| record::dname_target(&record.data))
        .as_ref()
        .map(name::text)
}

fn absolute(text: &str) -> Option<Name> {
    name::parse(text).filter(|_| name::is_fqdn(text))
}

impl Draft {
    fn new(mut record: Record, release: Release) -> Self {
        Self {
            owner: name::text(&record.name),
            value: value(&mut record, release),
            record,
        }
    }

    fn alias(&self) -> Option<&str> {
        self.value
            .as_deref()
            .filter(|_| self.record.record_type() == RecordType::CNAME)
    }

    /// Fails with a name that no message can hold.
    fn finish(&self) -> Result<Record, &str> {
        let mut record = self.record.clone();
        record.name = absolute(&self.owner).ok_or(self.owner.as_str())?;
        if let Some(text) = &self.value {
            let target = absolute(text).ok_or(text.as_str())?;
            match value_mut(&mut record.data) {
                Some(value) => *value = target,
                None => record.data = record::dname(&target),
            }
        }
        Ok(record)
    }
}

struct Editor<'e, 'a> {
    exchange: &'e mut Exchange<'a>,
    request: &'e mut Request,
    message: Message,
    /// Every record that has been in the reply. The sections list positions in it.
    drafts: Vec<Draft>,
    answer: Vec<usize>,
    /// The steps recorded so far, so that a set of records gives one.
    told: Vec<(Span, String)>,
}

/// `None` if the result cannot be sent.
pub fn undo(
    mut message: Message,
    mut undos: Vec<Undo>,
    exchange: &mut Exchange,
    request: &mut Request,
) -> Result<Option<Message>, Halt> {
    if undos.is_empty() {
        return Ok(Some(message));
    }
    if exchange.has(&ANSWERS_IN_REVERSE) {
        undos.reverse();
    }
    let release = exchange.release;
    let mut drafts = Vec::with_capacity(message.all_sections().count());
    let sections = [
        &mut message.authorities,
        &mut message.answers,
        &mut message.additionals,
    ];
    let [authority, answer, additional] = sections.map(|section| {
        let start = drafts.len();
        drafts.extend(section.drain(..).map(|record| Draft::new(record, release)));
        start..drafts.len()
    });
    let edited = if release.has(&ALL_SECTIONS) {
        0..drafts.len()
    } else {
        answer.clone()
    };
    // Rules run once for each record, and the OPT record is one.
    let runs_once_more =
        message.edns.is_some() || drafts.is_empty() && release.has(&EMPTY_REPLY_RCODES);
    let mut editor = Editor {
        exchange,
        request,
        message,
        drafts,
        answer: answer.collect(),
        told: Vec::new(),
    };
    for at in edited.map(Some).chain(runs_once_more.then_some(None)) {
        undos.iter().try_for_each(|undo| editor.run(undo, at))?;
    }
    let Editor {
        mut message,
        drafts,
        answer,
        ..
    } = editor;
    let refill = |section: &mut Vec<Record>, at: usize| {
        drafts[at].finish().map(|record| section.push(record))
    };
    let refilled = (authority
        .into_iter()
        .try_for_each(|at| refill(&mut message.authorities, at)))
    .and_then(|()| {
        answer
            .into_iter()
            .try_for_each(|at| refill(&mut message.answers, at))
    })
    .and_then(|()| {
        additional
            .into_iter()
            .try_for_each(|at| refill(&mut message.additionals, at))
    });
    match refilled {
        Ok(()) => Ok(Some(message)),
        Err(bad) => {
            let text = format_args!(
                "the reply cannot be sent, since {bad} is not a valid name with a final dot"
            );
            exchange.step(Act::Failed, undos[0].span, text);
            Ok(None)
        }
    }
}

impl Editor<'_, '_> {
    fn tell(&mut self, span: Span, text: std::fmt::Arguments) {
        let step = (
            span,
            if self.exchange.explains() {
                text.to_string()
            } else {
                String::new()
            },
        );
        if !self.told.contains(&step) {
            self.exchange.step(Act::Altered, span, &step.1);
            self.told.push(step);
        }
    }

    fn run(&mut self, Undo { span, edit }: &Undo, at: Option<usize>) -> Result<(), Halt> {
        let span = *span;
        match (edit, at) {
            (Edit::Rcode(from, to), _)
                if u16::from(*from) == u16::from(self.message.metadata.response_code) =>
            {
                self.message.metadata.response_code = *to;
                self.tell(
                    span,
                    format_args!(
                        "{} becomes {}",
                        codes::rcode_text(*from),
                        codes::rcode_text(*to)
                    ),
                );
            }
            (Edit::DropOption(code), _) => match &mut self.message.edns {
                Some(edns) => edns.options_mut().remove((*code).into()),
                None if self.exchange.has(&REVERT_PANICS) => {
                    self.exchange.step(
                        Act::Failed,
                        span,
                        "the reply has no EDNS to revert, so CoreDNS panics",
                    );
                    return Err(Halt::Panic);
                }
                None => {}
            },
            (Edit::Rcode(..), _) | (_, None) => {}
            (Edit::Restore { new, old }, Some(at)) => {
                let is_whole = |above: &&str| above.is_empty() || above.ends_with('.');
                self.restore(span, at, |name| {
                    Some([name.strip_suffix(new).filter(is_whole)?, old.as_str()].concat())
                });
            }
            (Edit::RestoreSuffix { new, old }, Some(at)) => {
                self.restore(span, at, |name| {
                    Some([name.strip_suffix(new)?, *old].concat())
                });
            }
            (Edit::RestoreMatches { new, old }, Some(at)) => {
                self.set_owner(span, at, |name| new.is_match(name).then(|| old.clone()));
            }
            (Edit::Owner(mapping), Some(at)) => {
                self.set_owner(span, at, |name| mapping.apply(name))
            }
            (Edit::Value(mapping), Some(at)) => {
                if self.exchange.has(&LAST_VALUE_WINS) {
                    self.drafts[at].value =
                        value(&mut self.drafts[at].record, self.exchange.release);
                }
                self.set_value(span, at, |name| mapping.apply(name));
            }
            (Edit::Ttl(seconds), Some(at)) => {
                let ttl = self.drafts[at].record.ttl.clamped(seconds);
                if std::mem::replace(&mut self.drafts[at].record.ttl, ttl) != ttl {
                    self.tell(span, format_args!("TTL becomes {ttl}"));
                }
            }
            (Edit::Cname(mapping), Some(at)) => self.redirect(span, at, *mapping)?,
        }
        Ok(())
    }

    fn restore(&mut self, span: Span, at: usize, change: impl Fn(&str) -> Option<String>) {
        self.set_owner(span, at, &change);
        self.set_value(span, at, &change);
    }

    fn set_owner(&mut self, span: Span, at: usize, change: impl Fn(&str) -> Option<String>) {
        if let Some(new) =
            change(&self.drafts[at].owner).filter(|new| *new != self.drafts[at].owner)
        {
            self.tell(span, format_args!("owner name becomes {new}"));
            self.drafts[at].owner = new;
        }
    }

    fn set_value(&mut self, span: Span, at: usize, change: impl Fn(&str) -> Option<String>) {
        let Draft {
            value: Some(old),
            record,
            ..
        } = &self.drafts[at]
        else {
            return;
        };
        if let Some(new) = change(old).filter(|new| new != old) {
            self.tell(
                span,
                format_args!(
                    "{} target becomes {new}",
                    codes::type_text(record.record_type())
                ),
            );
            self.drafts[at].value = Some(new);
        }
    }

    /// Points a CNAME at a new target, whose records take the place of the old one's.
    fn redirect(&mut self, span: Span, at: usize, mapping: Option<&Mapping>) -> Result<(), Halt> {
        let Some(old) = self.drafts[at].alias().map(String::from) else {
            return Ok(());
        };
        let Some(mapping) = mapping else {
            self.exchange.step(
                Act::Failed,
                span,
                "the rule's pattern is invalid, so CoreDNS panics",
            );
            return Err(Halt::Panic);
        };
        let Some(new) = mapping.apply(&old) else {
            return Ok(());
        };
        self.exchange.step(
            Act::Altered,
            span,
            format_args!("CNAME target {old} becomes {new}"),
        );
        let Some(target) = absolute(&new) else {
            self.drafts[at].value = Some(new);
            return Ok(());
        };
        self.request.set_name(target.clone());
        let Some(fetched) =
            self.exchange
                .lookup(self.request, target, self.request.record_type())?
        else {
            return if self.exchange.has(&CNAME_TAKES_SILENCE) {
                Ok(())
            } else {
                Err(Halt::Panic)
            };
        };
        let release = self.exchange.release;
        let keeps_chain = self.exchange.has(&CNAME_KEEPS_CHAIN);
        self.answer.retain(|at| self.drafts[*at].alias().is_some());
        let link = self
            .answer
            .iter()
            .position(|at| self.drafts[*at].alias() == Some(&old));
        let changed = match link {
            Some(link) if keeps_chain => {
                self.answer.truncate(link + 1);
                &self.answer[link..]
            }
            None if keeps_chain => &[],
            _ => self.answer.as_slice(),
        };
        for at in changed.iter() {
            self.drafts[*at].value = Some(new.clone());
        }
        if release.has(&CNAME_TRUNCATION) {
            self.message.metadata.truncation = fetched.metadata.truncation;
        }
        let start = self.drafts.len();
        let records = fetched
            .answers
            .into_iter()
            .map(|record| Draft::new(record, release));
        self.drafts
            .extend(records.filter(|draft| keeps_chain || draft.owner == new));
        self.answer.extend(start..self.drafts.len());
        Ok(())
    }
}
