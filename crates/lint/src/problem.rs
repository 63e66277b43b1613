//! A finding as a rule drafts it.

use coreplan_analysis::search::Probe;
use coreplan_analysis::{Loaded, Location, Question, SourceEdit};
use coreplan_sources::{Carrier, Node, Place, Remark};
use coreplan_syntax::{Diagnostic, Edit, Grade, SourceId, Span};

use crate::finding::{Finding, Fix, Label, Safety, Severity};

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

#[derive(Clone, Debug)]
pub struct Problem {
    pub at: At,
    message: String,
    /// In place of the rule's own.
    severity: Option<Severity>,
    labels: Vec<(At, String)>,
    notes: Vec<String>,
    help: Option<String>,
    witness: Option<Question>,
    pub cure: Option<ProposedFix>,
}

/// A fix that has not been tried yet.
#[derive(Clone, Debug)]
pub struct ProposedFix {
    title: String,
    safety: Safety,
    pub edits: Vec<SourceEdit>,
}

impl Problem {
    pub fn new(at: impl Into<At>, message: impl Into<String>) -> Self {
        let (labels, notes) = Default::default();
        Self {
            at: at.into(),
            message: message.into(),
            severity: None,
            labels,
            notes,
            help: None,
            witness: None,
            cure: None,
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

    /// `None` for advice about text that the platform supplies, which the user did not write.
    pub(super) fn into_finding(
        self,
        rule: &'static str,
        usual: Severity,
        loaded: &Loaded,
    ) -> Option<Finding> {
        let severity = self.severity.unwrap_or(usual);
        let label = |(at, message): (At, String)| Label {
            message,
            location: Location::new(at.place(loaded)),
        };
        let mut labels: Vec<Label> = self.labels.into_iter().map(label).collect();
        let mut location = Location::new(self.at.place(loaded));
        if location.place.is_preset() && loaded.configuration.carrier != Carrier::Stock {
            let own = labels
                .iter()
                .map(|label| &label.location)
                .find(|location| !location.place.is_preset())
                .cloned();
            let own = own.or((severity > Severity::Note)
                .then(|| Location::new(loaded.configuration.home.clone())))?;
            labels.push(Label {
                message: "the platform's line".into(),
                location: std::mem::replace(&mut location, own),
            });
        }
        let fix = self.cure.map(|cure| Fix {
            title: cure.title,
            safety: cure.safety,
            edits: loaded.aimed(&cure.edits),
        });
        let Self {
            message,
            notes,
            help,
            witness,
            ..
        } = self;
        let configurations = Vec::new();
        Some(Finding {
            rule,
            severity,
            message,
            location,
            configurations,
            labels,
            notes,
            help,
            witness,
            fix,
        })
    }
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
            ..Self::new(diagnostic.span, &diagnostic.message)
        };
        let suggest = |problem: Self, edit: &Edit| {
            problem.fix(
                format!("write `{}`", edit.text.trim()),
                Safety::Unsafe,
                diagnostic.span.source,
                [edit.clone()],
            )
        };
        diagnostic
            .suggestion
            .iter()
            .fold(problem.severity(severity), suggest)
    }
}

impl From<&Remark> for Problem {
    fn from(remark: &Remark) -> Self {
        Self {
            help: remark.help.clone(),
            ..Self::new(remark.place.clone(), &remark.message)
        }
    }
}
