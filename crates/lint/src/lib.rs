//! The rules that `coreplan check` runs, and the fixes that they offer.

mod candidates;
mod examine;
mod finding;
mod fixes;
mod ignore;
mod policy;
mod problem;
mod rule;
pub mod rules;

pub use candidates::across_platforms;
pub use examine::{Examined, examine, findings, note_unused, unread};
pub use finding::{Finding, Fix, Identity, Label, Safety, Severity};
pub use policy::{Policy, unknown_rule_help};
pub use rule::Rule;
pub use rules::RuleId;
