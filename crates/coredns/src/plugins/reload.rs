//! `reload`: loads the Corefile again when it changes.
//!
//! It models `plugin/reload/reload.go` and `setup.go`.

use std::time::Duration;

use coreplan_syntax::{Code, Diagnostic, Grade};

use crate::go::{self, SECOND};
use crate::plugin::{Plugin, Role};
use crate::release::since;
use crate::server::{Servers, Starts};
use crate::setup::{Kind, Result, Setup, Value};
use crate::spec::{NOTHING, PluginSpec, Repeat};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Loads the Corefile again when it changes. It looks every 30s by default.",
    usage: "[INTERVAL] [JITTER]",
    repeat: Repeat::FirstOnly,
    changes: CHANGES,
    ..PluginSpec::new("reload", NOTHING, setup)
};

changes! {
    NO_JITTER: since("1.14.2"), with ["0", "0s"] => "A jitter of 0 turns jitter off.";
}

const DEFAULT_INTERVAL: Duration = Duration::from_secs(30);
const DEFAULT_JITTER: Duration = Duration::from_secs(15);

#[derive(Debug)]
pub struct Reload {
    /// The longest time between two looks at the Corefile, unless an argument was not supplied.
    pub longest_interval: Option<Duration>,
}

impl Plugin for Reload {
    fn role(&self) -> Role {
        Role::Setting
    }
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let intervals = setup.stanzas(read);
    Box::new(Reload {
        longest_interval: intervals.into_iter().next().flatten(),
    })
}

fn read(setup: &mut Setup) -> Result<Option<Duration>> {
    let args = setup.args(0..=2)?;
    if let Some(interval) = args.first() {
        setup.check("reload", interval, Kind::Duration(2 * SECOND, i64::MAX))?;
    }
    match args.get(1) {
        Some(jitter) if jitter.duration() == Some(0) => {
            setup.require(&NO_JITTER, jitter, "a jitter of 0")?
        }
        Some(jitter) => setup.check("reload", jitter, Kind::Duration(SECOND, i64::MAX))?,
        None => {}
    }
    let interval = args
        .first()
        .map_or(Some(DEFAULT_INTERVAL), |word| go::time(&word.text));
    let jitter = args
        .get(1)
        .map_or(Some(DEFAULT_JITTER), |word| go::time(&word.text));
    // The jitter is at most half the interval, and moves it by up to half of itself either way.
    Ok(interval
        .zip(jitter)
        .map(|(interval, jitter)| interval + jitter.min(interval / 2) / 2))
}

/// What a running server does when its files are replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uptake {
    /// It loads them, within this time if that is known, and starts with empty caches.
    Reloads(Option<Duration>),
    /// It has no `reload`, so it never looks. A `reload` in the new files does not help.
    NotWatching,
    /// The words that it compares are the same, and on the same lines.
    SeesNoChange,
    /// The new files do not load, so it goes on with the old ones.
    KeepsOld,
    /// The same, and since an import fails, the watcher does not even take note of them.
    CannotRead,
}

/// What the process that started with `started` does about `new`. `last_read` is what its watcher last took note of,
/// whether or not that loaded.
///
/// One watcher serves the whole process, and it goes on even after `reload` is taken out of the Corefile.
pub fn uptake(started: &Servers, last_read: &Servers, new: &Servers) -> Uptake {
    let watcher = |servers: &Servers| {
        let mut reloads = servers
            .blocks
            .iter()
            .filter_map(|block| block.plugin::<Reload>());
        reloads.next_back().map(|reload| reload.longest_interval)
    };
    let Some(interval) = watcher(last_read).or(watcher(started)) else {
        return Uptake::NotWatching;
    };
    let fails_import = |error: &Diagnostic| {
        let is_at_import = new
            .imports
            .iter()
            .any(|import| import.span.contains(error.span));
        error.grade == Grade::Fatal && (error.code == Code::BadImport || is_at_import)
    };
    if new.diagnostics.iter().any(fails_import) {
        Uptake::CannotRead
    } else if compared(last_read) == compared(new) {
        Uptake::SeesNoChange
    } else if new.starts() == Starts::No {
        Uptake::KeepsOld
    } else {
        Uptake::Reloads(interval)
    }
}

/// One word of what the watcher hashes.
#[derive(PartialEq)]
enum Word<'a> {
    Key(&'a str),
    Token {
        file: &'a str,
        line: u32,
        text: &'a str,
    },
}

fn compared(servers: &Servers) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    for block in &servers.blocks {
        words.extend(block.written.keys.iter().map(|key| Word::Key(&key.text)));
        for token in block
            .written
            .directives
            .iter()
            .flat_map(|directive| &directive.tokens)
        {
            let file = &servers.sources[token.span.source].path;
            words.push(Word::Token {
                file,
                line: token.line(),
                text: &token.text,
            });
        }
    }
    words
}
