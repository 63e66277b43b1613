//! Ansible's templates, rendered with the variables that the repository gives each host.
//!
//! Nothing is run. A playbook is flattened into a list of tasks, and the tasks that render a
//! template are looked at one by one. A variable is worked out only when a template asks for it,
//! from the definitions that are in force at that task. What only a run could tell, such as a fact
//! or a lookup, makes the tag or the region that uses it unknown.

mod deployment;
mod inventory;
mod jinja;
mod patterns;
mod playbook;
mod project;
mod reader;
mod tasks;
mod variables;

pub(crate) use deployment::{Deployment, Written};
pub(crate) use project::deployments;
