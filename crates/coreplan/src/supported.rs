//! The releases and the platforms that coreplan knows, and each platform's stock Corefile.

use std::net::IpAddr;

use coreplan_coredns::Release;
use coreplan_coredns::server::Query;
use coreplan_sources::{Error, Located, Platform, lower, platforms};
use coreplan_syntax::{Edit, SourceId};
use serde::Serialize;

use crate::change::FileChange;
use crate::project::Project;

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

impl Project {
    /// The changes that would put the stock Corefile of `platform` back, and empty a `coredns-custom` ConfigMap.
    ///
    /// All else in the files stays, so a diff with the result shows only what the Corefile does differently.
    pub fn stock_changes(&self, platform: &str) -> Result<Vec<FileChange>, Error> {
        let stock = stock_corefile(platform)?;
        let mut edits = Vec::new();
        let mut replace = |text: Located, new: &str| {
            let whole = 0..text.content().len();
            edits.push((text, Edit::new(whole, new)));
        };
        for loaded in self.map(|_, loaded| loaded)? {
            let corefile = loaded.located(SourceId::ROOT);
            if !corefile.is_preset() {
                replace(corefile.clone(), &stock);
            }
            let custom = loaded.configuration.custom.as_ref();
            let keys = custom.and_then(|custom| custom.get("data"));
            for (_, value) in keys.iter().flat_map(|keys| keys.entries()) {
                if let Some(text) = value.located() {
                    replace(text, "# The stock has nothing here.\n");
                }
            }
        }
        let files = lower(edits)?;
        let changes = files
            .iter()
            .map(|(before, after)| FileChange::new(before.name(), before.content(), after));
        Ok(changes.collect())
    }
}
