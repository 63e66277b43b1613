//! The Corefile language, with no knowledge of any plugin.
//!
//! One lexer feeds two readers. [`Tree`] keeps every byte and is what edits aim at. [`expand`] follows imports and
//! variables the way CoreDNS does, and yields the tokens that plugins see.

mod diagnostic;
pub mod edit;
mod expand;
pub mod format;
mod host;
mod import;
mod lex;
pub mod path;
mod repair;
mod source;
mod token;
mod tree;
mod variables;

pub use diagnostic::{Code, Diagnostic, Grade};
pub use edit::Edit;
pub use expand::{Block, Braces, Dialect, Directive, Expanded, Gap, expand};
pub use host::{Entry, Host, Lookup, MemoryHost, Need};
pub use import::{Import, ImportId};
pub use lex::{Lexeme, LexemeKind, quote};
pub use source::{Hole, LARGEST_TEXT, Source, SourceId, Sources, Span, Text, excess};
pub use token::Token;
pub use tree::{Body, Node, Shape, Tree, Word};
