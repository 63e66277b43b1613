//! Zones whose records are kept elsewhere, as with `etcd` and the cloud plugins.

use std::collections::HashSet;

use coreplan_syntax::{Need, Span, Token};

use crate::dns::name;
use crate::plugin::{Claim, Coverage, Matcher, Plugin, Role};
use crate::server::{Act, Exchange, Halt, Next, Request, Served, Servers};
use crate::setup::{Opt, Result, Setup};
use crate::zones::{Zone, Zones};

#[derive(Debug)]
pub struct RemoteZones {
    /// In the order in which they are tried.
    pub stores: Vec<Store>,
}

#[derive(Debug)]
pub struct Store {
    /// Where the records are, such as "Route 53".
    pub service: &'static str,
    pub span: Span,
    pub zones: Zones,
    pub fallthrough: Zones,
}

impl Store {
    pub(super) fn new(service: &'static str, span: Span, zones: Zones) -> Self {
        Self {
            service,
            span,
            zones,
            fallthrough: Zones::default(),
        }
    }

    /// Reads the sub-block. Only `fallthrough` is kept; `check` sees every other option.
    pub(super) fn read_options(
        &mut self,
        setup: &mut Setup,
        mut check: impl FnMut(&mut Setup, &Opt) -> Result<()>,
    ) {
        setup.options(|setup, option| {
            for word in option.args.iter() {
                setup.handles_unknown(word);
            }
            if option.name != "fallthrough" {
                return check(setup, &option);
            }
            self.fallthrough = setup.fallthrough(&option);
            Ok(())
        });
    }

    /// For plugins that download their zones before CoreDNS serves anything.
    pub(super) fn needed_at_start(&self, setup: &mut Setup) {
        setup.unchecked(
            self.span,
            &Need::remote(format!(
                "whether {} gives CoreDNS these zones",
                self.service
            )),
        );
    }

    pub(super) fn unknown(&self, exchange: &mut Exchange, request: &Request) -> Halt {
        let name = request.name();
        let miss = if self.fallthrough.covers(name) {
            " (if nothing, the query falls through)"
        } else {
            ""
        };
        exchange.unknown(
            self.span,
            &Need::remote(format!("what {} has for {name}{miss}", self.service)),
        )
    }

    pub(super) fn claim(&self) -> Claim<'_> {
        Claim::new(
            self,
            self.span,
            Coverage::Store,
            &self.zones,
            &self.fallthrough,
        )
    }

    pub(super) fn matchers(&self, found: &mut dyn FnMut(Matcher, Span)) {
        self.zones.matchers(found);
        self.fallthrough.matchers(found);
    }
}

/// Reads a line of words of the `form` `ZONE:ID`, or another with a `ZONE`. Each zone is as written, in lower case.
///
/// `identity` turns a word's parts into what may not be `seen` twice.
pub(super) fn read_words(
    setup: &mut Setup,
    form: &str,
    seen: &mut HashSet<String>,
    identity: impl Fn(&[&str]) -> String,
) -> Result<Zones> {
    let count = form.split(':').count();
    let position = form
        .split(':')
        .position(|part| part == "ZONE")
        .unwrap_or_default();
    let words = setup.cursor.args();
    let read = |word: &Token| {
        let parts: Vec<&str> = word.text.splitn(count, ':').collect();
        if parts.len() < count || parts.contains(&"") {
            return Err(setup.error(word, format!("expected `{form}`, not `{word}`")));
        }
        if !seen.insert(identity(&parts)) {
            return Err(setup.error(word, format!("`{word}` is listed twice")));
        }
        // A placeholder in another part leaves the zone known.
        if parts[position]
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'))
        {
            setup.handles_unknown(word);
        }
        Ok(Zone {
            name: parts[position].to_lowercase(),
            span: word.span,
        })
    };
    words
        .into_iter()
        .map(read)
        .collect::<Result<_>>()
        .map(Zones)
}

pub(super) fn with_final_dots(mut zones: Zones) -> Zones {
    for zone in zones.0.iter_mut() {
        zone.name = name::fqdn(&zone.name);
    }
    zones
}

/// An overlay's directive matches the one that starts its words with the same zones.
pub(super) fn leading_zones(args: &[&str], _: &[&str]) -> String {
    let mut zones: Vec<String> = args
        .iter()
        .filter_map(|word| word.split(':').next())
        .map(name::normalize)
        .collect();
    zones.sort();
    zones.join(" ")
}

impl Plugin for RemoteZones {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn claims(&self) -> Vec<Claim<'_>> {
        self.stores.iter().map(Store::claim).collect()
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        for store in &self.stores {
            if store.zones.covers(request.name()) {
                return Err(store.unknown(exchange, request));
            }
            exchange.step(Act::Skipped, store.span, "not in its zones");
        }
        next.serve(exchange, request)
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        for store in self.stores.iter() {
            store.matchers(found);
        }
    }
}
