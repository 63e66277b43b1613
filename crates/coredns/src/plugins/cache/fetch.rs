//! Asks the plugins behind the cache, and keeps what they say.

use std::rc::Rc;

use super::outcome::{ReplyKind, answers_question};
use super::tables::{Entry, Key, Tables};
use super::{
    ASKS_FOR_DNSSEC, COPIES_QUERY, CUTS_WRONG_RECORDS, Cache, OWN_SERVFAIL_KEPT,
    REFRESH_CLEARS_DENIAL, SPEC, STALE_REFRESH_CHECKED,
};
use crate::Release;
use crate::dns::{Edns, Message, Name, Record, RecordType, ResponseCode, Ttl};
use crate::server::{Act, Block, Exchange, Halt, Next, Origin, Request, Response};

/// Why the cache asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Miss,
    /// A client waits to learn whether a stale reply still holds.
    Verify,
    /// The same, but the client waits for a limited time, so the work is done in the background.
    VerifyBehind,
    /// A client has been given a stale reply.
    RefreshStale,
    Prefetch,
}

impl Purpose {
    fn is_background(self) -> bool {
        !matches!(self, Self::Miss | Self::Verify)
    }

    /// Whether a failure leaves the stale entry as it is.
    fn protects_stale(self, release: Release) -> bool {
        match self {
            Self::Verify | Self::VerifyBehind => true,
            Self::RefreshStale => release.has(&STALE_REFRESH_CHECKED),
            Self::Miss | Self::Prefetch => false,
        }
    }
}

pub struct Fetched {
    pub response: Response,
    /// Whether the reply can take the place of a stale one.
    pub is_refreshed: bool,
    pub entry: Option<Rc<Entry>>,
}

/// One request for the plugins behind the cache.
pub struct Fetch<'a> {
    pub cache: &'a Cache,
    pub block: &'a Block,
    pub key: &'a Key,
    pub purpose: Purpose,
}

impl<'a> Fetch<'a> {
    pub fn run(&self, exchange: &Exchange<'a>, request: &mut Request) -> Result<Fetched, Halt> {
        let release = exchange.release;
        let asked = request.qname().clone();
        let name = request.name().to_string();
        let asked_type = request.record_type();
        let hides_dnssec = hides_dnssec(request, release);
        if hides_dnssec {
            request
                .edns
                .get_or_insert_with(Edns::new)
                .set_dnssec_ok(true)
                .set_max_payload(2048);
        }
        // What earlier lookups of this query found out must not be taken for the origin of this reply.
        let earlier = std::mem::take(&mut exchange.journal.borrow_mut().origin);
        let mut response =
            Next::after(self.block, SPEC.name).serve(&mut exchange.clone(), request)?;
        let mut origin = std::mem::replace(&mut exchange.journal.borrow_mut().origin, earlier);
        let mut unwritten = None;
        if response.written.is_none()
            && response.code == ResponseCode::ServFail
            && release.has(&OWN_SERVFAIL_KEPT)
        {
            unwritten = Some(request.reply_with(ResponseCode::ServFail));
        }
        let reply = response.written.as_ref().or(unwritten.as_ref());
        let is_matching = reply.is_some_and(|reply| is_to(reply, &asked, request.record_type()));
        let life = reply
            .and_then(|reply| self.life(reply, &name, release))
            .filter(|_| is_matching);
        if exchange.explains() {
            origin.kept_for = origin.kept_for.max(life);
            let outcome = reply.map(|reply| (reply, life.is_some()));
            origin.lives = Some(self.cache.lives(&name, outcome, origin.lives, release));
        }
        let is_protected = self.purpose.protects_stale(release);
        let is_refreshed = !is_protected
            || reply.is_some_and(|reply| self.replaces_stale(reply, is_matching, release));
        let mut entry = None;
        if (is_refreshed || self.cache.prefers_positive)
            && let (Some(reply), Some(life)) = (reply, life)
        {
            // A reply is filed under its own type, which `rewrite` may have changed and not restored.
            let key = if request.record_type() == asked_type {
                self.key.clone()
            } else {
                let mut rewritten = request.clone();
                rewritten.set_name(asked.clone());
                Key::of(&rewritten, release)
            };
            entry = Some(self.store(exchange, &key, reply, life, origin));
        }
        if is_refreshed {
            exchange.journal.borrow_mut().add_origin(&origin);
            if let Some(reply) = &mut response.written {
                self.pass_back(reply, exchange, hides_dnssec, entry.is_some());
            }
        }
        Ok(Fetched {
            response,
            is_refreshed,
            entry,
        })
    }

    /// How many seconds the reply is kept, if it is. Only a miss minds `disable`.
    fn life(&self, reply: &Message, name: &str, release: Release) -> Option<u32> {
        let kind = ReplyKind::in_cache(reply, release);
        let is_disabled =
            self.purpose == Purpose::Miss && self.cache.limits(kind).disabled.covers(name);
        if is_disabled || !kind.is_kept(reply, release) {
            return None;
        }
        Some(self.cache.ttl(reply, kind, release)).filter(|ttl| *ttl > 0)
    }

    fn replaces_stale(&self, reply: &Message, is_matching: bool, release: Release) -> bool {
        let is_verdict = matches!(
            reply.metadata.response_code,
            ResponseCode::NoError | ResponseCode::NXDomain
        );
        if !release.has(&STALE_REFRESH_CHECKED) {
            return is_verdict;
        }
        if reply.metadata.truncation || !is_matching {
            return false;
        }
        if self.cache.prefers_positive {
            return answers_question(reply, release);
        }
        is_verdict
            && !matches!(
                ReplyKind::of(reply, release),
                ReplyKind::Other | ReplyKind::Transfer
            )
    }

    fn store(
        &self,
        exchange: &Exchange,
        key: &Key,
        reply: &Message,
        life: u32,
        origin: Origin,
    ) -> Rc<Entry> {
        let cache = self.cache;
        let release = exchange.release;
        exchange.remember(|tables: &mut Tables, moment| {
            let is_denial = ReplyKind::in_cache(reply, release).is_denial();
            let answers_question = answers_question(reply, release);
            let hides_answer = cache.prefers_positive && !is_denial && !answers_question;
            let entry = Rc::new(Entry {
                reply: reply.clone(),
                origin,
                stored: moment.now,
                life,
                answers_question,
                last_answer: if hides_answer {
                    tables.last_answer(key)
                } else {
                    None
                },
                usage: Default::default(),
            });
            if is_denial {
                tables
                    .denial
                    .insert(key, entry.clone(), &cache.denial, moment.dice);
                return entry;
            }
            tables
                .success
                .insert(key, entry.clone(), &cache.success, moment.dice);
            let clears_denial = if cache.prefers_positive {
                answers_question
            } else {
                self.purpose.is_background() && release.has(&REFRESH_CLEARS_DENIAL)
            };
            if clears_denial {
                tables.denial.remove(key);
            }
            entry
        })
    }

    /// Gives every record of a fresh reply the one TTL that the cache allows, whether or not it is kept.
    fn pass_back(
        &self,
        reply: &mut Message,
        exchange: &Exchange,
        hides_dnssec: bool,
        is_kept: bool,
    ) {
        let cache = self.cache;
        let kind = ReplyKind::in_cache(reply, exchange.release);
        let ttl = Ttl::from(cache.ttl(reply, kind, exchange.release));
        if hides_dnssec && hide_dnssec(reply, exchange.release) {
            exchange.step(
                Act::Altered,
                cache.span,
                "DNSSEC records are dropped, since the client did not set DO",
            );
        }
        let mut is_changed = false;
        for record in reply.all_sections_mut() {
            is_changed |= record.ttl != ttl;
            record.ttl = ttl;
        }
        if is_changed {
            let fate = if is_kept {
                "kept that long"
            } else {
                "not kept"
            };
            exchange.step(
                Act::Altered,
                cache.limits(kind).span,
                format_args!("TTL becomes {ttl}; {fate}"),
            );
        }
        if exchange.has(&COPIES_QUERY) {
            reply.edns = None;
        }
    }
}

/// Whether the reply is to this question. CoreDNS compares the name as it came in, but the type as `rewrite` left it.
fn is_to(reply: &Message, name: &Name, record_type: RecordType) -> bool {
    reply
        .queries
        .first()
        .is_some_and(|question| question.name == *name && question.query_type == record_type)
}

/// Whether the cache asks for DNSSEC records that this client is not to see.
pub fn hides_dnssec(request: &Request, release: Release) -> bool {
    release.has(&ASKS_FOR_DNSSEC) && !request.dnssec_ok()
}

/// Takes the DNSSEC records out, and says whether there were any.
pub fn hide_dnssec(reply: &mut Message, release: Release) -> bool {
    use RecordType::{DS, NSEC, NSEC3, RRSIG, SIG};
    let is_plain =
        |record: &Record| !matches!(record.record_type(), NSEC | NSEC3 | DS | RRSIG | SIG);
    let before = reply.all_sections().count();
    if release.has(&CUTS_WRONG_RECORDS) {
        for section in [&mut reply.answers, &mut reply.authorities] {
            section.truncate(section.iter().filter(|record| is_plain(record)).count());
        }
    } else {
        for section in [
            &mut reply.answers,
            &mut reply.authorities,
            &mut reply.additionals,
        ] {
            section.retain(is_plain);
        }
    }
    reply.all_sections().count() < before
}
