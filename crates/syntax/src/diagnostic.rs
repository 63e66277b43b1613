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

/// Boxed, since each `?` on the way out of a plugin's setup would copy all of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
pub struct Details {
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
    fn new(grade: Grade, rule: &'static str, span: Span, message: String) -> Self {
        Self(Box::new(Details { grade, rule, span, message, labels: Vec::new(), help: None, suggestion: None }))
    }

    pub fn fatal(rule: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self::new(Grade::Fatal, rule, span, message.into())
    }

    pub fn crash(rule: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self::new(Grade::Crash, rule, span, message.into())
    }

    pub fn unchecked(span: Span, need: &Need) -> Self {
        let unchecked = |why| Self::new(Grade::Unchecked, "unchecked", span, why);
        match need.flag() {
            Some(flag) => {
                unchecked(format!("not checked: {} was not supplied", need.what())).help(format!("pass {flag}"))
            }
            None => unchecked(format!("not checked: {need}")),
        }
    }

    pub fn too_large(span: Span, message: impl Into<String>) -> Self {
        Self::new(Grade::TooLarge, "too-large", span, message.into())
    }

    pub fn rule(mut self, rule: &'static str) -> Self {
        self.rule = rule;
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
