//! `route53`: zones kept in Amazon Route 53.
//!
//! Models CoreDNS's `plugin/route53/setup.go` and `route53.go`.

use std::collections::HashSet;

use super::remote_zones::{self, RemoteZones, Store};
use crate::dns::name;
use crate::plugin::Plugin;
use crate::release::{between, since, until};
use crate::setup::{Kind, Result, Setup};
use crate::spec::{FALLTHROUGH, MANY, NOTHING, OptionSpec, PluginSpec, Repeat, Status, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Serves zones from Amazon Route 53. A zone that is written without its final dot matches no query.",
    usage: "ZONE:HOSTED_ZONE_ID…",
    repeat: Repeat::Each(remote_zones::leading_zones),
    repeat_before: Some((&SEVERAL, Repeat::Merged)),
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("route53", NOTHING, setup)
};

const ACCESS_KEY: OptionSpec = option(
    "aws_access_key",
    "ID SECRET",
    "The key to sign in with.",
    NOTHING,
)
.line(2..=MANY, &[Kind::Word])
.secret_from(0);
const UPSTREAM: OptionSpec = option(
    "upstream",
    "[ADDRESS…]",
    "The resolvers for CNAME targets outside the zones.",
    NOTHING,
)
.line(0..=MANY, &[Kind::Word]);

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    ACCESS_KEY.life(until("1.9.1")),
    ACCESS_KEY.life(since("1.9.2")).status(Status::Deprecated("a role, the environment or `credentials`")),
    option("aws_endpoint", "URL", "Where the API is, if not at Amazon.", NOTHING).take(&[Kind::Word]).life(since("1.8.7")),
    option("credentials", "PROFILE [FILE]", "Sign in with this profile of a shared credentials file.", NOTHING)
        .take(&[Kind::Word]).life(since("1.2.3")),
    option("refresh", "DURATION", "How often to download the zones; 1m by default.", NOTHING)
        .take(&[Kind::Seconds(1, i64::MAX)]).life(since("1.6.2")),
    FALLTHROUGH.life(since("1.2.3")),
    UPSTREAM.life(between("1.2.3", "1.3.1")),
    UPSTREAM.life(since("1.4.0")).status(Status::Ignored),
];

changes! {
    SEVERAL: since("1.6.0") => "Each `route53` in a block has its own credentials and `fallthrough`.";
    NEEDS_A_REGION: since("1.12.3")
        => "`route53` needs a region at start-up, from AWS_REGION, a profile or the instance's metadata.";
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(RemoteZones {
        stores: setup.stanzas(read),
    })
}

fn read(setup: &mut Setup) -> Result<Store> {
    let mut zones =
        remote_zones::read_words(setup, "ZONE:HOSTED_ZONE_ID", &mut HashSet::new(), |parts| {
            parts.join(":")
        })?;
    for zone in zones.0.iter_mut().filter(|zone| !name::is_fqdn(&zone.name)) {
        zone.name.clear();
    }
    let mut store = Store::new("Route 53", setup.span(), zones);
    store.read_options(setup, |setup, option| {
        if option.name == "credentials"
            && let Some(file) = setup.cursor.arg()
        {
            setup.handles_unknown(file);
        }
        Ok(())
    });
    store.needed_at_start(setup);
    Ok(store)
}
