//! Things that were not supplied.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

/// Something that was not supplied, and how to supply it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Need(Arc<NeedDetails>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct NeedDetails {
    what: String,
    flag: Option<String>,
    supply: Option<Supply>,
    basis: String,
}

/// What the user could supply, for a program that offers its own way to do so.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Supply {
    /// A file that CoreDNS reads, which the setting `mount` supplies.
    File {
        /// Its absolute path in the container.
        path: String,
    },
    /// The files that an `import` pattern matches, which the setting `mount` supplies.
    Files {
        /// The pattern, as an absolute path in the container.
        pattern: String,
    },
    /// A variable in CoreDNS's environment, which the setting `env` supplies.
    Variable {
        /// The variable's name.
        name: String,
    },
    /// The value of a placeholder, which the setting `var` supplies.
    Placeholder {
        /// The placeholder's name.
        name: String,
    },
    /// An out-of-tree plugin, which the setting `plugin` declares.
    Plugin {
        /// The plugin's name.
        name: String,
    },
}

impl Need {
    /// `what` is a noun phrase, such as "the file /etc/zone.db"; `flag` is the option that would supply it.
    pub fn new(what: impl Into<String>, flag: impl Into<String>) -> Self {
        Self(Arc::new(NeedDetails {
            what: what.into(),
            flag: Some(flag.into()),
            supply: None,
            basis: String::new(),
        }))
    }

    /// The value of the placeholder `name`.
    pub fn placeholder(what: impl Into<String>, name: &str) -> Self {
        Self::new(what, format!("--var {name}=VALUE"))
            .met_by(Supply::Placeholder { name: name.into() })
    }

    /// Something that no flag can supply, such as the contents of a remote backend.
    pub fn remote(what: impl Into<String>) -> Self {
        Self(Arc::new(NeedDetails {
            what: what.into(),
            flag: None,
            supply: None,
            basis: String::new(),
        }))
    }

    /// Adds the source text that decides the missing value. Two needs with different text are different needs.
    pub fn based_on(mut self, source: &str) -> Self {
        Arc::make_mut(&mut self.0).basis.push_str(source);
        self
    }

    /// Says what would meet the need, unless nothing can.
    pub fn met_by(mut self, supply: Supply) -> Self {
        if self.0.flag.is_some() {
            Arc::make_mut(&mut self.0).supply = Some(supply);
        }
        self
    }

    pub fn supply(&self) -> Option<&Supply> {
        self.0.supply.as_ref()
    }

    pub fn what(&self) -> &str {
        &self.0.what
    }

    pub fn flag(&self) -> Option<&str> {
        self.0.flag.as_deref()
    }

    /// The source text that decides the missing value. It may hold secrets, so it is compared and never shown.
    pub fn basis(&self) -> &str {
        &self.0.basis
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

/// Something that loading took for granted, since it could not be verified.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// An `import` pattern is taken to match nothing, since its folder was not supplied.
    EmptyImport {
        written: String,
        /// The pattern as an absolute path.
        pattern: String,
        need: Need,
    },
    /// Anything that is only ever shown, as a clause.
    Stated(String),
}

impl fmt::Display for Assumption {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::EmptyImport { written, need, .. } => {
                write!(out, "`import {written}` matches no file")?;
                need.flag().map_or(Ok(()), |flag| write!(out, " ({flag})"))
            }
            Self::Stated(clause) => out.write_str(clause),
        }
    }
}
