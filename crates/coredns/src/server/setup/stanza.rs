//! A record of what the driver read, for rules and tools that treat all plugins alike.

use coreplan_syntax::{Span, Token};

use crate::spec::OptionSpec;

/// One use of a plugin.
#[derive(Clone, Debug, Default)]
pub struct Stanza {
    pub name: Token,
    pub args: Vec<Token>,
    pub options: Vec<OptionUse>,
    /// The whole directive, with its sub-block.
    pub span: Span,
    /// The words that were read as zones, valid or not.
    pub zone_words: Vec<Token>,
    pub files: Vec<FileUse>,
    /// False for a repeat that CoreDNS skips.
    pub is_read: bool,
}

#[derive(Clone, Debug)]
pub struct OptionUse {
    pub spec: &'static OptionSpec,
    pub name: Token,
    pub args: Vec<Token>,
}

impl OptionUse {
    pub fn span(&self) -> Span {
        self.args
            .last()
            .map_or(self.name.span, |last| self.name.span.to(last.span))
    }
}

impl Stanza {
    pub fn option(&self, name: &str) -> Option<&OptionUse> {
        self.options.iter().rfind(|option| option.spec.name == name)
    }

    /// The directive's own line, without a sub-block.
    pub fn head(&self) -> Span {
        self.args
            .last()
            .map_or(self.name.span, |last| self.name.span.to(last.span))
    }
}

#[derive(Clone, Debug)]
pub struct FileUse {
    /// Absolute, as CoreDNS sees it.
    pub path: String,
    pub span: Span,
    /// `None` if it was not supplied.
    pub exists: Option<bool>,
}
