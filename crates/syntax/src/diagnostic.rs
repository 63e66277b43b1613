//! What stands in the way of a load.

use std::ops::{Deref, DerefMut};

use crate::{Edit, Need, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grade {
    /// CoreDNS refuses the configuration.
    Fatal,
    /// It loads, and then the process exits.
    Crash,
    /// Whether it loads depends on something that was not supplied.
    Unchecked,
    /// The input is past one of coreplan's own limits, so there is no verdict.
    TooLarge,
}

/// The kind of a diagnostic. Each is reported under the rule of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    /// A zone file that CoreDNS cannot load.
    ZoneFile,
    /// An `import` that CoreDNS cannot follow.
    BadImport,
    /// Braces or lines that do not form the blocks that were meant.
    BlockStructure,
    /// Two server blocks for one zone and address.
    DuplicateZone,
    /// A file that the container does not have.
    FileNotMounted,
    /// A host name where CoreDNS needs an address.
    ForwardHostname,
    /// An upstream that leads back to the server itself.
    ForwardLoop,
    /// A file around the Corefile that cannot be parsed.
    InvalidFile,
    /// A plugin or an option that the release does not have.
    NotInRelease,
    /// A second use of something that may be given only once.
    OnceOnly,
    /// Arguments that a plugin refuses.
    PluginArguments,
    /// A zone, scheme or port that CoreDNS refuses in the head of a block.
    ServerKey,
    /// Input that is past one of the limits of coreplan.
    TooLarge,
    /// Something that depends on what was not supplied.
    Unchecked,
    /// A variable whose value names itself.
    VariableLoop,
    /// A block with a `view` after the plain block for its zone.
    ViewOrder,
}

/// Boxed, since each `?` on the way out of a plugin's setup would copy all of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
pub struct Details {
    pub grade: Grade,
    pub code: Code,
    pub span: Span,
    pub message: String,
    /// Other places that take part, such as the first of two duplicates.
    pub labels: Vec<(Span, String)>,
    pub help: Option<String>,
    /// A likely cure, such as the nearest valid name.
    pub suggestion: Option<Edit>,
}

impl Diagnostic {
    fn new(grade: Grade, code: Code, span: Span, message: String) -> Self {
        Self(Box::new(Details {
            grade,
            code,
            span,
            message,
            labels: Vec::new(),
            help: None,
            suggestion: None,
        }))
    }

    pub fn fatal(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self::new(Grade::Fatal, code, span, message.into())
    }

    pub fn crash(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self::new(Grade::Crash, code, span, message.into())
    }

    pub fn unchecked(span: Span, need: &Need) -> Self {
        let unchecked = |why| Self::new(Grade::Unchecked, Code::Unchecked, span, why);
        match need.flag() {
            Some(flag) => unchecked(format!("not checked: {} was not supplied", need.what()))
                .help(format!("pass {flag}")),
            None => unchecked(format!("not checked: {need}")),
        }
    }

    pub fn too_large(span: Span, message: impl Into<String>) -> Self {
        Self::new(Grade::TooLarge, Code::TooLarge, span, message.into())
    }

    pub fn code(mut self, code: Code) -> Self {
        self.code = code;
        self
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help = Some(text.into());
        self
    }

    /// Offers to put `text` in place of the offending span.
    pub fn suggest(mut self, text: impl Into<String>) -> Self {
        self.suggestion = Some(Edit::new(self.span.range(), text));
        self
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}
