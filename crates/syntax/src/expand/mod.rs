//! Tokens to server blocks, by CoreDNS's rules. Unlike CoreDNS it goes on after an error.

mod import;
mod repair;
mod variables;

pub use import::Import;

use crate::token::Quoting;
use crate::{Assumption, Code, Diagnostic, Host, Need, Sources, Span, Text, Token};
use import::Importer;
use variables::substitute;

/// The parts of the language that differ between releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dialect {
    pub snippets: bool,
    pub limits_wildcards: bool,
    pub variables_in_directive_names: bool,
    pub imports_in_sub_blocks: bool,
    pub imports_empty_files: bool,
    pub guards_import_cycles: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Braces {
    AsWritten,
    /// Reads glued and missing braces as they were meant, and reports each. One slip then gives one error, at its
    /// cause. Only for input that is known not to load.
    AsMeant,
}

#[derive(Clone, Debug, Default)]
pub struct Expanded {
    pub sources: Sources,
    pub imports: Vec<Import>,
    pub blocks: Vec<Block>,
    /// Places between blocks where unknown text stands.
    pub gaps: Vec<Gap>,
    pub diagnostics: Vec<Diagnostic>,
    pub assumptions: Vec<Assumption>,
    /// How many braces [`Braces::AsMeant`] read otherwise than CoreDNS.
    pub repairs: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Empty for a block that CoreDNS checks for directive names and then drops.
    pub keys: Vec<Token>,
    pub directives: Vec<Directive>,
    pub gaps: Vec<Gap>,
    pub span: Span,
    pub braced: bool,
}

/// A directive's name, and all that follows it up to the end of its line or sub-block.
#[derive(Clone, Debug)]
pub struct Directive {
    pub tokens: Vec<Token>,
}

impl Directive {
    pub fn name(&self) -> &Token {
        &self.tokens[0]
    }
}

/// Unknown text that could hold whole lines: a file that was not supplied, or a placeholder on its own line.
#[derive(Clone, Debug)]
pub struct Gap {
    pub span: Span,
    pub need: Need,
}

/// Reads the Corefile `text`, which CoreDNS finds at `path`.
pub fn expand(
    path: &str,
    text: &Text,
    host: &dyn Host,
    dialect: Dialect,
    braces: Braces,
) -> Expanded {
    let mut importer = Importer::new(host, dialect, braces);
    let mut pending = importer.root(path, text);
    pending.reverse();
    let mut parser = Parser {
        pending,
        previous: None,
        importer,
        host,
        dialect,
    };
    while !parser.pending.is_empty() {
        parser.block();
    }
    parser.importer.out
}

struct Parser<'a> {
    /// The next token is last, so that an import costs only its own length.
    pending: Vec<Token>,
    /// The place of the token before the next, and whether it closes a block.
    previous: Option<(Token, bool)>,
    importer: Importer<'a>,
    host: &'a dyn Host,
    dialect: Dialect,
}

impl Parser<'_> {
    fn next_is(&self, word: &str) -> bool {
        self.pending.last().is_some_and(|next| next.is(word))
    }

    fn at_line_start(&self) -> bool {
        match (self.pending.last(), &self.previous) {
            (Some(next), Some((previous, _))) => next.starts_line_after(previous),
            _ => true,
        }
    }

    fn take(&mut self) -> Option<Token> {
        let token = self.pending.pop()?;
        self.previous = Some((token.with_text(""), token.is("}")));
        Some(token)
    }

    fn substitute(&mut self, token: &mut Token) {
        if let Err(endless) = substitute(token, self.host) {
            self.importer.out.diagnostics.push(endless);
        }
    }

    fn fail(&mut self, span: Span, message: &str, help: &str) {
        self.importer
            .out
            .diagnostics
            .push(Diagnostic::fatal(Code::BlockStructure, span, message).help(help));
    }

    fn gap(&mut self, span: Span, need: Need) -> Gap {
        self.importer
            .out
            .diagnostics
            .push(Diagnostic::unchecked(span, &need));
        Gap { span, need }
    }

    fn block(&mut self) {
        let keys = self.keys();
        let Some(span) = keys.first().or(self.pending.last()).map(|first| first.span) else {
            return;
        };
        if let [key] = &keys[..]
            && self.dialect.snippets
            && !self.pending.is_empty()
            && let Some(name) = key
                .text
                .strip_prefix('(')
                .and_then(|name| name.strip_suffix(')'))
        {
            return self.snippet(name, key.span);
        }
        let open = self.next_is("{").then(|| self.take()).flatten();
        let mut block = Block {
            keys,
            span,
            braced: open.is_some(),
            ..Block::default()
        };
        self.directives(&mut block);
        let (last, closed) = self.previous.clone().unwrap_or_default();
        block.span = span.to(last.span);
        // At the end of the file CoreDNS looks only at the last token, so a sub-block's `}` serves twice.
        if let Some(open) = open
            && !closed
        {
            self.never_closed(open.span, &last);
        }
        self.importer.out.blocks.push(block);
    }

    fn never_closed(&mut self, open: Span, last: &Token) {
        let reported = |known: &Diagnostic| known.message.ends_with("is never closed");
        if self.importer.out.diagnostics.last().is_some_and(reported) {
            return;
        }
        if last.quoting == Quoting::Unclosed {
            let quote = Span::new(
                last.span.source,
                last.span.range().start..last.span.range().start + 1,
            );
            self.fail(
                quote,
                "this quote is never closed",
                "add the closing `\"`; a `\\` before it escapes it",
            );
        } else {
            self.fail(
                open,
                "this `{` is never closed",
                "add a `}` on a line of its own",
            );
        }
    }

    fn keys(&mut self) -> Vec<Token> {
        let mut keys = Vec::new();
        let mut comma = None;
        while let Some(mut key) = self.pending.last().cloned() {
            self.substitute(&mut key);
            if key.is("import") && self.at_line_start() {
                let gap = self.import();
                self.importer.out.gaps.extend(gap);
                continue;
            }
            if key.is("{") {
                break;
            }
            self.take();
            if let Some(need) = key.unknown.clone()
                && keys.is_empty()
                && !key.text.ends_with(',')
                && self.at_line_start()
                && !self.next_is("{")
            {
                let gap = self.gap(key.span, need);
                self.importer.out.gaps.push(gap);
                continue;
            }
            if !key.text.is_empty() {
                comma = key.text.ends_with(',').then_some(key.span);
                key.text
                    .truncate(key.text.len() - usize::from(comma.is_some()));
                keys.push(key);
            }
            if comma.is_none() && self.at_line_start() {
                break;
            }
        }
        if let Some(span) = comma {
            self.fail(
                span,
                "a comma promises another zone, but none follows",
                "remove the comma",
            );
        }
        keys
    }

    fn snippet(&mut self, name: &str, key: Span) {
        if !self.next_is("{") {
            return self.fail(
                key,
                "a snippet needs braces",
                &format!("write `({name}) {{`, its lines, and `}}`"),
            );
        }
        let mut depth = 0_usize;
        let mut tokens = Vec::new();
        while let Some(token) = self.take() {
            depth = depth + usize::from(token.is("{")) - usize::from(token.is("}"));
            if depth == 0 {
                return self.importer.define(name, key, tokens.split_off(1));
            }
            tokens.push(token);
        }
        self.never_closed(tokens[0].span, &tokens[tokens.len() - 1]);
    }

    fn directives(&mut self, block: &mut Block) {
        while !self.pending.is_empty() {
            if self.next_is("}") {
                self.take();
                return;
            }
            if self.next_is("import") {
                block.gaps.extend(self.import());
                continue;
            }
            let directive = self.directive(&mut block.gaps);
            match directive.name().unknown.clone() {
                Some(need) => block.gaps.push(self.gap(directive.name().span, need)),
                None => block.directives.push(directive),
            }
        }
    }

    fn directive(&mut self, gaps: &mut Vec<Gap>) -> Directive {
        let mut tokens: Vec<Token> = self.take().into_iter().collect();
        if self.dialect.variables_in_directive_names {
            self.substitute(&mut tokens[0]);
        }
        let mut open = Vec::new();
        while let Some(next) = self.pending.last() {
            let span = next.span;
            let starts_line = self.at_line_start();
            if next.is("{") {
                open.push(span);
            } else if starts_line && open.is_empty() {
                break;
            } else if next.is("}") && open.pop().is_none() {
                let message = "the `}` that closes a server block must start its line";
                self.fail(span, message, "move it to a line of its own");
                break;
            } else if next.is("import") && starts_line && self.dialect.imports_in_sub_blocks {
                gaps.extend(self.import());
                continue;
            }
            if let Some(mut token) = self.pending.pop() {
                self.substitute(&mut token);
                self.previous = Some((token.with_text(""), token.is("}")));
                tokens.push(token);
            }
        }
        if let Some(open) = open.pop() {
            self.never_closed(open, &tokens[tokens.len() - 1]);
        }
        Directive { tokens }
    }

    /// Replaces the `import` line that comes next with what it names.
    fn import(&mut self) -> Option<Gap> {
        let mut line = vec![self.pending.pop()?];
        while let Some(word) = self
            .pending
            .pop_if(|next| next.shares_line_with(&line[line.len() - 1]))
        {
            line.push(word);
        }
        let span = line[0].span.to(line[line.len() - 1].span);
        let [keyword, target] = &mut line[..] else {
            let message = "`import` takes exactly one file, pattern or snippet name";
            self.importer
                .out
                .diagnostics
                .push(Diagnostic::fatal(Code::BadImport, span, message));
            self.pending.extend(line.pop_if(|last| last.is("}")));
            return None;
        };
        self.substitute(target);
        match self.importer.import(keyword, target) {
            Ok(tokens) => self.pending.extend(tokens.into_iter().rev()),
            Err(need) => return Some(self.gap(target.span, need)),
        }
        None
    }
}
