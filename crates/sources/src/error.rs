//! Why a job could not be done.

use std::fmt;

use crate::text::Place;

/// Input that coreplan cannot work with. A Corefile that is merely wrong gives findings instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    message: String,
    cause: String,
    help: Option<String>,
    is_refusal: bool,
    /// Where `message` says that it is.
    place: Option<Place>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        let message: String = message.into();
        Self(Box::new(Details {
            cause: message.clone(),
            message,
            help: None,
            is_refusal: false,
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

    /// The place in the user's files that the error is about, if it has one.
    pub(crate) fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// The message without its place.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// The input passes one of the limits in the manual.
    #[doc(hidden)]
    pub fn past_limit(place: &Place, message: impl fmt::Display) -> Self {
        Self::at(place, message).with_help("this is one of coreplan's limits")
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    #[doc(hidden)]
    pub fn refusal(mut self) -> Self {
        self.0.is_refusal = true;
        self
    }

    /// Whether the input was understood and the answer is no: an edit was refused, or the server would not start.
    pub fn is_refusal(&self) -> bool {
        self.0.is_refusal
    }

    /// The cause, after its place if it has one.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The way out.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0.message)?;
        self.0
            .help
            .iter()
            .try_for_each(|help| write!(out, "; {help}"))
    }
}

impl std::error::Error for Error {}
