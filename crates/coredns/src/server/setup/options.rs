//! Reads a sub-block by the plugin's table of options.

use coreplan_syntax::{Code, Diagnostic, Directive, Need, Span, Token};

use super::{Kind, OptionUse, Result, Setup};
use crate::release::Releases;
use crate::server::changes::SUB_BLOCKS_END;
use crate::spec::{Args, OTHER, OptionSpec};
use crate::suggest::{nearest, one_of};

/// One line of a sub-block, with its arguments checked against the table.
#[derive(Debug)]
pub struct Opt<'a> {
    /// The table's name for it, which may be [`OTHER`].
    pub name: &'static str,
    pub token: &'a Token,
    /// Empty for [`Args::Custom`].
    pub args: Vec<&'a Token>,
}

impl Opt<'_> {
    pub fn span(&self) -> Span {
        self.args
            .last()
            .map_or(self.token.span, |last| self.token.span.to(last.span))
    }
}

impl<'a> Setup<'a> {
    /// Every use of the plugin in this block, as it is written.
    pub fn directives(&self) -> &'a [&'a Directive] {
        self.directives
    }

    /// Calls `apply` for each sound option in the sub-block that opens at the cursor, if one does.
    pub fn options(&mut self, mut apply: impl FnMut(&mut Self, Opt<'a>) -> Result<()>) {
        self.each_option(&mut apply);
    }

    /// Not generic, so that the plugins share one copy.
    fn each_option(&mut self, apply: &mut dyn FnMut(&mut Self, Opt<'a>) -> Result<()>) {
        let mut first = true;
        while let Some(token) = self.cursor.in_block() {
            first = false;
            let start = self.cursor.position();
            let spec = self.spec.option(&token.text, self.release);
            let result = match spec {
                Some(spec) => self.option_args(spec).and_then(|args| {
                    apply(
                        self,
                        Opt {
                            name: spec.name,
                            token,
                            args,
                        },
                    )
                }),
                None if self.may_be_new(token) => {
                    self.pass_over_new(token);
                    continue;
                }
                None => Err(self.unknown_option(token)),
            };
            if let Err(error) = result {
                self.report(error);
                self.cursor.skip_option();
            } else if let Some(spec) = spec {
                let args = self.cursor.since(start).iter().copied().cloned().collect();
                self.stanza().options.push(OptionUse {
                    spec,
                    name: token.clone(),
                    args,
                });
            }
        }
        let last = self.cursor.current();
        if !first && self.cursor.is_stranded() && !last.is("}") && !self.has(&SUB_BLOCKS_END) {
            let message = "an option swallowed the sub-block's `}`, so this release reads the last word for ever";
            self.report(
                Diagnostic::fatal(Code::BlockStructure, last.span, message)
                    .help("put the `}` on its own line"),
            );
        }
    }

    /// Whether `word` could be an option of a release that is newer than all that are known.
    fn may_be_new(&self, word: &Token) -> bool {
        let was_known = self
            .spec
            .options
            .iter()
            .any(|option| option.name == word.text);
        self.world.image.is_newer && !was_known && word.text.starts_with(char::is_alphabetic)
    }

    /// Skips such an option. Nothing is known of what the plugin then does.
    fn pass_over_new(&mut self, word: &Token) {
        let plugin = self.spec.name;
        let need = Need::remote(format!(
            "whether `{plugin}` gained an option `{word}` after {}",
            self.release
        ));
        let mut note = Diagnostic::unchecked(word.span, &need);
        note.help = self.unknown_option(word).help.clone();
        self.load.diagnostics.push(note);
        self.blind(word.span, need);
        self.cursor.skip_option();
    }

    /// Checks the options of a plugin that keeps none of their values.
    pub fn check_options(&mut self) {
        self.options(|setup, option| {
            for word in option.args.iter() {
                setup.handles_unknown(word);
            }
            Ok(())
        });
    }

    /// Refuses an option that this use of the plugin has had already.
    pub fn refuse_repeat(&mut self, option: &Opt) -> Result<()> {
        let Some(first) = self.stanza().option(option.name).map(OptionUse::span) else {
            return Ok(());
        };
        let error = self.error(
            option.token,
            format!("`{}` may be given only once", option.name),
        );
        Err(error.code(Code::OnceOnly).label(first, "the first is here"))
    }

    fn option_args(&mut self, spec: &OptionSpec) -> Result<Vec<&'a Token>> {
        let with_usage = |error: Diagnostic| match (&error.help, error.code) {
            (Some(_), _) => error,
            (None, Code::BlockStructure) => error.help("put the `}` on a line of its own"),
            (None, _) => error.help(format!("write `{}`", spec.synopsis())),
        };
        match &spec.args {
            Args::Custom => Ok(Vec::new()),
            Args::Take(kinds) => kinds
                .iter()
                .map(|kind| self.arg(spec.name, *kind).map_err(with_usage))
                .collect(),
            Args::Line(count, kinds) => {
                let args = self.cursor.args();
                self.count(spec.name, &args, count.clone())
                    .map_err(with_usage)?;
                for (at, word) in args.iter().enumerate() {
                    let kind = kinds
                        .get(at)
                        .or(kinds.last())
                        .copied()
                        .unwrap_or(Kind::Word);
                    self.check(spec.name, word, kind).map_err(with_usage)?;
                }
                Ok(args)
            }
        }
    }

    /// Says why `word` is no option here: it came later, went earlier, is misspelt, or belongs outside.
    pub fn unknown_option(&self, word: &Token) -> Diagnostic {
        let plugin = self.spec.name;
        let release = self.release;
        let lives = |at| {
            self.spec
                .options_in(at)
                .any(|option| option.name == word.text)
        };
        if let Some(life) = Releases::spanning(lives) {
            let message = format!(
                "`{word}` in `{plugin}` {}; this is CoreDNS {release}",
                life.absence(release)
            );
            return Diagnostic::fatal(Code::NotInRelease, word.span, message);
        }
        if word.is("{") {
            return Diagnostic::fatal(
                Code::BlockStructure,
                word.span,
                format!("options of `{plugin}` take no sub-block"),
            );
        }
        if let [first, ..] = self.cursor.line_around(word.span)
            && first.span != word.span
            && self.spec.option(&first.text, release).is_some()
        {
            return self.error(
                word,
                format!("`{first}` takes no further argument, and `{word}` is not an option"),
            );
        }
        let names = || {
            self.spec
                .options_in(release)
                .map(|option| option.name)
                .filter(|name| *name != OTHER)
        };
        let error = self.error(word, format!("`{plugin}` has no option `{word}`"));
        let head = self
            .stanzas
            .last()
            .map_or(word.span, |stanza| stanza.name.span);
        match nearest(&word.text, names()) {
            _ if word.span.source != head.source && release.has_plugin(&word.text) => {
                error.label(head, "its braces are still open").help(format!(
                    "`{word}` is a plugin: close the braces of `{plugin}`, or move it out of them"
                ))
            }
            _ if release.has_plugin(&word.text) => {
                error.help(format!("`{word}` is a plugin: move it out of the braces"))
            }
            Some(meant) => error
                .help(format!("did you mean `{meant}`?"))
                .suggest(meant),
            None if names().next().is_none() => error.help("it has no options in this release"),
            None => error.help(format!("expected {}", one_of(names()))),
        }
    }
}
