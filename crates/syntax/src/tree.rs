//! A lossless view of one file as lines and braces. Any text has a tree, and the tree gives the text back.

use std::fmt;
use std::iter::Peekable;
use std::ops::Range;

use crate::lex::{Lexeme, LexemeKind, lex};
use crate::source::Text;

/// Braces below this depth are kept as plain words. Plugins see only two levels.
const MAX_NESTING: usize = 32;

/// What a file's top level holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Server blocks, snippets and imports.
    Blocks,
    /// Directives or options, as in a file that is imported inside a block.
    Lines,
}

#[derive(Clone, Debug)]
pub struct Tree {
    pub text: Text,
    pub lexemes: Vec<Lexeme>,
    pub nodes: Vec<Node>,
}

/// A server block, directive or option.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// A block's keys, or a name and its arguments. Empty before a lone `{`.
    pub words: Vec<Word>,
    pub body: Option<Body>,
    /// From the first word to the last word or brace.
    pub range: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    /// Missing in a server block written without braces.
    pub open: Option<Range<usize>>,
    pub nodes: Vec<Node>,
    pub close: Option<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    /// Without quotes. Variables are not replaced.
    pub text: String,
    pub range: Range<usize>,
    pub starts_line: bool,
}

impl Node {
    pub fn name(&self) -> &str {
        self.words.first().map_or("", |word| &word.text)
    }

    pub fn arguments(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn children(&self) -> &[Node] {
        self.body.as_ref().map_or(&[], |body| &body.nodes)
    }
}

impl Tree {
    pub fn parse(text: &Text, shape: Shape) -> Self {
        let lexemes = lex(text);
        let mut starts_line = true;
        let words = lexemes.iter().filter_map(|lexeme| {
            starts_line |= lexeme.kind == LexemeKind::Newline;
            let value = lexeme.value(&text.content)?.into_owned();
            Some(Word {
                text: value,
                range: lexeme.range.clone(),
                starts_line: std::mem::take(&mut starts_line),
            })
        });
        let mut reader = Reader {
            words: words.peekable(),
            text,
        };
        let mut nodes = Vec::new();
        while reader.words.peek().is_some() {
            nodes.push(if shape == Shape::Blocks {
                reader.block()
            } else {
                reader.line(1)
            });
        }
        Self {
            text: text.clone(),
            lexemes,
            nodes,
        }
    }

    pub fn content(&self) -> &str {
        &self.text.content
    }

    /// The nodes that hold the byte at `offset`, outermost first.
    pub fn path_to(&self, offset: usize) -> Vec<&Node> {
        fn holding(nodes: &[Node], offset: usize) -> Option<&Node> {
            nodes
                .get(nodes.partition_point(|node| node.range.end <= offset))
                .filter(|node| node.range.start <= offset)
        }
        std::iter::successors(holding(&self.nodes, offset), |node| {
            holding(node.children(), offset)
        })
        .collect()
    }

    /// The innermost node that holds the byte at `offset`.
    pub fn node_at(&self, offset: usize) -> Option<&Node> {
        self.path_to(offset).pop()
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.lexemes
            .iter()
            .try_for_each(|lexeme| out.write_str(&self.content()[lexeme.range.clone()]))
    }
}

struct Reader<'a, Words: Iterator<Item = Word>> {
    words: Peekable<Words>,
    text: &'a Text,
}

impl<Words: Iterator<Item = Word>> Reader<'_, Words> {
    fn brace(&mut self, brace: &str) -> Option<Range<usize>> {
        self.words
            .next_if(|word| word.text == brace)
            .map(|word| word.range)
    }

    fn block(&mut self) -> Node {
        let mut keys: Vec<Word> = Vec::new();
        while let Some(key) = self.words.next_if(|word| {
            word.text != "{"
                && keys
                    .last()
                    .is_none_or(|last| !word.starts_line || last.text.ends_with(','))
        }) {
            keys.push(key);
        }
        let open = self.brace("{");
        let stands_alone = |first: &Word| {
            matches!(&*first.text, "import" | "}")
                || (keys.len() == 1 && self.text.hole_in(&first.range).is_some())
        };
        let body =
            (open.is_some() || !keys.first().is_some_and(stands_alone)).then(|| self.body(open, 1));
        node(keys, body)
    }

    fn body(&mut self, open: Option<Range<usize>>, depth: usize) -> Body {
        let mut nodes = Vec::new();
        while self.words.peek().is_some_and(|word| word.text != "}") {
            nodes.push(self.line(depth));
        }
        Body {
            open,
            nodes,
            close: self.brace("}"),
        }
    }

    fn line(&mut self, depth: usize) -> Node {
        let opens = |word: &Word| word.text == "{" && depth < MAX_NESTING;
        let mut words: Vec<Word> = Vec::new();
        while let Some(word) = self.words.next_if(|word| {
            !opens(word) && (words.is_empty() || !word.starts_line && word.text != "}")
        }) {
            words.push(word);
        }
        let body = self
            .words
            .next_if(opens)
            .map(|open| self.body(Some(open.range), depth + 1));
        node(words, body)
    }
}

fn node(words: Vec<Word>, body: Option<Body>) -> Node {
    let inner = body.iter().flat_map(|body| {
        body.open
            .iter()
            .chain(body.nodes.last().map(|last| &last.range))
            .chain(body.close.iter())
    });
    let mut parts = words.iter().map(|word| &word.range).chain(inner);
    let first = parts.next().cloned().unwrap_or_default();
    let range = first.start..parts.last().map_or(first.end, |last| last.end);
    Node { words, body, range }
}
