//! Why a job could not be done.
#![warn(missing_docs)]

use std::fmt;

use coreplan_syntax::Diagnostic;
use serde::Serialize;

use crate::text::{Location, Place};

/// Input that coreplan cannot work with. A Corefile that is merely wrong gives findings instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

/// What kind of failure an error is. Programs should decide by this, since the wording of messages may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, a setting or an argument cannot be used as it is.
    Invalid,
    /// A file or folder that was named does not exist.
    NotFound,
    /// The input passes one of the limits in the manual.
    Limit,
    /// The input was understood and the answer is no: an edit was refused, or the server would not start.
    Refusal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    /// The cause, after the place if there is one.
    message: String,
    cause: String,
    help: Option<String>,
    place: Option<Place>,
}

impl Error {
    /// An error of the kind [`ErrorKind::Invalid`], which has no place.
    pub fn new(message: impl Into<String>) -> Self {
        let message: String = message.into();
        Self(Box::new(Details {
            kind: ErrorKind::Invalid,
            cause: message.clone(),
            message,
            help: None,
            place: None,
        }))
    }

    #[doc(hidden)]
    pub fn at(place: &Place, message: impl fmt::Display) -> Self {
        let mut error = Self::new(format!("{place}: {message}"));
        error.0.cause = message.to_string();
        error.0.place = Some(place.clone());
        error
    }

    /// The input passes one of the limits in the manual.
    #[doc(hidden)]
    pub fn past_limit(place: &Place, message: impl fmt::Display) -> Self {
        Self::at(place, message).limit()
    }

    /// The same error, reported at the setting that led to it.
    pub(crate) fn caused_at(self, place: &Place) -> Self {
        let mut error = Self::at(place, self.message());
        error.0.kind = self.0.kind;
        error.0.help = self.0.help;
        error
    }

    /// Adds advice on what to do about the error.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Makes it an error of the kind [`ErrorKind::NotFound`].
    pub fn not_found(mut self) -> Self {
        self.0.kind = ErrorKind::NotFound;
        self
    }

    /// Makes it an error of the kind [`ErrorKind::Limit`], with help that says so.
    pub fn limit(mut self) -> Self {
        self.0.kind = ErrorKind::Limit;
        self.with_help("this is one of coreplan's limits")
    }

    /// Makes it an error of the kind [`ErrorKind::Refusal`].
    pub fn refusal(mut self) -> Self {
        self.0.kind = ErrorKind::Refusal;
        self
    }

    /// What kind of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Whether its kind is [`ErrorKind::Refusal`].
    pub fn is_refusal(&self) -> bool {
        self.0.kind == ErrorKind::Refusal
    }

    /// The range in the user's files that the error is about, if it has one.
    pub fn location(&self) -> Option<Location> {
        self.place().cloned().map(Location::new)
    }

    pub(crate) fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// What is wrong, without the place.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// What is wrong, after `FILE:LINE:COLUMN: ` if the error has a place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Advice on what to do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.message())?;
        if let Some(help) = self.help() {
            write!(out, "; {help}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

impl From<Diagnostic<Place>> for Error {
    fn from(diagnostic: Diagnostic<Place>) -> Self {
        let error = Self::at(&diagnostic.span, &diagnostic.message);
        diagnostic.help.iter().fold(error, Self::with_help)
    }
}
