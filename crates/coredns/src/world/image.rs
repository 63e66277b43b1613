//! How the binary that runs a Corefile differs from a release of CoreDNS.

use std::sync::Arc;

/// What is known of the binary's plugins.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Image {
    /// The names of the out-of-tree plugins that it is known to hold.
    pub extra_plugins: Vec<String>,
    /// Whether it is someone's own build, which may hold any plugin.
    pub custom: bool,
    /// Whether a custom image has the name and a tag of the official one, of which it is then most likely a copy.
    pub is_likely_mirror: bool,
    /// Whether nothing says which image runs, so that it may hold the plugins that are described.
    pub is_unstated: bool,
    /// Whether it is of a release after all that are known, which may have further plugins and options.
    pub is_newer: bool,
    /// The only in-tree plugins that it links, where it leaves some out.
    pub linked: Option<Vec<String>>,
    /// Descriptions of out-of-tree plugins, whether it holds them or not.
    pub described: Vec<Arc<ExternalPlugin>>,
}

impl Image {
    /// The description of the out-of-tree plugin with this name.
    pub fn description(&self, name: &str) -> Option<&Arc<ExternalPlugin>> {
        self.described.iter().find(|plugin| plugin.name == name)
    }
}

/// A plugin that is published apart from CoreDNS, as far as it decides which queries are unknown.
#[derive(Clone, Debug, PartialEq)]
pub struct ExternalPlugin {
    pub name: String,
    /// The in-tree plugin that it runs ahead of. Without one, it may see any query of its block.
    pub before: Option<String>,
    pub zones: ZoneWords,
    pub effect: Effect,
    /// The names of its options, if they are known.
    pub options: Option<Vec<String>>,
}

/// Which words on a plugin's own line are its zones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ZoneWords {
    /// None are, so it takes whatever reaches it.
    None,
    /// All are. Without any, it has the zones of its block.
    All,
    /// Only the first is, as in `forward`.
    First,
}

/// What a plugin does with the queries in its zones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It may answer them, or change them in any way.
    Answers,
    /// It lets later plugins answer, and asks other servers if the reply has a response code that its line names.
    Retries,
    /// It changes no reply.
    Observes,
}
