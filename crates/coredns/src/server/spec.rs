//! What a plugin accepts, as tables. Setup, `explain`, `merge` and `migrate` all read them.

use std::ops::RangeInclusive;

use coreplan_syntax::Token;

use crate::plugin::Plugin;
use crate::release::{ALWAYS, Change, Release, Releases};
use crate::setup::{Kind, Setup};
use crate::suggest::nearest;

#[derive(Debug)]
pub struct PluginSpec {
    pub name: &'static str,
    pub summary: &'static str,
    /// The arguments on the directive's own line, such as `FROM TO…`.
    pub usage: &'static str,
    /// What its replies depend on, besides the question. Each option says so for itself.
    pub depends_on: &'static [Input],
    pub repeat: Repeat,
    /// Takes the place of `repeat` in the releases that lack the change.
    pub repeat_before: Option<(&'static Change, Repeat)>,
    /// An option whose arguments changed has a row for each run of releases.
    pub options: &'static [OptionSpec],
    /// Whether options may be named in any letter case.
    pub ignores_case: bool,
    /// Whether it puts questions of its own to the server, such as for the target of an alias.
    pub asks_server: bool,
    pub changes: &'static [&'static Change],
    /// Reads all of one block's uses of the plugin. It reports errors through [`Setup`], and keeps what was sound.
    pub setup: fn(&mut Setup) -> Box<dyn Plugin>,
}

impl PluginSpec {
    /// A plugin with no options or history, allowed once in a block.
    pub const fn new(
        name: &'static str,
        depends_on: &'static [Input],
        setup: fn(&mut Setup) -> Box<dyn Plugin>,
    ) -> Self {
        Self {
            name,
            summary: "",
            usage: "",
            depends_on,
            repeat: Repeat::Once,
            repeat_before: None,
            options: &[],
            ignores_case: false,
            asks_server: false,
            changes: &[],
            setup,
        }
    }

    pub fn life(&self) -> Releases {
        Releases::spanning(|release| release.has_plugin(self.name)).unwrap_or(ALWAYS)
    }

    pub fn repeat_in(&self, release: Release) -> Repeat {
        match self.repeat_before {
            Some((change, earlier)) if !release.has(change) => earlier,
            _ => self.repeat,
        }
    }

    pub fn options_in(
        &self,
        release: Release,
    ) -> impl Iterator<Item = &'static OptionSpec> + use<> {
        self.options
            .iter()
            .filter(move |option| option.life.contains(release))
    }

    /// The row that reads a sub-block line which starts with `word`.
    pub fn option(&self, word: &str, release: Release) -> Option<&'static OptionSpec> {
        let named = self
            .options_in(release)
            .find(|option| self.names(option, word));
        named.or_else(|| self.options_in(release).find(|option| option.name == OTHER))
    }

    fn names(&self, option: &OptionSpec, word: &str) -> bool {
        option.name == word || self.ignores_case && option.name.eq_ignore_ascii_case(word)
    }

    /// The words of a directive that reports must mask. Lines that are wrong count too, since those get shown.
    pub fn secrets<'t>(&self, tokens: impl IntoIterator<Item = &'t Token>) -> Vec<&'t Token> {
        if self
            .options
            .iter()
            .all(|option| option.first_secret.is_none())
        {
            return Vec::new();
        }
        let tokens: Vec<&Token> = tokens.into_iter().collect();
        let lines = tokens
            .chunk_by(|word, next| next.shares_line_with(word) && !word.is("{") && !next.is("}"));
        lines
            .flat_map(|line| self.secrets_on(line))
            .copied()
            .filter(|word| word.unknown.is_none())
            .collect()
    }

    fn secrets_on<'l, 't>(&self, line: &'l [&'t Token]) -> &'l [&'t Token] {
        let misspelt = nearest(&line[0].text, self.options.iter().map(|option| option.name));
        let start = line.iter().enumerate().find_map(|(at, word)| {
            let name = misspelt.filter(|_| at == 0).unwrap_or(&word.text);
            let first = self
                .options
                .iter()
                .find(|option| self.names(option, name))?
                .first_secret?;
            // With too few arguments, the last may be the secret.
            Some(at + 1 + first.min(line.len().saturating_sub(at + 2)))
        });
        &line[start.unwrap_or(line.len())..]
    }
}

/// Something outside the Corefile that decides what a plugin or an option does.
///
/// Where it was not supplied, `diff` cannot try an edit to such a line in full, and says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The cluster's Services, endpoints, Pods and Namespaces.
    Cluster,
    /// Who asks, or at which address.
    Client,
    /// A file that CoreDNS reads.
    File,
    /// What an upstream answers.
    UpstreamReply,
}

/// For a plugin or an option whose effect follows from the Corefile and the question alone.
pub const NOTHING: &[Input] = &[];

/// What a second use in one block does.
#[derive(Clone, Copy, Debug)]
pub enum Repeat {
    /// It is an error.
    Once,
    /// Each use stands on its own. An overlay's use matches the one with the same identity.
    Each(Identity),
    /// It is not even read.
    FirstOnly,
    /// All are read into one set of settings.
    Merged,
}

/// Takes the arguments on a directive's own line, then the words of its sub-block.
pub type Identity = fn(&[&str], &[&str]) -> String;

/// The name of the row that takes every line which no other row names.
pub const OTHER: &str = "*";
pub const MANY: usize = usize::MAX;

#[derive(Debug)]
pub struct OptionSpec {
    pub name: &'static str,
    /// Its arguments, such as `DURATION [no_rec]`.
    pub usage: &'static str,
    pub summary: &'static str,
    /// What the effect of the option depends on, besides the question.
    pub depends_on: &'static [Input],
    pub life: Releases,
    pub args: Args,
    pub merge: Merge,
    pub status: Status,
    /// The arguments from this position on are secrets.
    pub first_secret: Option<usize>,
}

/// How the words after an option's name are consumed. This decides what `{ option value }` on one line does.
#[derive(Debug)]
pub enum Args {
    /// One word for each kind, even a brace. Words left on the line are read as the next option.
    Take(&'static [Kind]),
    /// The rest of the line, a closing brace included. The last kind serves for all further words.
    Line(RangeInclusive<usize>, &'static [Kind]),
    /// The plugin moves the cursor itself.
    Custom,
}

/// Which of the base's lines an overlay's line replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// The line with the same name and the same first so many arguments.
    Keyed(usize),
    /// Every line with the same name.
    SameName,
    /// Every `List` line of the directive, whatever its name, since their order matters.
    List,
    /// The hosts entry for the same name and address family.
    HostsEntry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Active,
    /// It works, but is on its way out. Says what to use instead.
    Deprecated(&'static str),
    /// It loads and does nothing.
    Ignored,
}

/// An option that takes no arguments, in every release. Its methods say otherwise.
pub const fn option(
    name: &'static str,
    usage: &'static str,
    summary: &'static str,
    depends_on: &'static [Input],
) -> OptionSpec {
    let args = Args::Line(0..=0, &[]);
    OptionSpec {
        name,
        usage,
        summary,
        depends_on,
        life: ALWAYS,
        args,
        merge: Merge::Keyed(0),
        status: Status::Active,
        first_secret: None,
    }
}

impl OptionSpec {
    pub const fn take(self, kinds: &'static [Kind]) -> Self {
        Self {
            args: Args::Take(kinds),
            ..self
        }
    }

    pub const fn line(self, count: RangeInclusive<usize>, kinds: &'static [Kind]) -> Self {
        Self {
            args: Args::Line(count, kinds),
            ..self
        }
    }

    pub const fn custom(self) -> Self {
        Self {
            args: Args::Custom,
            ..self
        }
    }

    pub const fn life(self, life: Releases) -> Self {
        Self { life, ..self }
    }

    pub const fn merge(self, merge: Merge) -> Self {
        Self { merge, ..self }
    }

    pub const fn status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    pub const fn secret_from(self, position: usize) -> Self {
        Self {
            first_secret: Some(position),
            ..self
        }
    }

    /// The option as a manual would show it.
    pub fn synopsis(&self) -> String {
        let name = if self.name == OTHER { "" } else { self.name };
        format!("{name} {}", self.usage).trim().into()
    }
}

pub const FALLTHROUGH: OptionSpec = option(
    "fallthrough",
    "[ZONE…]",
    "Pass names that are not found here, in these zones, to the next plugin.",
    NOTHING,
)
.line(0..=MANY, &[Kind::Zone]);
