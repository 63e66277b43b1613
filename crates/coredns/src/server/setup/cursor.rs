//! Walks a plugin's tokens with the moves that CoreDNS's plugins have, so that their quirks come for free.

use coreplan_syntax::Token;

#[derive(Debug)]
pub struct Cursor<'a> {
    tokens: Vec<&'a Token>,
    /// How many tokens have been consumed.
    taken: usize,
    in_block: bool,
}

impl<'a> Cursor<'a> {
    /// `tokens` is never empty: it starts with the plugin's name.
    pub(super) fn new(tokens: Vec<&'a Token>) -> Self {
        Self {
            tokens,
            taken: 0,
            in_block: false,
        }
    }

    /// The token consumed last.
    pub fn current(&self) -> &'a Token {
        self.tokens[self.taken.saturating_sub(1)]
    }

    /// The next token, wherever it stands (`Next` in Go).
    pub fn token(&mut self) -> Option<&'a Token> {
        let token = self.tokens.get(self.taken)?;
        self.taken += 1;
        Some(token)
    }

    pub fn peek_arg(&self) -> Option<&'a Token> {
        self.tokens
            .get(self.taken)
            .copied()
            .filter(|next| self.taken == 0 || next.shares_line_with(self.current()))
    }

    /// The next token on this line, even a brace (`NextArg`).
    pub fn arg(&mut self) -> Option<&'a Token> {
        self.peek_arg().and_then(|_| self.token())
    }

    /// The rest of the line, up to any `{` (`RemainingArgs`).
    pub fn args(&mut self) -> Vec<&'a Token> {
        std::iter::from_fn(|| {
            self.peek_arg()
                .filter(|next| !next.is("{"))
                .and_then(|_| self.token())
        })
        .collect()
    }

    /// The next token inside the sub-block that opens on this line. The first `}` ends it (`NextBlock`).
    pub fn in_block(&mut self) -> Option<&'a Token> {
        if !self.in_block {
            self.peek_arg().filter(|next| next.is("{"))?;
            self.token();
        }
        let token = self.token()?;
        self.in_block = !token.is("}");
        self.in_block.then_some(token)
    }

    /// Whether the tokens ran out inside a sub-block, because an option swallowed its `}`.
    pub(super) fn is_stranded(&self) -> bool {
        self.in_block && self.taken == self.tokens.len()
    }

    pub fn position(&self) -> usize {
        self.taken
    }

    pub(super) fn since(&self, position: usize) -> &[&'a Token] {
        &self.tokens[position..self.taken]
    }

    /// After an error, goes on from `position` outside any sub-block.
    pub(super) fn resume_at(&mut self, position: usize) {
        (self.taken, self.in_block) = (position.min(self.tokens.len()), false);
    }

    /// After an error, skips the rest of an option's line and any block of its own.
    pub(super) fn skip_option(&mut self) {
        if self.current().is("}") {
            self.taken -= 1;
            return;
        }
        let mut depth = usize::from(self.current().is("{"));
        while (depth > 0 || self.peek_arg().is_some_and(|next| !next.is("}")))
            && let Some(token) = self.token()
        {
            depth = depth + usize::from(token.is("{")) - usize::from(token.is("}"));
        }
    }

    /// The tokens on the same line as the one at or before `span`'s start.
    pub(super) fn line_around(&self, span: coreplan_syntax::Span) -> &[&'a Token] {
        let consumed = &self.tokens[..self.taken];
        let at = consumed
            .iter()
            .rposition(|token| span.contains(token.span))
            .unwrap_or(self.taken.saturating_sub(1));
        let joined = |index: &usize| self.tokens[*index].shares_line_with(self.tokens[*index - 1]);
        let start = (1..=at).rev().find(|index| !joined(index)).unwrap_or(0);
        let end = (at + 1..self.tokens.len())
            .find(|index| !joined(index))
            .unwrap_or(self.tokens.len());
        &self.tokens[start..end]
    }
}
