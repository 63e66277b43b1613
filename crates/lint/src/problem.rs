//! A finding as a rule drafts it.

use coreplan_analysis::search::Probe;
use coreplan_analysis::{Loaded, Location, Question, SourceEdit};
use coreplan_sources::{Carrier, Node, Place};
use coreplan_syntax::{Diagnostic, Edit, Grade, SourceId, Span, Supply};

use crate::finding::{Finding, Fix, Label, Safety, Severity};
use crate::rules::RuleId;

/// Words that CoreDNS reads, or a place around them, such as a field of the Deployment.
#[derive(Clone, Debug)]
pub enum At {
    Span(Span),
    Place(Place),
}

impl From<Span> for At {
    fn from(span: Span) -> Self {
        Self::Span(span)
    }
}

impl From<Place> for At {
    fn from(place: Place) -> Self {
        Self::Place(place)
    }
}

impl From<&Node> for At {
    fn from(node: &Node) -> Self {
        Self::Place(node.place())
    }
}

impl At {
    pub fn place(&self, loaded: &Loaded) -> Place {
        match self {
            Self::Span(span) => loaded.place(*span),
            Self::Place(place) => place.clone(),
        }
    }
}

/// What a rule found, before it is placed in the user's files and its fix is tried.
#[derive(Clone, Debug)]
pub struct Problem {
    pub at: At,
    message: String,
    /// What it is about, where the words that it points at do not tell it from another problem.
    about: String,
    /// The severity, if it is not the rule's usual one.
    severity: Option<Severity>,
    labels: Vec<(At, String)>,
    notes: Vec<String>,
    help: Option<String>,
    supply: Option<Supply>,
    pub witness: Option<Question>,
    pub cure: Option<ProposedFix>,
}

/// A fix that has not been tried yet.
#[derive(Clone, Debug)]
pub struct ProposedFix {
    title: String,
    pub safety: Safety,
    pub edits: Vec<SourceEdit>,
}

impl Problem {
    pub fn new(at: impl Into<At>, message: impl Into<String>) -> Self {
        Self {
            at: at.into(),
            message: message.into(),
            about: String::new(),
            severity: None,
            labels: Vec::new(),
            notes: Vec::new(),
            help: None,
            supply: None,
            witness: None,
            cure: None,
        }
    }

    /// Names what the problem is about, so that `check --base` calls it new when that changes.
    pub fn about(self, about: impl Into<String>) -> Self {
        Self {
            about: about.into(),
            ..self
        }
    }

    /// Like [`Self::witness`], for a query that must be sent over TCP.
    pub fn witness_over_tcp(self, probe: &Probe) -> Self {
        let mut question = probe.question();
        question.tcp = true;
        Self {
            witness: Some(question),
            ..self
        }
    }

    pub fn severity(self, severity: Severity) -> Self {
        Self {
            severity: Some(severity),
            ..self
        }
    }

    pub fn label(mut self, at: impl Into<At>, text: impl Into<String>) -> Self {
        self.labels.push((at.into(), text.into()));
        self
    }

    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    pub fn help(self, text: impl Into<String>) -> Self {
        Self {
            help: Some(text.into()),
            ..self
        }
    }

    pub fn witness(self, probe: &Probe) -> Self {
        Self {
            witness: Some(probe.question()),
            ..self
        }
    }

    /// Proposes edits to one source. They are offered only if they remove the problem; `title` is the help either way.
    pub fn fix(
        self,
        title: impl Into<String>,
        safety: Safety,
        source: SourceId,
        edits: impl IntoIterator<Item = Edit>,
    ) -> Self {
        let title = title.into();
        let edits = edits.into_iter().map(|edit| (source, edit)).collect();
        Self {
            help: self.help.or(Some(title.clone())),
            cure: Some(ProposedFix {
                title,
                safety,
                edits,
            }),
            ..self
        }
    }

    /// Places the problem in the user's files. A note about the platform's own lines alone gives no finding.
    pub(super) fn into_finding(self, rule: RuleId, loaded: &Loaded) -> Option<Finding> {
        let severity = self.severity.unwrap_or(rule.rule().severity);
        let label = |(at, message): (At, String)| Label {
            message,
            location: Location::new(at.place(loaded)),
        };
        let mut labels: Vec<Label> = self.labels.into_iter().map(label).collect();
        let mut location = Location::new(self.at.place(loaded));
        let subject = format!("{}\n{}", first_words(&location.place), self.about);
        if location.place.is_preset() && loaded.configuration.carrier != Carrier::Stock {
            let own = match labels
                .iter()
                .find(|label| !label.location.place.is_preset())
            {
                Some(label) => label.location.clone(),
                None if severity == Severity::Note => return None,
                None => Location::new(loaded.configuration.home.clone()),
            };
            labels.push(Label {
                message: "the platform's line".into(),
                location: std::mem::replace(&mut location, own),
            });
        }
        let fix = self.cure.map(|proposed| Fix {
            title: proposed.title,
            safety: proposed.safety,
            edits: loaded.aimed(&proposed.edits),
        });
        Some(Finding {
            rule,
            severity,
            message: self.message,
            location,
            configurations: Vec::new(),
            labels,
            notes: self.notes,
            help: self.help,
            supply: self.supply,
            witness: self.witness,
            fix,
            subject,
        })
    }
}

/// The words on the first line of a place, with one space between them.
pub(crate) fn first_words(place: &Place) -> String {
    /// A minified file is one long line, of which this many words are enough.
    const MAX_WORDS: usize = 32;
    let text = place.content().get(place.range.clone()).unwrap_or_default();
    let line = text.lines().next().unwrap_or_default();
    let words: Vec<&str> = line.split_whitespace().take(MAX_WORDS).collect();
    words.join(" ")
}

impl From<&Diagnostic> for Problem {
    fn from(diagnostic: &Diagnostic) -> Self {
        let severity = if diagnostic.grade == Grade::Unchecked {
            Severity::Note
        } else {
            Severity::Error
        };
        let labels = diagnostic
            .labels
            .iter()
            .map(|(span, text)| (At::Span(*span), text.clone()))
            .collect();
        let problem = Self {
            labels,
            help: diagnostic.help.clone(),
            supply: diagnostic.supply.clone(),
            ..Self::new(diagnostic.span, &diagnostic.message)
        };
        let problem = problem.severity(severity);
        match &diagnostic.suggestion {
            Some(edit) => problem.fix(
                format!("write `{}`", edit.text.trim()),
                Safety::Unsafe,
                diagnostic.span.source,
                [edit.clone()],
            ),
            None => problem,
        }
    }
}

impl From<Diagnostic<Place>> for Problem {
    fn from(diagnostic: Diagnostic<Place>) -> Self {
        let problem = Self {
            help: diagnostic.help.clone(),
            supply: diagnostic.supply.clone(),
            ..Self::new(diagnostic.span.clone(), &diagnostic.message)
        };
        match diagnostic.grade {
            Grade::Unchecked => problem.severity(Severity::Note),
            _ => problem,
        }
    }
}
