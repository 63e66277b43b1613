//! The values that the settings `coredns` and `platform` take.

use coreplan_coredns::Release;
use coreplan_sources::platforms;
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
}

/// The releases and platforms that this version knows.
pub fn supported() -> Supported {
    Supported {
        releases: Release::all().map(|release| release.to_string()).collect(),
        platforms: platforms::all().iter().map(|spec| spec.name).collect(),
    }
}
