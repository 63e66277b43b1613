//! What stands in the way of a load.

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

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub grade: Grade,
    /// The name under which users see it.
    pub rule: &'static str,
    pub span: Span,
    pub message: String,
    /// Other places that take part, such as the first of two duplicates.
    pub labels: Vec<(Span, String)>,
    pub help: Option<String>,
    /// A likely cure, such as the nearest valid name.
    pub suggestion: Option<Edit>,
}

impl Diagnostic {
    pub fn fatal(rule: &'static str, span: Span, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { grade: Grade::Fatal, rule, span, message, labels: Vec::new(), help: None, suggestion: None }
    }

    pub fn crash(rule: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self { grade: Grade::Crash, ..Self::fatal(rule, span, message) }
    }

    pub fn unchecked(span: Span, need: &Need) -> Self {
        let (message, help) = match need.flag() {
            Some(flag) => (format!("not checked: {} was not supplied", need.what()), Some(format!("pass {flag}"))),
            None => (format!("not checked: {need}"), None),
        };
        Self { grade: Grade::Unchecked, help, ..Self::fatal("unchecked", span, message) }
    }

    pub fn too_large(span: Span, message: impl Into<String>) -> Self {
        Self { grade: Grade::TooLarge, ..Self::fatal("too-large", span, message) }
    }

    pub fn rule(self, rule: &'static str) -> Self {
        Self { rule, ..self }
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    pub fn help(self, text: impl Into<String>) -> Self {
        Self { help: Some(text.into()), ..self }
    }

    /// Offers to put `text` in place of the offending span.
    pub fn suggest(self, text: impl Into<String>) -> Self {
        Self { suggestion: Some(Edit::new(self.span.range(), text)), ..self }
    }
}
