//! What a cache holds: a table of answers and a table of denials.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use super::{ANSWER_BEATS_SERVFAIL, CD_IN_KEY, CLASS_IN_KEY, Cache, DO_IN_KEY, Limits, Prefetch};
use crate::Release;
use crate::dns::{Message, Request, ResponseCode};
use crate::server::Origin;
use crate::server::session::Dice;

const SHARDS: i64 = 256;
const SMALLEST_SHARD: i64 = 4;

/// The bytes that CoreDNS hashes to file a reply. Neither the client nor the transport is among them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key(Rc<[u8]>);

impl Key {
    pub fn of(request: &Request, release: Release) -> Self {
        let digit = |is_set| if is_set { b'1' } else { b'0' };
        let mut bytes = Vec::new();
        if release.has(&DO_IN_KEY) {
            bytes.push(digit(request.dnssec_ok()));
        }
        if release.has(&CD_IN_KEY) {
            bytes.push(digit(request.metadata.checking_disabled));
        }
        bytes.extend(u16::from(request.record_type()).to_be_bytes());
        if release.has(&CLASS_IN_KEY) {
            bytes.extend(u16::from(request.class()).to_be_bytes());
        }
        bytes.extend(request.name().bytes());
        Self(bytes.into())
    }

    /// The low byte of its 64-bit FNV-1 hash, which only the low bytes of the offset and the prime affect.
    fn shard(&self) -> u8 {
        self.0
            .iter()
            .fold(0x25, |hash: u8, byte| hash.wrapping_mul(0xb3) ^ byte)
    }
}

/// A kept reply. Its cells belong to the session, so they may be used only inside `Exchange::remember`.
#[derive(Debug)]
pub struct Entry {
    pub reply: Message,
    pub origin: Origin,
    pub stored: Duration,
    /// In seconds.
    pub life: u32,
    pub answers_question: bool,
    /// Under `prefer_positive`, the answer that this entry replaced without being one itself.
    pub last_answer: Option<Rc<Entry>>,
    pub usage: Cell<Usage>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub hits: u64,
    pub last_hit: Option<Duration>,
    pub is_refreshing: bool,
    /// After a failed refresh, the earliest time for the next.
    pub retry_at: Duration,
}

impl Entry {
    /// Its life less the whole seconds since it was stored. It has expired at 0.
    pub fn ttl(&self, now: Duration) -> i64 {
        i64::from(self.life) - (now - self.stored).as_secs() as i64
    }

    fn answer(self: &Rc<Self>) -> Option<Rc<Self>> {
        if self.answers_question {
            Some(self.clone())
        } else {
            self.last_answer.clone()
        }
    }

    /// Counts a hit, and says whether it is time for a prefetch.
    pub fn count_hit(&self, prefetch: Prefetch, now: Duration) -> bool {
        let mut usage = self.usage.get();
        let is_recent = usage
            .last_hit
            .is_some_and(|last| now - last <= prefetch.longest_gap);
        usage.hits = if is_recent { usage.hits + 1 } else { 1 };
        usage.last_hit = Some(now);
        self.usage.set(usage);
        // CoreDNS works this out in floating point, and the rounding can add a second.
        let threshold = (f64::from(prefetch.percentage) / 100.0 * f64::from(self.life)).ceil();
        usage.hits >= prefetch.hits && self.ttl(now) as f64 <= threshold
    }

    /// Marks it as being refreshed, unless it is already, or a failure was too recent.
    pub fn begin_refresh(&self, now: Duration) -> bool {
        let usage = self.usage.get();
        if usage.is_refreshing || now < usage.retry_at {
            return false;
        }
        self.usage.set(Usage {
            is_refreshing: true,
            ..usage
        });
        true
    }

    pub fn end_refresh(&self, retry_at: Duration) {
        self.usage.update(|usage| Usage {
            is_refreshing: false,
            retry_at,
            ..usage
        });
    }
}

/// Nothing sweeps it, so an expired entry stays until another takes its place.
#[derive(Default)]
pub struct Table(BTreeMap<u8, Vec<(Key, Rc<Entry>)>>);

impl Table {
    pub fn get(&self, key: &Key) -> Option<&Rc<Entry>> {
        let shard = self.0.get(&key.shard())?;
        shard
            .iter()
            .find(|(other, _)| other == key)
            .map(|(_, entry)| entry)
    }

    pub fn remove(&mut self, key: &Key) {
        if let Some(shard) = self.0.get_mut(&key.shard()) {
            shard.retain(|(other, _)| other != key);
        }
    }

    /// A shard that is full loses any one entry, even if the table as a whole has room.
    pub fn insert(&mut self, key: &Key, entry: Rc<Entry>, limits: &Limits, dice: &mut Dice) {
        self.remove(key);
        let shard = self.0.entry(key.shard()).or_default();
        if shard.len() as i64 >= (limits.capacity / SHARDS).max(SMALLEST_SHARD) {
            shard.swap_remove(dice.choose(shard.len()));
        }
        shard.push((key.clone(), entry));
    }
}

#[derive(Default)]
pub struct Tables {
    pub success: Table,
    pub denial: Table,
}

impl Tables {
    /// The entry that a query gets, fresh or stale. A denial comes before an answer, with two exceptions.
    pub fn find(
        &self,
        cache: &Cache,
        key: &Key,
        now: Duration,
        release: Release,
    ) -> Option<Rc<Entry>> {
        let window = cache.serve_stale.map_or(0, |stale| stale.window as i64);
        let is_usable = |entry: &Rc<Entry>| -entry.ttl(now) < window;
        if cache.prefers_positive
            && window > 0
            && let Some(answer) = self.last_answer(key).filter(is_usable)
        {
            return Some(answer);
        }
        let success = self.success.get(key).cloned().filter(is_usable);
        let denial = self.denial.get(key).cloned().filter(is_usable);
        let is_failure = denial
            .as_ref()
            .is_some_and(|entry| entry.reply.metadata.response_code == ResponseCode::ServFail);
        if is_failure && release.has(&ANSWER_BEATS_SERVFAIL) {
            success.or(denial)
        } else {
            denial.or(success)
        }
    }

    /// Any entry for the key, however old.
    pub fn any(&self, key: &Key) -> Option<Rc<Entry>> {
        self.denial.get(key).or(self.success.get(key)).cloned()
    }

    pub fn last_answer(&self, key: &Key) -> Option<Rc<Entry>> {
        self.success.get(key)?.answer()
    }
}
