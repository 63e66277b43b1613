//! Releases, and the named differences between them.

use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

use coreplan_syntax::{Edit, Node, Tree};

/// Three numbers, which need not name a release that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub [u16; 3]);

impl Version {
    /// Reads `1.2.3`.
    pub const fn parse(text: &str) -> Option<Self> {
        let bytes = text.as_bytes();
        let mut parts = [0; 3];
        let mut part = 0;
        let mut digits = 0;
        let mut at = 0;
        while at < bytes.len() {
            match bytes[at] {
                b'.' if part < 2 && digits > 0 => (part, digits) = (part + 1, 0),
                digit @ b'0'..=b'9' if digits < 4 => {
                    (parts[part], digits) = (parts[part] * 10 + (digit - b'0') as u16, digits + 1)
                }
                _ => return None,
            }
            at += 1;
        }
        if part == 2 && digits > 0 {
            Some(Self(parts))
        } else {
            None
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(out, "{major}.{minor}.{patch}")
    }
}

struct Row {
    version: Version,
    date: &'static str,
    plugins: Arc<Plugins>,
}

/// The plugins of one or more releases. A run needs few of these lists, so each is split only when it is asked for.
#[derive(Default)]
struct Plugins {
    text: &'static str,
    names: OnceLock<Vec<&'static str>>,
}

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let mut plugins = Arc::<Plugins>::default();
    let row = |line: &'static str| {
        let mut fields = line.splitn(3, ' ');
        let version = Version::parse(fields.next()?)?;
        let date = fields.next()?;
        if let Some(text) = fields.next() {
            let names = OnceLock::new();
            plugins = Arc::new(Plugins { text, names });
        }
        Some(Row {
            version,
            date,
            plugins: plugins.clone(),
        })
    };
    include_str!("../data/releases.txt")
        .lines()
        .filter_map(row)
        .collect()
});

/// A published release of CoreDNS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release {
    version: Version,
    row: u16,
}

impl Release {
    /// Oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> + Clone {
        ROWS.iter().enumerate().map(|(row, data)| Self {
            version: data.version,
            row: row as u16,
        })
    }

    pub fn newest() -> Self {
        Self::all().next_back().expect("the table is not empty")
    }

    pub fn of(version: Version) -> Option<Self> {
        Self::all().find(|release| release.version == version)
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::of(Version::parse(text)?)
    }

    pub fn version(self) -> Version {
        self.version
    }

    pub fn date(self) -> &'static str {
        ROWS[usize::from(self.row)].date
    }

    /// The names of its plugins, in execution order.
    pub fn plugins(self) -> impl Iterator<Item = &'static str> {
        let Plugins { text, names } = &*ROWS[usize::from(self.row)].plugins;
        let names = names.get_or_init(|| text.split(' ').collect());
        names.iter().copied()
    }

    pub fn has_plugin(self, name: &str) -> bool {
        self.plugins().any(|plugin| plugin == name)
    }

    pub fn has(self, change: &Change) -> bool {
        change.releases.contains(self)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.version.fmt(out)
    }
}

/// An inclusive run of releases. An open end covers releases to come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Releases {
    pub first: Option<Version>,
    pub last: Option<Version>,
}

pub const ALWAYS: Releases = Releases {
    first: None,
    last: None,
};

const fn bound(text: &str) -> Option<Version> {
    Some(Version::parse(text).expect("a version has three numbers"))
}

pub const fn since(first: &str) -> Releases {
    Releases {
        first: bound(first),
        last: None,
    }
}

/// Up to and including `last`.
pub const fn until(last: &str) -> Releases {
    Releases {
        first: None,
        last: bound(last),
    }
}

pub const fn between(first: &str, last: &str) -> Releases {
    Releases {
        first: bound(first),
        last: bound(last),
    }
}

impl Releases {
    pub fn contains(self, release: Release) -> bool {
        self.first.is_none_or(|first| first <= release.version)
            && self.last.is_none_or(|last| release.version <= last)
    }

    /// The smallest run that holds every release for which `holds` is true.
    pub fn spanning(holds: impl Fn(Release) -> bool) -> Option<Self> {
        let first = Release::all().find(|r| holds(*r))?;
        let last = Release::all().rfind(|r| holds(*r))?;
        Some(Self {
            first: (first.row > 0).then_some(first.version),
            last: (last != Release::newest()).then_some(last.version),
        })
    }

    /// The first release after the run.
    pub fn ended_by(self) -> Option<Release> {
        self.last
            .and_then(|last| Release::all().find(|release| release.version > last))
    }

    /// Why `release` is outside the run: "was added in 1.9.4" or "was removed in 1.7.0".
    pub fn absence(self, release: Release) -> String {
        match (
            self.first.filter(|first| release.version < *first),
            self.ended_by(),
        ) {
            (Some(first), _) => format!("was added in {first}"),
            (None, Some(end)) if end <= release => format!("was removed in {end}"),
            (None, _) => format!("is missing from {release}"),
        }
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.first, self.last) {
            (None, None) => write!(out, "every release"),
            (Some(first), None) => write!(out, "from {first}"),
            (None, Some(last)) => write!(out, "up to {last}"),
            (Some(first), Some(last)) if first == last => write!(out, "only {first}"),
            (Some(first), Some(last)) => write!(out, "{first} to {last}"),
        }
    }
}

/// Something that holds in some releases and not in others. Declare them with [`changes!`].
#[derive(Debug)]
pub struct Change {
    pub id: &'static str,
    pub releases: Releases,
    /// What is true in those releases, as a sentence for operators.
    pub summary: &'static str,
    /// It touches only a directive that holds one of these words, or shares a block with a plugin so named.
    /// If there are none, it touches any use of the plugin.
    pub words: &'static [&'static str],
    pub migrate: Option<Migration>,
    /// It decides only whether a text loads, so one that loads on both sides behaves alike.
    pub is_spelling: bool,
}

/// Rewrites one directive for a move into or out of a change's releases, or says why it cannot be done.
pub type Migration = fn(&Tree, &Node, Direction) -> Result<Vec<Edit>, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Into,
    OutOf,
}

/// Declares a constant for each [`Change`], and `CHANGES`, which lists them all.
///
/// Each reads `NAME: releases [, with [words]] [, migrate function] [, is spelling] => "summary";`.
macro_rules! changes {
    (@is) => { false };
    (@is spelling) => { true };
    (@migrate) => { None };
    (@migrate $migrate:path) => { Some($migrate) };
    ($($name:ident: $releases:expr $(, with $words:tt)? $(, migrate $migrate:path)? $(, is $kind:ident)?
        => $summary:literal;)*) => {
        $(pub const $name: $crate::release::Change = $crate::release::Change {
            id: stringify!($name),
            releases: $releases,
            summary: $summary,
            words: changes!(@words $($words)?),
            migrate: changes!(@migrate $($migrate)?),
            is_spelling: changes!(@is $($kind)?),
        };)*
        pub const CHANGES: &[&$crate::release::Change] = &[$(&$name),*];
    };
    (@words) => { &[] };
    (@words $words:tt) => { &$words };
}

/// Joins lists of changes, for a plugin that shares some.
macro_rules! all_changes {
    ($($list:expr),+) => { &$crate::release::joined::<{ 0 $(+ $list.len())+ }>(&[$($list),+]) };
}

/// `N` counts the changes in all the `lists`, of which the first is not empty.
pub const fn joined<const N: usize>(mut lists: &[&[&'static Change]]) -> [&'static Change; N] {
    let mut all = [lists[0][0]; N];
    let mut at = 0;
    while let [list, later @ ..] = lists {
        all.split_at_mut(at)
            .1
            .split_at_mut(list.len())
            .0
            .copy_from_slice(list);
        (at, lists) = (at + list.len(), later);
    }
    all
}
