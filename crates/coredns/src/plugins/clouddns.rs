//! `clouddns`: zones kept in Google Cloud DNS.
//!
//! Models CoreDNS's `plugin/clouddns/setup.go` and `clouddns.go`.

use std::collections::HashSet;

use coreplan_syntax::Token;
use serde_json::{Map, Value};

use super::remote_zones::{self, RemoteZones, Store};
use crate::plugin::Plugin;
use crate::release::since;
use crate::setup::{Kind, Result, Setup};
use crate::spec::{FALLTHROUGH, MANY, NOTHING, OptionSpec, PluginSpec, Repeat, Status, option};
use crate::suggest::one_of;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Serves zones from Google Cloud DNS.",
    usage: "ZONE:PROJECT:HOSTED_ZONE…",
    repeat: Repeat::Each(remote_zones::leading_zones),
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("clouddns", NOTHING, setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("credentials", "FILE", "Sign in with this JSON file.", NOTHING).take(&[Kind::Path]),
    FALLTHROUGH,
    option("upstream", "[ADDRESS…]", "The resolvers for CNAME targets outside the zones.", NOTHING)
        .line(0..=MANY, &[Kind::Word]).status(Status::Ignored),
    option("refresh", "DURATION", "How often to fetch the zones again.", NOTHING).line(0..=MANY, &[Kind::Word]).life(since("1.15.0")),
    option("endpoint", "URL", "The address of the Cloud DNS API.", NOTHING).line(0..=MANY, &[Kind::Word]).life(since("1.15.0")),
];

const ACCOUNTS: [&str; 4] = [
    "service_account",
    "authorized_user",
    "impersonated_service_account",
    "external_account",
];

changes! {
    TYPE_CHECKED: since("1.14.0"), with ["credentials"]
        => "The `credentials` file must be that of a user, or of a service, impersonated or external account.";
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(RemoteZones {
        stores: setup.stanzas(read),
    })
}

fn read(setup: &mut Setup) -> Result<Store> {
    let zones = remote_zones::read_words(
        setup,
        "ZONE:PROJECT:HOSTED_ZONE",
        &mut HashSet::new(),
        |parts| parts.join(":"),
    )?;
    let mut store = Store::new(
        "Cloud DNS",
        setup.span(),
        remote_zones::with_final_dots(zones),
    );
    store.read_options(setup, |setup, option| match option.name {
        "credentials" => check_credentials(setup, option.args[0]),
        _ => Ok(()),
    });
    store.needed_at_start(setup);
    Ok(store)
}

fn check_credentials(setup: &mut Setup, word: &Token) -> Result<()> {
    if word.is("") && !setup.has(&TYPE_CHECKED) {
        return Ok(());
    }
    let path = setup.absolute(&word.text);
    let Some(text) = setup.required_text(&path, word)? else {
        return Ok(());
    };
    let Ok(fields) = serde_json::from_str::<Map<String, Value>>(&text) else {
        return Err(setup.error(word, format!("{path} is not a JSON object")));
    };
    let account = fields
        .iter()
        .rfind(|(key, _)| key.eq_ignore_ascii_case("type"))
        .and_then(|(_, value)| value.as_str());
    if setup.has(&TYPE_CHECKED) && !account.is_some_and(|account| ACCOUNTS.contains(&account)) {
        return Err(setup.error(
            word,
            format!("the `type` in {path} must be {}", one_of(ACCOUNTS)),
        ));
    }
    Ok(())
}
