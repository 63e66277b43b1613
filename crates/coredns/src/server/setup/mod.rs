//! The driver that runs a plugin's tables over its tokens.
//!
//! A plugin's setup calls [`Setup::stanzas`], and inside it [`Setup::options`]. Both record an error and go on, so
//! every independent error is reported. An error on a line with an unknown word becomes Code::Unchecked.

mod cursor;
mod kind;
pub mod mnemonic;
mod options;
mod resources;
mod stanza;

use std::collections::HashSet;
use std::ops::RangeInclusive;

use coreplan_syntax::{
    Assumption, Code, Diagnostic, Directive, Gap, Grade, Need, Sources, Span, Token,
};

use crate::release::{Change, Release};
use crate::server::{Block, Instance};
use crate::spec::{PluginSpec, Repeat};
use crate::suggest::nearest;
use crate::world::World;

pub use cursor::Cursor;
pub use kind::{Kind, Value};
pub use options::Opt;
pub use resources::File;
pub use stanza::{FileUse, OptionUse, Stanza};

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// What all setups of one load write to.
#[derive(Debug, Default)]
pub struct LoadState {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    pub assumptions: Vec<Assumption>,
    /// How many records the zone files have had so far.
    pub records: usize,
}

pub struct Setup<'a> {
    pub cursor: Cursor<'a>,
    pub release: Release,
    pub world: &'a World,
    /// The block so far: its keys, and the plugins that come earlier in execution order.
    pub block: &'a mut Block,
    pub load: &'a mut LoadState,
    spec: &'static PluginSpec,
    /// The position of each directive's first token.
    starts: Vec<usize>,
    directives: &'a [&'a Directive],
    stanzas: Vec<Stanza>,
    handled: HashSet<Span>,
    gap: Option<Gap>,
}

/// Sets up one plugin in one block, from all its `directives` there.
pub(crate) fn run<'a>(
    spec: &'static PluginSpec,
    directives: &'a [&'a Directive],
    (release, world): (Release, &'a World),
    block: &'a mut Block,
    load: &'a mut LoadState,
) -> Instance {
    let tokens = || directives.iter().flat_map(|directive| &directive.tokens);
    let lengths = directives.iter().map(|directive| directive.tokens.len());
    let starts = lengths
        .scan(0, |at, length| Some(std::mem::replace(at, *at + length)))
        .collect();
    let cursor = Cursor::new(tokens().collect());
    let stanzas = Vec::new();
    let handled = HashSet::new();
    let mut setup = Setup {
        cursor,
        release,
        world,
        block,
        load,
        spec,
        starts,
        directives,
        stanzas,
        handled,
        gap: None,
    };
    let plugin = (spec.setup)(&mut setup);
    let read = setup
        .starts
        .partition_point(|start| *start < setup.cursor.position());
    for directive in &directives[read..] {
        let span = directive
            .name()
            .span
            .to(directive.tokens[directive.tokens.len() - 1].span);
        setup.stanzas.push(Stanza {
            name: directive.name().clone(),
            span,
            ..Stanza::default()
        });
    }
    for token in tokens() {
        let Some(need) = &token.unknown else { continue };
        setup
            .load
            .diagnostics
            .push(Diagnostic::unchecked(token.span, need));
        if !setup.handled.contains(&token.span) {
            setup.blind(token.span, need.clone());
        }
    }
    Instance {
        spec,
        plugin,
        stanzas: setup.stanzas,
        gap: setup.gap,
    }
}

impl<'a> Setup<'a> {
    pub fn has(&self, change: &Change) -> bool {
        self.release.has(change)
    }

    /// Calls `read` with the cursor on each use's name, as the plugin's [`Repeat`] allows, and keeps the successes.
    ///
    /// A word that `read` leaves behind is taken for another use of the plugin, as it is in CoreDNS.
    pub fn stanzas<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Vec<T> {
        let mut values = Vec::new();
        self.each_stanza(&mut |setup| read(setup).map(|value| values.push(value)));
        values
    }

    /// Not generic, so that the plugins share one copy.
    fn each_stanza(&mut self, read: &mut dyn FnMut(&mut Self) -> Result<()>) {
        let repeat = self.spec.repeat_in(self.release);
        while let Some(name) = self.cursor.token() {
            let start = self.cursor.position() - 1;
            let following = self.starts.partition_point(|at| *at <= start);
            let is_leftover = self.starts[following - 1] != start;
            let first = self.stanzas.first().map(|first| first.name.span);
            self.stanzas.push(Stanza {
                name: name.clone(),
                span: name.span,
                is_read: true,
                ..Stanza::default()
            });
            let result = match (repeat, first) {
                (Repeat::Once, Some(first)) => Err(self.once_only(name, first)),
                _ => read(self),
            };
            if let Err(error) = result {
                self.report(if is_leftover {
                    self.leftover(name)
                } else {
                    error
                });
                let later = self
                    .starts
                    .iter()
                    .skip(following)
                    .find(|at| **at >= self.cursor.position());
                self.cursor.resume_at(later.copied().unwrap_or(usize::MAX));
            }
            self.close_stanza(start);
            if matches!(repeat, Repeat::FirstOnly) {
                break;
            }
        }
    }

    fn close_stanza(&mut self, start: usize) {
        let tokens = self.cursor.since(start);
        let pairs = tokens
            .windows(2)
            .take_while(|pair| pair[1].shares_line_with(pair[0]) && !pair[1].is("{"));
        let args = pairs.map(|pair| pair[1].clone()).collect();
        let last = self.cursor.current().span;
        let stanza = self.stanza();
        (stanza.args, stanza.span) = (args, stanza.span.to(last));
    }

    /// The record of the use being read.
    pub fn stanza(&mut self) -> &mut Stanza {
        if self.stanzas.is_empty() {
            let name = self.directives[0].name();
            self.stanzas.push(Stanza {
                name: name.clone(),
                span: name.span,
                is_read: true,
                ..Stanza::default()
            });
        }
        let last = self.stanzas.len() - 1;
        &mut self.stanzas[last]
    }

    /// From the name of the use being read to the cursor.
    pub fn span(&mut self) -> Span {
        let last = self.cursor.current().span;
        self.stanza().name.span.to(last)
    }

    fn once_only(&self, name: &Token, first: Span) -> Diagnostic {
        let message = format!("a server block can have only one `{}`", self.spec.name);
        let help = match self.spec.repeat_before {
            Some((change, Repeat::Once)) => format!("several are allowed {}", change.releases),
            _ => "merge the two into one".into(),
        };
        Diagnostic::fatal(Code::OnceOnly, name.span, message)
            .label(first, "the first is here")
            .help(help)
    }

    fn leftover(&self, word: &Token) -> Diagnostic {
        let name = self.spec.name;
        let on_own_line = !self
            .cursor
            .line_around(word.span)
            .iter()
            .any(|token| token.span < word.span);
        if word.is("{") && on_own_line {
            let message = format!("this `{{` must stand on the same line as `{name}`");
            return Diagnostic::fatal(Code::BlockStructure, word.span, message);
        }
        let error = match word.is("{") {
            true => self.error(word, format!("`{name}` takes no sub-block here")),
            false => self.error(word, format!("`{name}` does not expect `{word}` here")),
        };
        error.help(self.usage())
    }

    pub fn usage(&self) -> String {
        format!(
            "write `{}`",
            format!("{} {}", self.spec.name, self.spec.usage).trim_end()
        )
    }

    /// Records a problem without stopping.
    pub fn report(&mut self, mut problem: Diagnostic) {
        for secret in self
            .spec
            .secrets(self.cursor.line_around(problem.span).iter().copied())
        {
            if secret.span == problem.span {
                problem.message = problem.message.replace(&format!("`{secret}`"), "this word");
            }
        }
        let unknown = self
            .cursor
            .line_around(problem.span)
            .iter()
            .copied()
            .find(|token| token.unknown.is_some());
        let unknown = unknown.or_else(|| self.unknown_line_in(problem.span));
        match (problem.grade, unknown) {
            // The unknown word gets its own note, and may stand for any number of words.
            (Grade::Fatal, Some(token))
                if !matches!(problem.code, Code::OnceOnly | Code::NotInRelease) =>
            {
                self.handled.remove(&token.span);
            }
            _ => self.load.diagnostics.push(problem),
        }
    }

    /// If `span` starts at a directive's name, an unknown word in place of an option, which may be what it lacks.
    fn unknown_line_in(&self, span: Span) -> Option<&'a Token> {
        let directive = self.directives[self
            .starts
            .partition_point(|start| *start < self.cursor.position())
            .max(1)
            - 1];
        let mut pairs = directive
            .tokens
            .windows(2)
            .filter(|_| span.contains(directive.name().span));
        pairs
            .find(|pair| pair[1].unknown.is_some() && !pair[1].shares_line_with(&pair[0]))
            .map(|pair| &pair[1])
    }

    pub fn error(&self, token: &Token, message: impl Into<String>) -> Diagnostic {
        Diagnostic::fatal(Code::PluginArguments, token.span, message)
    }

    /// For a form of argument that only the releases of `change` accept. `what` names it, such as "`answer auto`".
    pub fn require(&self, change: &Change, token: &Token, what: &str) -> Result<()> {
        if self.has(change) {
            return Ok(());
        }
        let message = format!(
            "{what} {}; this is CoreDNS {}",
            change.releases.absence(self.release),
            self.release
        );
        Err(Diagnostic::fatal(Code::NotInRelease, token.span, message))
    }

    /// Refuses the name of a type or response code that is younger than the release.
    pub fn require_mnemonic(&self, word: &Token) -> Result<()> {
        let releases = crate::dns::codes::life(&word.text.to_uppercase());
        let change = Change {
            id: "",
            releases,
            summary: "",
            words: &[],
            migrate: None,
            is_spelling: true,
        };
        self.require(&change, word, &format!("`{word}`"))
    }

    /// Checks one argument of `owner`, a plugin or an option. An unknown word passes.
    pub fn check(&self, owner: &str, word: &Token, kind: Kind) -> Result<()> {
        if word.unknown.is_some() || kind.accepts(&word.text, self.release) {
            return Ok(());
        }
        let error = self.error(
            word,
            format!("`{owner}` expects {}, not `{word}`", kind.describe()),
        );
        let with_unit = format!("{word}s");
        let unit = matches!(kind, Kind::Duration(..)) && kind.accepts(&with_unit, self.release);
        Err(
            match nearest(&word.text, kind.words()).or(unit.then_some(&with_unit)) {
                Some(meant) => error
                    .help(format!("did you mean `{meant}`?"))
                    .suggest(meant),
                None => error,
            },
        )
    }

    /// The rest of the directive's own line, which must have so many words.
    pub fn args(&mut self, count: RangeInclusive<usize>) -> Result<Vec<&'a Token>> {
        let args = self.cursor.args();
        self.count(self.spec.name, &args, count)
            .map_err(|error| error.help(self.usage()))?;
        Ok(args)
    }

    /// For a directive that takes neither arguments nor a sub-block.
    pub fn bare(&mut self) -> Result<()> {
        self.args(0..=0)?;
        let refuse =
            |brace| Err(self.error(brace, format!("`{}` takes no sub-block", self.spec.name)));
        self.cursor.peek_arg().map_or(Ok(()), refuse)
    }

    /// The next word on the line, which `owner` cannot do without.
    pub fn arg(&mut self, owner: &str, kind: Kind) -> Result<&'a Token> {
        let Some(word) = self.cursor.arg() else {
            return Err(self.error(
                self.cursor.current(),
                format!("`{owner}` needs {} here", kind.describe()),
            ));
        };
        self.check(owner, word, kind).map(|()| word)
    }

    fn count(&self, owner: &str, args: &[&Token], count: RangeInclusive<usize>) -> Result<()> {
        let arguments = |number| match number {
            0 => "no arguments".into(),
            1 => "one argument".into(),
            _ => format!("{number} arguments"),
        };
        let least = *count.start();
        let most = *count.end();
        match args.get(most) {
            Some(brace) if brace.is("}") => {
                let message = format!(
                    "`{owner}` reads the rest of its line, so it takes this `}}` for an argument"
                );
                Err(Diagnostic::fatal(Code::BlockStructure, brace.span, message))
            }
            Some(extra) => {
                let limit = format!(
                    "{}{}",
                    if least < most { "at most " } else { "" },
                    arguments(most)
                );
                Err(self.error(
                    extra,
                    format!("`{owner}` takes {limit}, so `{extra}` is one too many"),
                ))
            }
            None if args.len() < least => {
                let limit = format!(
                    "{}{}",
                    if least < most { "at least " } else { "" },
                    arguments(least)
                );
                Err(self.error(self.cursor.current(), format!("`{owner}` needs {limit}")))
            }
            None => Ok(()),
        }
    }

    /// Promises that answers stay right though `word` may be unknown. Otherwise queries that reach the plugin are unknown.
    pub fn handles_unknown(&mut self, word: &Token) {
        self.handled
            .extend(word.unknown.as_ref().map(|_| word.span));
    }

    /// Whether CoreDNS starts depends on `need`.
    pub fn unchecked(&mut self, span: Span, need: &Need) {
        self.load
            .diagnostics
            .push(Diagnostic::unchecked(span, need));
    }

    /// Every query that reaches the plugin depends on `need`.
    pub fn blind(&mut self, span: Span, need: Need) {
        self.gap.get_or_insert(Gap { span, need });
    }

    pub fn assume(&mut self, assumption: String) {
        self.load.assumptions.push(Assumption::Stated(assumption));
    }
}
