//! Corefiles in the indented strings of a Nix file, such as NixOS's `services.coredns.config`.
//!
//! Nix is not evaluated. An interpolation is a hole, which all of the file's other code may decide.

use std::ops::Range;
use std::sync::Arc;

use coreplan_syntax::{Edit, Hole, Need};
use rnix::SyntaxKind;

use crate::document::{Node, Value};
use crate::text::{Builder, Codec, Located, Lowered, Verbatim, narrow};

/// The `kind` of the document that stands for a Nix file.
pub(crate) const KIND: &str = "NixModule";

struct Token<'a> {
    kind: SyntaxKind,
    text: &'a str,
    range: Range<usize>,
}

/// A document with the file's indented `strings`, and the `options` that it sets for CoreDNS besides.
pub(crate) fn read(file: &Located) -> Node {
    let mut start = 0;
    let mut tokens = Vec::new();
    for (kind, text) in rnix::tokenize(file.content()) {
        if !matches!(
            kind,
            SyntaxKind::TOKEN_WHITESPACE | SyntaxKind::TOKEN_COMMENT
        ) {
            tokens.push(Token {
                kind,
                text,
                range: start..start + text.len(),
            });
        }
        start += text.len();
    }
    let node = |range: Range<usize>, value| Node {
        value,
        source: file.clone(),
        range,
    };
    let mut strings = Vec::new();
    let mut code = Vec::new();
    let mut rest = &tokens[..];
    while let Some(token) = rest.first() {
        let length = if token.kind == SyntaxKind::TOKEN_STRING_START && token.text == "''" {
            let length = nested(
                rest,
                SyntaxKind::TOKEN_STRING_START,
                SyntaxKind::TOKEN_STRING_END,
            );
            strings.push(&rest[..length]);
            length
        } else {
            code.push(token);
            1
        };
        rest = &rest[length..];
    }
    let need = Need::new(
        "the value of this Nix expression",
        "the Corefile that `nix eval` prints, with --via",
    );
    let need = need.based_on(
        &code
            .iter()
            .map(|token| token.text)
            .collect::<Vec<_>>()
            .join(" "),
    );
    let strings = strings.into_iter().map(|tokens| {
        node(
            tokens[0].range.clone(),
            Value::Text(string(file, tokens, &need)),
        )
    });
    let whole = node(0..0, Value::Null);
    let options = options(&code).map(|(range, text)| node(range, Value::Null).made_text(&text));
    whole.made_map([
        ("kind", Some(whole.made_text(KIND))),
        ("strings", Some(whole.made_list(strings))),
        ("options", options),
    ])
}

/// How many tokens there are up to the one that closes the first.
fn nested(tokens: &[Token], open: SyntaxKind, close: SyntaxKind) -> usize {
    let mut depth = 0;
    let is_last = |token: &Token| {
        depth += i64::from(token.kind == open) - i64::from(token.kind == close);
        depth == 0
    };
    tokens
        .iter()
        .position(is_last)
        .map_or(tokens.len(), |last| last + 1)
}

/// The code of every binding that names `coredns`, with the place of the first.
fn options(code: &[&Token]) -> Option<(Range<usize>, String)> {
    let first = code.iter().find(|token| token.text == "coredns")?;
    let mut text = String::new();
    let mut depth = None;
    for token in code {
        depth = match (depth, token.text) {
            (None, "coredns") => Some(0),
            (Some(0), ";" | "}") => None,
            (Some(depth), "{") => Some(depth + 1),
            (Some(depth), "}") => Some(depth - 1),
            (depth, _) => depth,
        };
        if depth.is_some() {
            text.push_str(token.text);
            text.push(' ');
        }
    }
    Some((first.range.clone(), text))
}

/// The text of an indented string. It keeps its indentation, which means nothing in a Corefile.
fn string(file: &Located, tokens: &[Token], need: &Need) -> Located {
    let mut builder = Builder::default();
    let mut holes = Vec::new();
    let mut rest = &tokens[1..];
    while let Some(token) = rest.first() {
        let mut length = 1;
        if token.kind == SyntaxKind::TOKEN_STRING_CONTENT {
            unescape(&mut builder, file, token.range.clone());
        } else if token.kind == SyntaxKind::TOKEN_INTERPOL_START {
            length = nested(
                rest,
                SyntaxKind::TOKEN_INTERPOL_START,
                SyntaxKind::TOKEN_INTERPOL_END,
            );
            let start = builder.content().len();
            builder.copy(file, token.range.start..rest[length - 1].range.end);
            holes.push(Hole {
                range: start..builder.content().len(),
                need: need.clone(),
            });
        }
        rest = &rest[length..];
    }
    builder.finish(Arc::new(Indented)).with_holes(holes)
}

/// Two single quotes start an escape, since they would otherwise end the string.
fn unescape(builder: &mut Builder, file: &Located, mut range: Range<usize>) {
    while let Some(found) = file.content()[range.clone()].find("''") {
        let start = range.start + found;
        builder.copy(file, range.start..start);
        let mut after = file.content()[start + 2..range.end].chars();
        let (meaning, length) = match (after.next(), after.next()) {
            (Some('\''), _) => ("''".to_string(), 3),
            (Some('\\'), Some('n')) => ("\n".into(), 4),
            (Some('\\'), Some('t')) => ("\t".into(), 4),
            (Some('\\'), Some(other)) => (other.into(), 3 + other.len_utf8()),
            _ => (String::new(), 2),
        };
        range.start = start + length;
        builder.stand_for(&meaning, file, start..range.start);
    }
    builder.copy(file, range);
}

struct Indented;

impl Codec for Indented {
    fn lower(&self, text: &Located, edits: &[Edit]) -> Result<Lowered, String> {
        let has_marks = |text: &str| text.contains("''") || text.contains("${");
        if edits
            .iter()
            .any(|edit| has_marks(&narrow(text.content(), edit).text))
        {
            return Err("this text would need escapes in a Nix string".into());
        }
        Verbatim.lower(text, edits)
    }
}
