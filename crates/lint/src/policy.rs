//! The rules that a configuration's settings turn off, or give another severity.

use std::collections::HashMap;

use coreplan_coredns::suggest::nearest;
use coreplan_sources::{Error, Settings};

use crate::finding::{Finding, Severity};
use crate::rules::RuleId;

/// For a rule, its new severity, or `None` if it is ignored.
#[derive(Default)]
pub struct Policy(HashMap<RuleId, Option<Severity>>);

impl Policy {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        let rule = |name: &str| {
            let unknown = || {
                Error::new(format!("there is no rule `{name}`")).with_help(unknown_rule_help(name))
            };
            RuleId::from_name(name).ok_or_else(unknown)
        };
        let mut choices = HashMap::new();
        for (name, word) in &settings.severity {
            let severity = [Severity::Error, Severity::Warning, Severity::Note]
                .into_iter()
                .find(|severity| severity.name() == word);
            let unknown = || Error::new(format!("`{word}`, given for `{name}`, is not a severity"));
            let severity = severity
                .ok_or_else(|| unknown().with_help("write `error`, `warning` or `note`"))?;
            choices.insert(rule(name)?, Some(severity));
        }
        for name in &settings.ignore {
            choices.insert(rule(name)?, None);
        }
        Ok(Self(choices))
    }

    pub fn apply(&self, finding: Finding) -> Option<Finding> {
        let severity = self
            .0
            .get(&finding.rule)
            .copied()
            .unwrap_or(Some(finding.severity))?;
        Some(Finding {
            severity,
            ..finding
        })
    }
}

/// The help for a name that is no rule's.
pub fn unknown_rule_help(name: &str) -> String {
    let meant = nearest(name, RuleId::ALL.iter().map(|rule| rule.name()));
    meant.map_or("`coreplan explain` lists the rules".into(), |meant| {
        format!("did you mean `{meant}`?")
    })
}
