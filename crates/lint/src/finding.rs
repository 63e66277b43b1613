//! What a rule found, as users see it.

use coreplan_analysis::{Location, Question, Secrets};
use coreplan_sources::text::Lowered;
use serde::{Deserialize, Serialize};

/// In bytes. Only a quoted word or list that is absurdly long takes a text past these.
const LONGEST_MESSAGE: usize = 600;

const LONGEST_HELP: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Advice, or something unchecked.
    Note,
    /// It runs, but not as meant.
    Warning,
    /// CoreDNS will not start or stay up, or its pod never becomes ready.
    Error,
}

impl Severity {
    /// `note`, `warning` or `error`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    #[serde(flatten)]
    pub location: Location,
    /// The names of the configurations that have it.
    pub configurations: Vec<String>,
    /// Other places that take part.
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// A query that shows it.
    pub witness: Option<Question>,
    pub fix: Option<Fix>,
}

impl Finding {
    /// Without secrets, and with the middle of any overlong text left out.
    #[doc(hidden)]
    pub fn fit_to_show(mut self, secrets: &Secrets) -> Self {
        let labels = self.labels.iter_mut().map(|label| &mut label.message);
        let short = labels
            .chain([&mut self.message])
            .chain(&mut self.notes)
            .chain(self.fix.iter_mut().map(|fix| &mut fix.title));
        for (text, most) in short
            .map(|text| (text, LONGEST_MESSAGE))
            .chain(self.help.iter_mut().map(|text| (text, LONGEST_HELP)))
        {
            *text = secrets.mask(text);
            if text.len() > most {
                text.replace_range(
                    text.floor_char_boundary(most / 3)
                        ..text.floor_char_boundary(text.len() - most / 3),
                    "…",
                );
            }
        }
        self.witness
            .take_if(|witness| secrets.mask(&witness.name) != witness.name);
        self
    }

    #[doc(hidden)]
    pub fn identity(&self) -> impl std::hash::Hash + Eq + use<> {
        let Location {
            file, line, column, ..
        } = &self.location;
        (
            self.rule,
            self.severity,
            file.clone(),
            *line,
            *column,
            self.message.clone(),
        )
    }
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Label {
    pub message: String,
    #[serde(flatten)]
    pub location: Location,
}

/// An edit that is known to remove a finding.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Fix {
    pub title: String,
    pub safety: Safety,
    #[serde(skip)]
    #[doc(hidden)]
    pub edits: Lowered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Safety {
    /// Every query that got an answer gets the same one.
    Safe,
    /// It changes answers, or guesses at what was meant.
    Unsafe,
}
