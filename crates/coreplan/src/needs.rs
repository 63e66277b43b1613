//! What each file is, and what the configurations still lack.
//!
//! A program that is handed files without being told what each is for can work that out from these.

use std::collections::BTreeSet;

use coreplan_sources::Error;
use serde::Serialize;

use crate::project::Project;

pub use coreplan_sources::{FileKind, file_kind};
pub use coreplan_syntax::Supply;

/// What a project's configurations ask for as they start.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Needs {
    /// The paths of your files that CoreDNS reads: Corefiles, imports, and hosts and zone files.
    pub read: BTreeSet<String>,
    /// What CoreDNS asks for, and was not supplied.
    pub unsupplied: BTreeSet<Supply>,
}

impl Project {
    /// The files that its configurations read, and what they lack.
    pub fn needs(&self) -> Result<Needs, Error> {
        let mut needs = Needs::default();
        for loaded in self.map(|_, loaded| loaded)? {
            for (source, _) in loaded.servers.sources.iter() {
                let text = loaded.located(source);
                if !text.is_preset() {
                    needs.read.insert(text.name().into());
                }
            }
            needs.unsupplied.extend(loaded.configuration.unsupplied());
        }
        Ok(needs)
    }
}
