//! What a rule found, as users see it.
#![warn(missing_docs)]

use coreplan_analysis::{Location, Question, Secrets};
use coreplan_sources::text::Lowered;
use coreplan_syntax::Supply;
use serde::{Deserialize, Serialize};

use crate::rules::RuleId;

/// The limit in bytes, which a message passes only if it quotes an absurdly long word or list.
const LONGEST_MESSAGE: usize = 600;

const LONGEST_HELP: usize = 2000;

/// How grave a finding is.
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

/// One thing that is wrong, doubtful or unchecked.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// The rule that found it. In JSON it is the rule's name.
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub rule: RuleId,
    /// How grave it is, after the settings have had their say.
    pub severity: Severity,
    /// What goes wrong, in one sentence.
    pub message: String,
    /// Where it is in the user's files.
    #[serde(flatten)]
    pub location: Location,
    /// The names of the configurations that have it.
    pub configurations: Vec<String>,
    /// Other places that take part.
    pub labels: Vec<Label>,
    /// Facts about CoreDNS that explain it.
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
    /// What `help` asks you to supply, if it asks for a file, a value or a plugin's declaration.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub supply: Option<Supply>,
    /// A query that shows it.
    pub witness: Option<Question>,
    /// An edit that removes it.
    pub fix: Option<Fix>,
    /// The words that it points at, and whatever else the rule says that it is about.
    #[serde(skip)]
    pub(crate) subject: String,
}

/// Tells a finding from others, whatever the wording of its message and the number of its line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    rule: RuleId,
    severity: Severity,
    subject: String,
}

impl Finding {
    /// Masks the secrets in the finding's texts, and leaves out the middle of any that is overlong.
    #[doc(hidden)]
    pub fn fit_to_show(mut self, secrets: &Secrets) -> Self {
        let fit = |text: &mut String, limit: usize| {
            *text = secrets.mask(text);
            if text.len() > limit {
                let start = text.floor_char_boundary(limit / 3);
                let end = text.floor_char_boundary(text.len() - limit / 3);
                text.replace_range(start..end, "…");
            }
        };
        fit(&mut self.message, LONGEST_MESSAGE);
        for label in &mut self.labels {
            fit(&mut label.message, LONGEST_MESSAGE);
        }
        for note in &mut self.notes {
            fit(note, LONGEST_MESSAGE);
        }
        if let Some(fix) = &mut self.fix {
            fit(&mut fix.title, LONGEST_MESSAGE);
        }
        // It repeats a word of the help, which must not escape the mask.
        if self
            .help
            .as_ref()
            .is_some_and(|help| secrets.mask(help) != *help)
        {
            self.supply = None;
        }
        if let Some(help) = &mut self.help {
            fit(help, LONGEST_HELP);
        }
        self.subject = secrets.mask(&self.subject);
        self.witness
            .take_if(|witness| secrets.mask(&witness.name) != witness.name);
        self
    }

    /// What stays the same when the finding's line moves or its message is reworded.
    #[doc(hidden)]
    pub fn identity(&self) -> Identity {
        Identity {
            rule: self.rule,
            severity: self.severity,
            subject: self.subject.clone(),
        }
    }

    /// Equal for two findings that would be printed alike, so that a report gives only one.
    #[doc(hidden)]
    pub fn appearance(&self) -> impl std::hash::Hash + Eq + use<> {
        (
            self.rule,
            self.severity,
            self.location.to_string(),
            self.message.clone(),
        )
    }
}

/// Another place that takes part in a finding.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Label {
    /// The part that it plays.
    pub message: String,
    /// Where it is.
    #[serde(flatten)]
    pub location: Location,
}

/// An edit that is known to remove a finding.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Fix {
    /// What the edit does.
    pub title: String,
    /// Whether `--fix` applies it without `--unsafe-fixes`.
    pub safety: Safety,
    #[serde(skip)]
    #[doc(hidden)]
    pub edits: Lowered,
}

/// Whether a fix can change answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Safety {
    /// Every query that got an answer gets the same one.
    Safe,
    /// It changes answers, or guesses at what was meant.
    Unsafe,
}
