//! Answers a query from the cache, and decides when an entry is refreshed.

use std::rc::Rc;
use std::time::Duration;

use super::fetch::{Fetch, Fetched, Purpose, hide_dnssec, hides_dnssec};
use super::tables::{Entry, Key, Tables, Usage};
use super::{
    Cache, HITS_ARE_AUTHORITATIVE, HITS_KEEP_AA, ONE_REFRESH_AT_A_TIME, SPEC,
    STALE_REFRESH_CHECKED, STALE_REFRESH_OVER_TCP, ServeStale, StaleMode,
};
use crate::dns::{Message, ResponseCode};
use crate::go::time_text;
use crate::server::{Act, CacheUse, Exchange, Halt, Protocol, Request, Response, Served};
use crate::spec::Input;

pub fn serve(cache: &Cache, exchange: &Exchange, request: &mut Request) -> Served {
    let key = Key::of(request, exchange.release);
    let found = exchange.remember(|tables: &mut Tables, moment| {
        tables.find(cache, &key, moment.now, exchange.release)
    });
    let is_first = exchange.journal.borrow().cache.is_none();
    let report = |usage| {
        if is_first {
            exchange.journal.borrow_mut().cache = Some(usage);
        }
    };
    report(CacheUse::Miss);
    let Some(entry) = found else {
        exchange.step(Act::Passed, cache.span, "miss");
        return Ok(fetch(exchange, &key, Purpose::Miss, request)?.response);
    };
    for need in &cache.unknown_settings {
        exchange.assume(format_args!(
            "an option of `cache` has its default value, since {need}"
        ));
    }
    let hit = Hit {
        key,
        entry,
        request: request.clone(),
        found_at: exchange.now(),
    };
    let left = hit.entry.ttl(hit.found_at);
    // Older releases send a reply for one second after its expiry as if it were fresh.
    let is_stale = left < 0 || left == 0 && exchange.has(&STALE_REFRESH_CHECKED);
    let mut ttl = hit.entry.shown_ttl(cache, hit.found_at);
    match cache.serve_stale {
        Some(stale) if is_stale => {
            if let Some(response) = hit.renew_stale(stale, exchange)? {
                return Ok(response);
            }
            if stale.ttl > 0 {
                ttl = stale.ttl;
            }
        }
        _ => hit.count(cache, exchange),
    }
    report(if left > 0 {
        CacheUse::Hit
    } else {
        CacheUse::Stale
    });
    exchange.journal.borrow_mut().add_origin(&hit.entry.origin);
    Ok(Response::write(hit.entry.reply_to(request, ttl, exchange)))
}

/// Asks the plugins behind the cache of the block in which the exchange stands.
fn fetch(
    exchange: &Exchange,
    key: &Key,
    purpose: Purpose,
    request: &mut Request,
) -> Result<Fetched, Halt> {
    let block = exchange.block.expect("a plugin runs in a block");
    Fetch {
        cache: cache_of(exchange),
        block,
        key,
        purpose,
    }
    .run(exchange, request)
}

fn cache_of<'a>(exchange: &Exchange<'a>) -> &'a Cache {
    exchange
        .block
        .and_then(|block| block.plugin())
        .expect("the exchange stands in a cache")
}

/// A query that found an entry. It owns its parts, so that a refresh can outlive the query.
#[derive(Clone)]
struct Hit {
    key: Key,
    entry: Rc<Entry>,
    request: Request,
    found_at: Duration,
}

impl Hit {
    /// Deals with an entry that is not stale.
    fn count(&self, cache: &Cache, exchange: &Exchange) {
        let is_due = cache.prefetch.is_some_and(|prefetch| {
            exchange.remember(|_: &mut Tables, moment| self.entry.count_hit(prefetch, moment.now))
        });
        let refresh = if is_due && self.refresh_behind(Purpose::Prefetch, exchange) {
            "; a prefetch starts"
        } else {
            ""
        };
        let age = time_text(self.found_at - self.entry.stored);
        exchange.step(
            Act::Answered,
            cache.span,
            format_args!("hit, stored {age} ago{refresh}"),
        );
    }

    /// Deals with a stale entry. A response comes back if the client gets a fresh reply in its place.
    fn renew_stale(
        &self,
        stale: ServeStale,
        exchange: &Exchange,
    ) -> Result<Option<Response>, Halt> {
        let age = time_text(
            self.found_at - self.entry.stored - Duration::from_secs(self.entry.life.into()),
        );
        let mut refresh = "";
        match stale.mode {
            StaleMode::Immediate => {
                if self.refresh_behind(Purpose::RefreshStale, exchange) {
                    refresh = "; a refresh starts";
                }
            }
            StaleMode::Verify { timeout }
                if stale.recheck.is_zero() || self.begin_refresh(exchange) =>
            {
                exchange.step(
                    Act::Passed,
                    stale.span,
                    format_args!("expired {age} ago, so it asks again"),
                );
                let response = match timeout {
                    None => self.verify(Purpose::Verify, exchange)?,
                    Some(timeout) => {
                        let hit = self.clone();
                        let work = move |exchange: &mut Exchange| {
                            hit.verify(Purpose::VerifyBehind, exchange)
                        };
                        exchange.race(timeout, work).unwrap_or(Ok(nothing()))?
                    }
                };
                if response.written.is_some() {
                    return Ok(Some(response));
                }
            }
            StaleMode::Verify { .. } => {}
        }
        exchange.step(
            Act::Answered,
            stale.span,
            format_args!("stale, expired {age} ago{refresh}"),
        );
        Ok(None)
    }

    /// Writes the fresh reply, or nothing if the stale one is to be used.
    fn verify(&self, purpose: Purpose, exchange: &Exchange) -> Served {
        let fetched = fetch(exchange, &self.key, purpose, &mut self.request.clone())?;
        self.end_refresh(exchange, &fetched);
        if !fetched.is_refreshed {
            return Ok(nothing());
        }
        let entry = match purpose {
            Purpose::Verify => None,
            _ if exchange.has(&STALE_REFRESH_CHECKED) => fetched.entry,
            _ => exchange.remember(|tables: &mut Tables, _| tables.any(&self.key)),
        };
        Ok(entry.map_or(fetched.response, |entry| {
            let ttl = entry.shown_ttl(cache_of(exchange), exchange.now());
            Response::write(entry.reply_to(&self.request, ttl, exchange))
        }))
    }

    fn begin_refresh(&self, exchange: &Exchange) -> bool {
        exchange.remember(|_: &mut Tables, moment| self.entry.begin_refresh(moment.now))
    }

    fn end_refresh(&self, exchange: &Exchange, fetched: &Fetched) {
        let recheck = cache_of(exchange)
            .serve_stale
            .map_or(Duration::ZERO, |stale| stale.recheck);
        let pause = if fetched.is_refreshed {
            Duration::ZERO
        } else {
            recheck
        };
        exchange.remember(|_: &mut Tables, moment| self.entry.end_refresh(moment.now + pause));
    }

    /// Starts a refresh in the background, and says whether it could.
    fn refresh_behind(&self, purpose: Purpose, exchange: &Exchange) -> bool {
        if exchange.has(&ONE_REFRESH_AT_A_TIME) && !self.begin_refresh(exchange) {
            return false;
        }
        if exchange.has(&ONE_REFRESH_AT_A_TIME) {
            assume_no_client(exchange);
        }
        let mut behind = *exchange;
        if purpose == Purpose::Prefetch || exchange.has(&STALE_REFRESH_OVER_TCP) {
            behind.protocol = Protocol::Tcp;
        }
        let hit = self.clone();
        behind.spawn(move |exchange| {
            let fetched = fetch(exchange, &hit.key, purpose, &mut hit.request.clone())?;
            hit.end_refresh(exchange, &fetched);
            if fetched.is_refreshed {
                exchange.remember(|tables: &mut Tables, _| hit.hand_on_count(tables));
            }
            Ok(fetched.response)
        });
        true
    }

    /// The entry that a refresh leaves goes on with the old one's count of hits.
    fn hand_on_count(&self, tables: &Tables) {
        let overdue = Duration::from_secs(self.entry.ttl(self.found_at).min(0).unsigned_abs());
        if let Some(entry) = tables.any(&self.key) {
            let hits = self.entry.usage.get().hits;
            entry.usage.update(|usage| Usage {
                hits,
                last_hit: Some(self.found_at - overdue),
                ..usage
            });
        }
    }
}

/// A refresh that has no client address is simulated with that of the client whose query started it.
fn assume_no_client(exchange: &Exchange) {
    let chain = exchange.block.into_iter().flat_map(|block| block.chain());
    for instance in chain.skip_while(|instance| instance.spec.name != SPEC.name) {
        if instance.spec.depends_on.contains(&Input::Client) {
            let name = instance.spec.name;
            exchange.assume(format_args!(
                "`{name}` treats a refresh, which has no client address, as it treats this client"
            ));
        }
    }
}

fn nothing() -> Response {
    Response::code(ResponseCode::NoError)
}

impl Entry {
    fn shown_ttl(&self, cache: &Cache, now: Duration) -> u32 {
        if cache.keepttl {
            self.life
        } else {
            self.ttl(now).try_into().unwrap_or(0)
        }
    }

    fn reply_to(&self, request: &Request, ttl: u32, exchange: &Exchange) -> Message {
        let kept = &self.reply;
        let mut reply = Message {
            answers: kept.answers.clone(),
            authorities: kept.authorities.clone(),
            additionals: kept.additionals.clone(),
            ..request.reply_with(kept.metadata.response_code)
        };
        reply.metadata.recursion_available = kept.metadata.recursion_available;
        reply.metadata.authoritative = exchange.has(&HITS_ARE_AUTHORITATIVE)
            || exchange.has(&HITS_KEEP_AA) && kept.metadata.authoritative;
        if hides_dnssec(request, exchange.release) {
            hide_dnssec(&mut reply, exchange.release);
        }
        for record in reply.all_sections_mut() {
            record.ttl = ttl.into();
        }
        reply
    }
}
