//! Reads `cache` and its options.

use std::time::Duration;

use coreplan_syntax::Token;

use super::{
    Cache, HOUR, KEEPTTL_REFUSES_ZONES, Limits, MINIMUM_TTL, Prefetch, SHORT_TTL, STALE_TTLS,
    ServeStale, StaleMode, ZONES_OVERWRITE_KEYS,
};
use crate::dns::name;
use crate::go::{self, MINUTE, SECOND};
use crate::plugin::Plugin;
use crate::setup::{Kind, Opt, Result, Setup, Value};
use crate::zones::{Zone, Zones};

pub fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(setup.stanzas(read).pop().unwrap_or_default())
}

fn seconds(word: Option<&&Token>) -> Option<u32> {
    word?
        .int()
        .map(|seconds| seconds.try_into().unwrap_or(u32::MAX))
}

fn read(setup: &mut Setup) -> Result<Cache> {
    let args = setup.cursor.args();
    let (ttl, zones) = args.split_at(usize::from(
        args.first().is_some_and(|word| word.int().is_some()),
    ));
    if let Some(word) = ttl.first() {
        setup.check("cache", word, Kind::Int(1, i64::MAX))?;
    }
    let span = setup.span();
    let minimum = if setup.has(&MINIMUM_TTL) {
        SHORT_TTL
    } else {
        0
    };
    let limits = |default| {
        let maximum = seconds(ttl.first()).unwrap_or(default);
        Limits {
            capacity: 10_000,
            minimum,
            maximum,
            span,
            disabled: Zones::default(),
        }
    };
    let success = limits(HOUR);
    let denial = limits(HOUR / 2);
    let mut cache = Cache {
        span,
        zones: read_zones(setup, zones),
        success,
        denial,
        servfail: SHORT_TTL,
        ..Cache::default()
    };
    let mut policy = None;
    setup.options(|setup, option| {
        match option.name {
            "success" => cache.success.set(setup, &option),
            "denial" => cache.denial.set(setup, &option),
            "prefetch" => cache.prefetch = read_prefetch(setup, &option)?,
            "serve_stale" => cache.serve_stale = read_stale(setup, &option)?,
            "serve_stale_policy" if policy.replace(option.token).is_some() => {
                return Err(
                    setup.error(option.token, "`serve_stale_policy` may be given only once")
                );
            }
            "serve_stale_policy" => cache.prefers_positive = true,
            "servfail" => {
                cache.servfail = option.args[0]
                    .duration()
                    .map_or(SHORT_TTL, |duration| (duration / SECOND) as u32)
            }
            "disable" if option.args[0].is("denial") => cache.denial.disabled = disabled(&option),
            "disable" => cache.success.disabled = disabled(&option),
            "keepttl" if !zones.is_empty() && setup.has(&KEEPTTL_REFUSES_ZONES) => {
                let message = format!(
                    "CoreDNS {} refuses `keepttl` when the `cache` line lists zones",
                    setup.release
                );
                return Err(setup
                    .error(option.token, message)
                    .label(zones[0].span, "this is a zone"));
            }
            "keepttl" => cache.keepttl = true,
            _ => {}
        }
        // These show only in a warm cache.
        if !matches!(option.name, "success" | "denial") {
            for word in option.args.iter() {
                setup.handles_unknown(word);
                cache.unknown_settings.extend(word.unknown.clone());
            }
        }
        Ok(())
    });
    let stanza = setup.stanza();
    if let Some(word) = policy.filter(|_| stanza.option("serve_stale").is_none()) {
        setup.report(setup.error(word, "`serve_stale_policy` needs `serve_stale` too"));
    }
    Ok(cache)
}

fn read_zones(setup: &mut Setup, words: &[&Token]) -> Zones {
    let mut zones = setup.zones_or_block(words);
    if setup.has(&ZONES_OVERWRITE_KEYS) {
        let keys = setup.zones_or_block(&[]).0;
        zones.0.truncate(keys.len());
        zones.0.extend(keys.into_iter().skip(zones.0.len()));
    }
    zones
}

impl Limits {
    fn set(&mut self, setup: &mut Setup, option: &Opt) {
        setup.handles_unknown(option.args[0]);
        self.capacity = option.args[0].int().unwrap_or(self.capacity);
        if setup.has(&MINIMUM_TTL) {
            self.minimum = seconds(option.args.get(2)).unwrap_or(self.minimum);
        }
        if let Some(maximum) = seconds(option.args.get(1)) {
            self.maximum = maximum;
            self.span = option.span();
        }
    }
}

/// These are plain names: a port or a network means nothing here.
fn disabled(option: &Opt) -> Zones {
    let zone = |word: &&Token| Zone {
        name: name::normalize(&word.text),
        span: word.span,
    };
    match &option.args[1..] {
        [] => Zones(vec![Zone {
            name: ".".into(),
            span: option.span(),
        }]),
        words => Zones(words.iter().map(zone).collect()),
    }
}

fn read_prefetch(setup: &Setup, option: &Opt) -> Result<Option<Prefetch>> {
    let mut percentage = 10;
    if let Some(word) = option.args.get(2).filter(|word| word.unknown.is_none()) {
        match word.text.strip_suffix('%').and_then(go::int) {
            Some(share @ 10..=90) => percentage = share as u32,
            _ => {
                let message =
                    format!("`prefetch` expects a percentage from `10%` to `90%`, not `{word}`");
                return Err(setup.error(word, message));
            }
        }
    }
    let gap = option.args.get(1).filter(|word| word.unknown.is_none());
    let longest_gap = gap.map_or(Duration::from_secs(60), |word| {
        go::time(&word.text).unwrap_or_default()
    });
    let hits = option.args[0].int().filter(|hits| *hits > 0);
    Ok(hits.map(|hits| Prefetch {
        hits: hits as u64,
        longest_gap,
        percentage,
    }))
}

fn read_stale(setup: &Setup, option: &Opt) -> Result<Option<ServeStale>> {
    // Only `verify` takes a timeout.
    let verifies = option
        .args
        .get(1)
        .is_some_and(|mode| mode.text.eq_ignore_ascii_case("verify"));
    let rest = option
        .args
        .get(2 + usize::from(verifies)..)
        .unwrap_or_default();
    if let Some(ttl) = rest.first() {
        setup.require(&STALE_TTLS, ttl, "a TTL for stale replies")?;
        if ttl
            .duration()
            .is_some_and(|duration| duration % SECOND != 0 || duration / SECOND > u32::MAX.into())
        {
            return Err(setup.error(
                ttl,
                format!("a TTL is a whole number of seconds that fits in 32 bits, not `{ttl}`"),
            ));
        }
    }
    if let Some(recheck) = rest.get(1) {
        setup.check(option.name, recheck, Kind::Duration(0, 5 * MINUTE))?;
    }
    if let Some(extra) = rest.get(2) {
        return Err(setup.error(
            extra,
            format!("`immediate` takes no timeout, so `{extra}` is one too many"),
        ));
    }
    let time = |word: Option<&&Token>| go::time(&word?.text);
    let window = time(option.args.first()).map_or(HOUR.into(), |window| window.as_secs());
    if window == 0 {
        return Ok(None);
    }
    let timeout = time(option.args.get(2)).filter(|timeout| !timeout.is_zero());
    Ok(Some(ServeStale {
        span: option.span(),
        window,
        mode: if verifies {
            StaleMode::Verify { timeout }
        } else {
            StaleMode::Immediate
        },
        ttl: time(rest.first()).map_or(0, |ttl| ttl.as_secs() as u32),
        recheck: time(rest.get(1)).unwrap_or_default(),
    }))
}
