//! How long a cache lets a reply outlive a change.

use super::outcome::ReplyKind;
use super::{Cache, Limits, StaleMode};
use crate::Release;
use crate::dns::Message;
use crate::server::{Life, Lives};

/// What this cache does with one kind of reply.
struct Keeping<'a> {
    limits: &'a Limits,
    /// The TTL that it gives a fresh one.
    ttl: u32,
    is_kept: bool,
}

impl Cache {
    /// The lives of replies for `name`, given those in any caches behind this one.
    ///
    /// `reply` is what came back this time, with whether it is kept. It tells the TTL of its own kind. For the other
    /// kind, the TTL is taken to be the longest that the limits allow.
    pub(super) fn lives(
        &self,
        name: &str,
        reply: Option<(&Message, bool)>,
        behind: Option<Lives>,
        release: Release,
    ) -> Lives {
        let worst_case = |limits| Keeping {
            limits,
            ttl: Limits::clamp(limits, u32::MAX, release),
            is_kept: !limits.disabled.covers(name),
        };
        let mut answer = worst_case(&self.success);
        let mut denial = worst_case(&self.denial);
        if let Some((reply, is_kept)) = reply {
            let kind = ReplyKind::in_cache(reply, release);
            let actual = Keeping {
                limits: self.limits(kind),
                ttl: self.ttl(reply, kind, release),
                is_kept,
            };
            match kind {
                ReplyKind::Answer | ReplyKind::Referral => answer = actual,
                ReplyKind::NoName | ReplyKind::NoData => denial = actual,
                ReplyKind::ServerError | ReplyKind::Transfer | ReplyKind::Other => {}
            }
        }
        Lives {
            answer: self.life(&answer, behind.map(|lives| lives.answer), release),
            denial: self.life(&denial, behind.map(|lives| lives.denial), release),
        }
    }

    /// The longest life comes from fetching the reply at the last moment at which a cache behind still gives it.
    fn life(&self, keeping: &Keeping, behind: Option<Life>, release: Release) -> Life {
        let last_ttl = behind.map_or(keeping.ttl, |life| {
            keeping.limits.clamp(life.last_ttl, release)
        });
        let mut life = Life {
            last_ttl,
            ..behind.unwrap_or_default()
        };
        if !keeping.is_kept || keeping.ttl == 0 {
            return life;
        }
        life.served += u64::from(last_ttl);
        life.served_in_outage += u64::from(last_ttl);
        life.last_ttl = if self.keepttl { keeping.ttl } else { 0 };
        if let Some(stale) = self.serve_stale {
            life.served_in_outage += stale.window;
            if stale.mode == StaleMode::Immediate {
                life.served += stale.window;
            }
            life.last_ttl = life.last_ttl.max(stale.ttl);
        }
        life
    }
}
