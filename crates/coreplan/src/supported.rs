//! The values that the settings `coredns` and `platform` take.

use std::net::IpAddr;

use coreplan_coredns::Release;
use coreplan_coredns::server::Query;
use coreplan_sources::{Error, Platform, platforms};
use serde::Serialize;

/// What this version of coreplan knows.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Supported {
    /// CoreDNS releases, oldest first.
    pub releases: Vec<String>,
    /// The names of the platforms.
    pub platforms: Vec<&'static str>,
    /// The address from which a question comes if it names no client.
    pub default_client: IpAddr,
}

/// The releases and platforms that this version knows.
pub fn supported() -> Supported {
    Supported {
        releases: Release::all().map(|release| release.to_string()).collect(),
        platforms: platforms::all().iter().map(|spec| spec.name).collect(),
        default_client: Query::DEFAULT_CLIENT,
    }
}

/// The stock Corefile of `platform`, which is `NAME` or `NAME@VERSION`, with its imports as they are written.
pub fn stock_corefile(platform: &str) -> Result<String, Error> {
    Ok(Platform::parse(platform)?.corefile().content().into())
}
