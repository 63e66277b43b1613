//! A plugin's manual, from the tables that check it.

use coreplan_coredns::Release;
use coreplan_coredns::release::{Releases, Version};
use coreplan_coredns::spec::{OptionSpec, PluginSpec, Repeat, Status};
use serde::Serialize;

/// The manual of one plugin.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PluginHelp {
    /// The plugin's name.
    pub name: &'static str,
    /// What the plugin does.
    pub summary: &'static str,
    /// The directive's own line.
    pub usage: String,
    /// The releases that have it, such as "from 1.8.0".
    pub releases: String,
    /// The release that the fields below describe: the one asked for, or else the nearest that has the plugin.
    pub coredns: String,
    /// Why that is not the release asked for, such as "was removed in 1.5.0".
    pub absence: Option<String>,
    /// Its place in the execution order, from 1.
    pub position: usize,
    /// The plugin that runs just before it.
    pub after: Option<&'static str>,
    /// The plugin that runs just after it.
    pub before: Option<&'static str>,
    /// What a second use in one block does.
    pub repeat: &'static str,
    /// The options that its block takes.
    pub options: Vec<OptionHelp>,
    /// What has changed between releases, oldest first.
    pub history: Vec<HistoryEntry>,
}

/// One option in a plugin's block.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct OptionHelp {
    /// Its name and arguments.
    pub usage: String,
    /// What the option does.
    pub summary: &'static str,
    /// The releases that have it, in this form or another.
    pub releases: String,
    /// A warning, if it is deprecated or ignored.
    pub caveat: Option<String>,
}

/// One event in a plugin's history.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct HistoryEntry {
    /// The release of an event, or the releases in which the summary holds.
    pub releases: String,
    /// What changed, or what holds.
    pub summary: String,
}

pub(crate) fn synopsis(spec: &PluginSpec) -> String {
    format!("{} {}", spec.name, spec.usage).trim_end().into()
}

pub(crate) fn caveat(option: &OptionSpec) -> Option<String> {
    match option.status {
        Status::Active => None,
        Status::Deprecated(instead) => Some(format!("Deprecated: use {instead}.")),
        Status::Ignored => Some("It is accepted and ignored.".into()),
    }
}

impl PluginHelp {
    pub(crate) fn new(spec: &PluginSpec, asked: Release) -> Self {
        let having = || Release::all().filter(|release| release.has_plugin(spec.name));
        let release = having()
            .rfind(|release| *release <= asked)
            .or_else(|| having().next())
            .unwrap_or(asked);
        let order: Vec<&str> = release.plugins().collect();
        let at = order
            .iter()
            .position(|name| *name == spec.name)
            .unwrap_or_default();
        let option = |option: &OptionSpec| OptionHelp {
            usage: option.synopsis(),
            summary: option.summary,
            releases: life(spec, option.name).to_string(),
            caveat: caveat(option),
        };
        Self {
            name: spec.name,
            summary: spec.summary,
            usage: synopsis(spec),
            releases: spec.life().to_string(),
            coredns: release.to_string(),
            absence: if release == asked {
                None
            } else {
                Some(spec.life().absence(asked))
            },
            position: at + 1,
            after: order[..at].last().copied(),
            before: order.get(at + 1).copied(),
            repeat: match spec.repeat_in(release) {
                Repeat::Once => "A block may use it once.",
                Repeat::Each(_) => "A block may use it several times.",
                Repeat::FirstOnly => "Only a block's first use of it is read.",
                Repeat::Merged => "A block's uses of it are read as one.",
            },
            options: spec.options_in(release).map(option).collect(),
            history: history(spec, having().collect()),
        }
    }

    /// A sentence on its place in the execution order.
    pub fn order(&self) -> String {
        let place = match (self.after, self.before) {
            (Some(after), Some(before)) => format!("after `{after}` and before `{before}`"),
            (None, _) => "first".into(),
            (_, None) => "last".into(),
        };
        format!(
            "In CoreDNS {} it runs {place}, wherever it is written.",
            self.coredns
        )
    }
}

/// The releases in which the plugin has an option of this name.
pub(crate) fn life(spec: &PluginSpec, option: &str) -> Releases {
    let has = |release: Release| {
        release.has_plugin(spec.name) && spec.options_in(release).any(|known| known.name == option)
    };
    Releases::spanning(has).unwrap_or(spec.life())
}

fn history(spec: &PluginSpec, having: Vec<Release>) -> Vec<HistoryEntry> {
    let life = spec.life();
    let mut events: Vec<(Version, String)> = Vec::from_iter(
        life.first
            .map(|first| (first, "The plugin is added.".into())),
    );
    for (&old, &new) in having.iter().zip(having.iter().skip(1)) {
        events.extend(option_events(spec, old, new).map(|summary| (new.version(), summary)));
    }
    events.extend(
        life.ended_by()
            .map(|end| (end.version(), "The plugin is removed.".into())),
    );
    let events = events.into_iter().map(|(at, summary)| {
        (
            Some(at),
            HistoryEntry {
                releases: at.to_string(),
                summary,
            },
        )
    });
    let changes = spec.changes.iter().map(|change| {
        let entry = HistoryEntry {
            releases: change.releases.to_string(),
            summary: change.summary.into(),
        };
        (change.releases.first.or(change.releases.last), entry)
    });
    let mut all: Vec<_> = events.chain(changes).collect();
    all.sort_by_key(|(at, _)| *at);
    all.into_iter().map(|(_, entry)| entry).collect()
}

/// How the options of `new` differ from those of `old`, the release before it.
fn option_events(spec: &PluginSpec, old: Release, new: Release) -> impl Iterator<Item = String> {
    let find = |release, name: &str| spec.options_in(release).find(|option| option.name == name);
    let present = spec.options_in(new).filter_map(move |option| {
        match (find(old, option.name), option.status) {
            (None, _) => Some(format!("`{}` is added.", option.synopsis())),
            (Some(was), Status::Ignored) if was.status != option.status => {
                Some(format!("`{}` is ignored.", option.name))
            }
            (Some(was), Status::Deprecated(instead)) if was.status != option.status => {
                Some(format!("`{}` is deprecated: use {instead}.", option.name))
            }
            (Some(was), _) if was.usage != option.usage => Some(format!(
                "`{}` becomes `{}`.",
                was.synopsis(),
                option.synopsis()
            )),
            (Some(_), _) => None,
        }
    });
    let gone = spec
        .options_in(old)
        .filter(move |option| find(new, option.name).is_none());
    present.chain(gone.map(|option| format!("`{}` is removed.", option.synopsis())))
}
