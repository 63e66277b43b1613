//! The rules that `coreplan check` runs, and the fixes that they offer.

mod examine;
mod finding;
mod fixes;
mod ignore;
mod policy;
mod problem;
mod rule;
pub mod rules;

pub use examine::{Examined, across_platforms, examine, findings, note_unused, unread};
pub use finding::{Finding, Fix, Label, Safety, Severity};
pub use policy::{Policy, unknown_rule_help};
pub use rule::Rule;
