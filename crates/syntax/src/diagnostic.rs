//! What stands in the way of a load.

use std::ops::{Deref, DerefMut};

use crate::{Edit, Need, Span, Supply};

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

/// Something wrong or unknown, at a [`Span`] of what CoreDNS reads or at another kind of place.
///
/// It is boxed, since each `?` on the way out of a plugin's setup would copy all of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic<At = Span>(Box<Details<At>>);

#[derive(Clone, Debug, PartialEq)]
pub struct Details<At = Span> {
    pub grade: Grade,
    pub code: Code,
    pub span: At,
    pub message: String,
    /// Other places that take part, such as the first of two duplicates.
    pub labels: Vec<(At, String)>,
    pub help: Option<String>,
    /// What the help asks the user to supply.
    pub supply: Option<Supply>,
    /// A likely cure, such as the nearest valid name.
    pub suggestion: Option<Edit>,
}

impl<At> Diagnostic<At> {
    pub fn new(grade: Grade, code: Code, span: At, message: String) -> Self {
        Self(Box::new(Details {
            grade,
            code,
            span,
            message,
            labels: Vec::new(),
            help: None,
            supply: None,
            suggestion: None,
        }))
    }

    pub fn fatal(code: Code, span: At, message: impl Into<String>) -> Self {
        Self::new(Grade::Fatal, code, span, message.into())
    }

    pub fn crash(code: Code, span: At, message: impl Into<String>) -> Self {
        Self::new(Grade::Crash, code, span, message.into())
    }

    pub fn unchecked(span: At, need: &Need) -> Self {
        let unchecked = |why| Self::new(Grade::Unchecked, Code::Unchecked, span, why);
        match need.flag() {
            Some(flag) => unchecked(format!("not checked: {} was not supplied", need.what()))
                .help(format!("pass {flag}"))
                .settled_by(need.supply().cloned()),
            None => unchecked(format!("not checked: {need}")),
        }
    }

    pub fn too_large(span: At, message: impl Into<String>) -> Self {
        Self::new(Grade::TooLarge, Code::TooLarge, span, message.into())
    }

    pub fn code(mut self, code: Code) -> Self {
        self.code = code;
        self
    }

    pub fn label(mut self, span: At, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    pub fn settled_by(mut self, supply: Option<Supply>) -> Self {
        self.supply = supply;
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help = Some(text.into());
        self
    }
}

impl Diagnostic {
    /// Offers to put `text` in place of the offending span.
    pub fn suggest(mut self, text: impl Into<String>) -> Self {
        self.suggestion = Some(Edit::new(self.span.range(), text));
        self
    }
}

impl<At> Deref for Diagnostic<At> {
    type Target = Details<At>;

    fn deref(&self) -> &Details<At> {
        &self.0
    }
}

impl<At> DerefMut for Diagnostic<At> {
    fn deref_mut(&mut self) -> &mut Details<At> {
        &mut self.0
    }
}
