//! The Corefile language, with no knowledge of any plugin.
//!
//! One lexer feeds two readers. [`Tree`] keeps every byte and is what edits aim at. [`expand`] follows imports and
//! variables the way CoreDNS does, and yields the tokens that plugins see.

mod diagnostic;
pub mod edit;
mod expand;
pub mod format;
mod host;
mod lex;
mod need;
pub mod path;
mod source;
mod token;
mod tree;

pub use diagnostic::{Code, Diagnostic, Grade};
pub use edit::Edit;
pub use expand::{Block, Braces, Dialect, Directive, Expanded, Gap, Import, expand};
pub use host::{Entry, Host, Lookup, MemoryHost, Obstacle, obstacle};
pub use lex::{Lexeme, LexemeKind, quote};
pub use need::{Assumption, Need, Supply};
pub use source::{Hole, LARGEST_TEXT, Source, SourceId, Sources, Span, Text, excess};
pub use token::{ImportId, Token};
pub use tree::{Body, Node, Shape, Tree, Word};
