//! What every rule consists of.

use coreplan_analysis::Loaded;

use crate::finding::Severity;
use crate::problem::Problem;

pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    /// One line.
    pub summary: &'static str,
    /// What goes wrong, and when the rule stays silent.
    pub explanation: &'static str,
    pub cure: &'static str,
    /// Files on which it fires, in the format of the rule's cases. A test runs it.
    pub example: &'static str,
    pub check: Check,
}

/// What a rule looks for, besides what the loader and the carriers report under its name.
pub enum Check {
    Nothing,
    /// Runs even if the Corefile has errors.
    Always(fn(&Loaded) -> Vec<Problem>),
    /// Runs unless the Corefile is known not to load, since part of it is missing then.
    IfItStarts(fn(&Loaded) -> Vec<Problem>),
}
