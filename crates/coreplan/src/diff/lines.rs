//! A block's directives as plain words, free of layout, comments and imports.

use coreplan_analysis::{Loaded, secret_words};
use coreplan_coredns::server::Block;
use coreplan_syntax::{Span, Token, quote};

pub struct Directive<'a> {
    pub tokens: &'a [Token],
    /// The first is the directive's own line. Braces are left out.
    pub lines: Vec<&'a [Token]>,
}

impl<'a> Directive<'a> {
    pub fn all(block: &'a Block) -> Vec<Self> {
        block
            .written
            .directives
            .iter()
            .map(|directive| Self::new(&directive.tokens))
            .collect()
    }

    fn new(tokens: &'a [Token]) -> Self {
        let runs = tokens.split(|token| token.is("{") || token.is("}"));
        let mut lines: Vec<_> = runs
            .flat_map(|run| run.chunk_by(|word, next| next.shares_line_with(word)))
            .collect();
        if lines.is_empty() {
            lines.push(tokens);
        }
        Self { tokens, lines }
    }

    pub fn name(&self) -> &'a str {
        &self.tokens[0].text
    }

    pub fn words(&self) -> Vec<Vec<&'a str>> {
        self.lines.iter().map(|line| words(line)).collect()
    }

    /// One of its lines as it is written, without secrets or the values of variables.
    pub fn show(&self, at: usize, loaded: &Loaded) -> String {
        let secrets = secret_words(self.tokens);
        let is_secret = |token: &Token| secrets.iter().any(|secret| secret.span == token.span);
        let word = |token: &Token| {
            if is_secret(token) {
                "***"
            } else {
                loaded.servers.sources.slice(token.span)
            }
        };
        self.lines[at]
            .iter()
            .map(word)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

pub fn words(line: &[Token]) -> Vec<&str> {
    line.iter().map(|token| token.text.as_str()).collect()
}

/// Text that CoreDNS would read as the same words.
pub fn spell(line: &[Token]) -> String {
    line.iter()
        .map(|token| quote(&token.text))
        .collect::<Vec<_>>()
        .join(" ")
}

/// From the first token to the last one in the same file.
pub fn extent(tokens: &[Token]) -> Span {
    let first = tokens.first().map(|token| token.span).unwrap_or_default();
    let follows =
        |span: &Span| span.source == first.source && span.range().start >= first.range().start;
    tokens
        .iter()
        .map(|token| token.span)
        .rfind(follows)
        .map_or(first, |last| first.to(last))
}
