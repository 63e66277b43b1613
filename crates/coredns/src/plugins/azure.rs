//! `azure`: zones kept in Azure DNS.
//!
//! Models CoreDNS's `plugin/azure/setup.go` and `azure.go`.

use std::collections::HashSet;

use super::remote_zones::{self, RemoteZones, Store};
use crate::plugin::Plugin;
use crate::release::{since, until};
use crate::setup::{Kind, Setup};
use crate::spec::{FALLTHROUGH, MANY, NOTHING, OptionSpec, PluginSpec, Repeat, option};
use crate::zones::Zones;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Serves zones from Azure DNS.",
    usage: "RESOURCE_GROUP:ZONE…",
    repeat: Repeat::Merged,
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("azure", NOTHING, setup)
};

/// The last two came later than the rest.
#[rustfmt::skip]
const CLOUDS: &[&str] = &[
    "AzurePublicCloud", "AzureUSGovernmentCloud", "AzureChinaCloud", "AzureGermanCloud", "AzureStackCloud",
    "AzureCloud", "AzureUSGovernment",
];
const ENVIRONMENT: OptionSpec = option(
    "environment",
    "NAME",
    "Which of Azure's clouds; AzurePublicCloud by default.",
    NOTHING,
);

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("tenant", "ID", "The tenant to sign in to.", NOTHING).take(&[Kind::Word]),
    option("client", "ID", "The client to sign in as.", NOTHING).take(&[Kind::Word]),
    option("secret", "SECRET", "The client's secret.", NOTHING).take(&[Kind::Word]).secret_from(0),
    option("subscription", "ID", "The subscription that holds the zones.", NOTHING).take(&[Kind::Word]),
    ENVIRONMENT.take(&[Kind::AnyCase(CLOUDS.split_at(5).0)]).life(until("1.9.1")),
    ENVIRONMENT.take(&[Kind::AnyCase(CLOUDS)]).life(since("1.9.2")),
    option("access", "public|private", "Whether the zones are public, the default, or private.", NOTHING)
        .take(&[Kind::OneOf(&["public", "private"])]).life(PRIVATE_ZONES.releases),
    FALLTHROUGH,
    option("refresh", "DURATION", "How often to fetch the zones again.", NOTHING).line(0..=MANY, &[Kind::Word]).life(since("1.15.0")),
];

changes! {
    PRIVATE_ZONES: since("1.6.8"), with ["access"] => "`azure` can serve private zones.";
    ENVIRONMENT_CLOBBERS_SECRET: until("1.6.9"), with ["environment"]
        => "`environment` overwrites a `secret` that stands above it.";
    ACCESS_FOR_ALL: since("1.14.4"), with ["access"]
        => "`access` applies to each zone of its directive, not only the last.";
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut store = None;
    let mut seen = HashSet::new();
    let joint = if setup.has(&PRIVATE_ZONES) { "" } else { ":" };
    setup.stanzas(|setup| {
        let zones = remote_zones::read_words(setup, "RESOURCE_GROUP:ZONE", &mut seen, |parts| {
            parts.join(joint)
        })?;
        let store =
            store.get_or_insert_with(|| Store::new("Azure DNS", setup.span(), Zones::default()));
        store.zones.0.extend(remote_zones::with_final_dots(zones).0);
        store.read_options(setup, |_, _| Ok(()));
        Ok(())
    });
    for store in store.iter() {
        store.needed_at_start(setup);
    }
    Box::new(RemoteZones {
        stores: store.into_iter().collect(),
    })
}
