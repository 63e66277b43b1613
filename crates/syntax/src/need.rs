//! Things that were not supplied.

use std::fmt;
use std::sync::Arc;

/// Something that was not supplied, and how to supply it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need(Arc<(String, Option<String>)>);

impl Need {
    /// `what` is a noun phrase, such as "the file /etc/zone.db"; `flag` is the option that would supply it.
    pub fn new(what: impl Into<String>, flag: impl Into<String>) -> Self {
        Self(Arc::new((what.into(), Some(flag.into()))))
    }

    /// Something that no flag can supply, such as the contents of a remote backend.
    pub fn remote(what: impl Into<String>) -> Self {
        Self(Arc::new((what.into(), None)))
    }

    pub fn what(&self) -> &str {
        &self.0.0
    }

    pub fn flag(&self) -> Option<&str> {
        self.0.1.as_deref()
    }
}

impl fmt::Display for Need {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.flag() {
            Some(flag) => write!(out, "{} was not supplied ({flag})", self.what()),
            None => write!(out, "{} cannot be known offline", self.what()),
        }
    }
}
