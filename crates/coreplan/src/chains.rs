//! Each server block's plugins, in the order in which a query meets them.

use coreplan_analysis::{Loaded, Location};
use coreplan_coredns::plugin;
use coreplan_coredns::server::{Block, Instance};
use coreplan_sources::Error;
use serde::Serialize;

use crate::project::Project;

/// One server block, with its plugins.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Chain {
    /// The name of the configuration that has the block.
    pub configuration: String,
    /// The keys of the server block.
    pub block: String,
    /// The place of the keys, which the step of a trace that enters the block has too.
    #[serde(flatten)]
    pub location: Location,
    /// The plugins in execution order.
    pub plugins: Vec<Link>,
}

/// One plugin, at the line of its first use in the block.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Link {
    /// The plugin's name.
    pub plugin: &'static str,
    /// What it does to queries.
    pub role: Role,
    /// The place of its first use in the block.
    #[serde(flatten)]
    pub location: Location,
}

/// What a plugin does to the queries that pass it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// It sees no query, like `health`.
    Setting,
    /// It changes no reply, like `log`.
    Observer,
    /// It changes or stops queries and replies on their way, like `rewrite`.
    Filter,
    /// It has answers of its own, like `hosts`.
    Backend,
}

impl Project {
    /// The chain of every server block. Where CoreDNS would not start, it holds the plugins that are sound.
    pub fn chains(&self) -> Result<Vec<Chain>, Error> {
        let all = self.map(|_, loaded| {
            loaded
                .servers
                .blocks
                .iter()
                .map(|block| chain(loaded, block))
                .collect::<Vec<_>>()
        })?;
        Ok(all.concat())
    }
}

fn chain(loaded: &Loaded, block: &Block) -> Chain {
    let link = |instance: &Instance| Link {
        plugin: instance.spec.name,
        role: match instance.plugin.role() {
            plugin::Role::Setting => Role::Setting,
            plugin::Role::Observer => Role::Observer,
            plugin::Role::Filter => Role::Filter,
            plugin::Role::Backend => Role::Backend,
        },
        location: loaded.location(instance.head()),
    };
    Chain {
        configuration: loaded.configuration.name.clone(),
        block: block.title(),
        location: loaded.location(block.head()),
        plugins: block.plugins.iter().map(link).collect(),
    }
}
