//! Descriptions of out-of-tree plugins: those that coreplan ships, and those in the user's settings.
#![warn(missing_docs)]

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use coreplan_coredns::plugins;
use coreplan_coredns::suggest::nearest;
use coreplan_coredns::world::{Effect, ExternalPlugin, ZoneWords};
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// Describes a plugin that is not part of CoreDNS, so that only the queries which it could take are unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PluginSettings {
    /// The plugin of CoreDNS that it runs ahead of, as in your `plugin.cfg`. Without one, it may see any query.
    pub before: Option<String>,
    /// Which words on its line are its zones. Without any, it may take every query that reaches it.
    pub zones: Option<PluginZones>,
    /// What it does with the queries in its zones. By default it answers them.
    pub effect: Option<PluginEffect>,
    /// The names of its options. If they are given, any other option gets a note.
    pub options: Option<Vec<String>>,
}

/// Which words on a plugin's line are its zones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum PluginZones {
    /// All its arguments are, as in `kubernetes`. Without any, it has the zones of its block.
    Arguments,
    /// Its first argument is, as in `forward`.
    FirstArgument,
}

/// What a plugin does with the queries in its zones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum PluginEffect {
    /// It may answer them, or change them in any way.
    Answers,
    /// It asks other servers when later plugins give a response code that its line names.
    Retries,
    /// It changes no reply.
    Observes,
}

static SHIPPED: LazyLock<BTreeMap<String, PluginSettings>> = LazyLock::new(|| {
    toml::from_str(include_str!("../data/plugins.toml")).expect("a test reads the file")
});

/// Describes every out-of-tree plugin. A key that the user gives replaces that of a shipped description.
pub(crate) fn describe(
    declared: &BTreeMap<String, PluginSettings>,
) -> Result<Vec<Arc<ExternalPlugin>>, Error> {
    static ALONE: LazyLock<Vec<Arc<ExternalPlugin>>> = LazyLock::new(|| {
        SHIPPED
            .iter()
            .map(|(name, plugin)| plugin.described(name))
            .collect()
    });
    let mut all = ALONE.clone();
    all.retain(|plugin| !declared.contains_key(&plugin.name));
    for (name, own) in declared {
        own.check(name)?;
        let shipped = SHIPPED.get(name).cloned().unwrap_or_default();
        let merged = PluginSettings {
            before: own.before.clone().or(shipped.before),
            zones: own.zones.or(shipped.zones),
            effect: own.effect.or(shipped.effect),
            options: own.options.clone().or(shipped.options),
        };
        all.push(merged.described(name));
    }
    Ok(all)
}

impl PluginSettings {
    fn check(&self, name: &str) -> Result<(), Error> {
        let Some(before) = &self.before else {
            return Ok(());
        };
        if plugins::find(before).is_some() {
            return Ok(());
        }
        let error = Error::new(format!(
            "`{name}` is said to run before `{before}`, which is not a plugin of CoreDNS"
        ));
        Err(error.with_help(
            match nearest(before, plugins::ALL.iter().map(|spec| spec.name)) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => {
                    "name the first of CoreDNS's own plugins that follows it in your `plugin.cfg`"
                        .into()
                }
            },
        ))
    }

    fn described(&self, name: &str) -> Arc<ExternalPlugin> {
        // A plugin whose zones or effect are known, but not its place, is taken to run first.
        let is_described = self.zones.is_some() || self.effect.is_some();
        let first = if is_described {
            Some("metadata".to_string())
        } else {
            None
        };
        Arc::new(ExternalPlugin {
            name: name.into(),
            before: self.before.clone().or(first),
            zones: match self.zones {
                Some(PluginZones::Arguments) => ZoneWords::All,
                Some(PluginZones::FirstArgument) => ZoneWords::First,
                None => ZoneWords::None,
            },
            effect: match self.effect {
                Some(PluginEffect::Answers) | None => Effect::Answers,
                Some(PluginEffect::Retries) => Effect::Retries,
                Some(PluginEffect::Observes) => Effect::Observes,
            },
            options: self.options.clone(),
        })
    }
}
