//! What a rule means, and what a plugin accepts in each release.

mod example;
mod plugin;
mod text;

use coreplan_coredns::suggest::nearest;
use coreplan_coredns::{Release, plugins};
use coreplan_lint::{Rule, rules};
use coreplan_sources::{Error, release};
use serde::{Deserialize, Serialize};

use crate::check::Severity;

pub use example::{Example, ExampleFile};
pub use plugin::{HistoryEntry, OptionHelp, PluginHelp};
pub(crate) use plugin::{caveat, life, synopsis};

/// The options of [`explain`].
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ExplainOptions {
    /// The release whose plugins, options and execution order are shown. The default is the newest.
    pub coredns: Option<String>,
}

impl ExplainOptions {
    /// A note for the user, if the release asked for is newer than any that is known and so is treated as the newest.
    pub fn assumption(&self) -> Option<String> {
        release::parse(self.coredns.as_deref()?).ok()?.1
    }
}

/// The description of a rule, of a plugin, or of them all.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Explanation {
    /// The manual of the rule that was named.
    Rule(RuleHelp),
    /// The manual of the plugin that was named.
    Plugin(PluginHelp),
    /// Every rule by name, and the release's plugins in execution order.
    List {
        /// The release whose plugins are listed.
        coredns: String,
        /// The rules, in the order of their names.
        rules: Vec<RuleHelp>,
        /// The plugins, in execution order.
        plugins: Vec<PluginHelp>,
    },
}

/// The manual of one rule.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RuleHelp {
    /// The rule's name.
    pub name: &'static str,
    /// The severity of most of its findings.
    pub severity: Severity,
    /// One sentence on what it finds.
    pub summary: &'static str,
    /// What goes wrong, and why.
    pub explanation: &'static str,
    /// Files on which it fires.
    pub examples: Vec<Example>,
    /// What to do about a finding.
    pub cure: &'static str,
}

impl RuleHelp {
    fn new(rule: &Rule) -> Result<Self, Error> {
        Ok(Self {
            name: rule.name,
            severity: rule.severity,
            summary: rule.summary,
            explanation: rule.explanation,
            examples: example::read(rule.example)?,
            cure: rule.cure,
        })
    }
}

/// Describes the rule or plugin called `name`. With no name, it lists them all.
pub fn explain(name: Option<&str>, options: &ExplainOptions) -> Result<Explanation, Error> {
    let release = match &options.coredns {
        Some(text) => release::parse(text)?.0,
        None => Release::newest(),
    };
    let Some(name) = name else {
        let mut rules = rules::ALL
            .iter()
            .map(|rule| RuleHelp::new(rule))
            .collect::<Result<Vec<_>, _>>()?;
        rules.sort_by_key(|rule| rule.name);
        let plugins = release
            .plugins()
            .filter_map(plugins::find)
            .map(|spec| PluginHelp::new(spec, release))
            .collect();
        return Ok(Explanation::List {
            coredns: release.to_string(),
            rules,
            plugins,
        });
    };
    let wanted = name.to_lowercase();
    if let Some(rule) = rules::find(&wanted) {
        return Ok(Explanation::Rule(RuleHelp::new(rule)?));
    }
    let spec = plugins::find(&wanted).ok_or_else(|| unknown(&wanted))?;
    Ok(Explanation::Plugin(PluginHelp::new(spec, release)))
}

fn unknown(name: &str) -> Error {
    let names = rules::ALL
        .iter()
        .map(|rule| rule.name)
        .chain(plugins::ALL.iter().map(|spec| spec.name));
    let owners = plugins::ALL
        .iter()
        .filter(|spec| spec.options.iter().any(|option| option.name == name));
    let owners: Vec<&str> = owners.map(|spec| spec.name).collect();
    let longer: Vec<&str> = names
        .clone()
        .filter(|known| known.split(['-', '_']).any(|word| word == name))
        .collect();
    let help = match nearest(name, names) {
        _ if !owners.is_empty() => format!(
            "it is an option: explain {}",
            coreplan_coredns::suggest::one_of(owners)
        ),
        _ if !longer.is_empty() => format!(
            "did you mean {}?",
            coreplan_coredns::suggest::one_of(longer)
        ),
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "`coreplan explain` lists the rules and CoreDNS's own plugins".into(),
    };
    Error::new(format!("no rule or plugin is named `{name}`")).with_help(help)
}
