//! A loaded configuration, and the search for the queries that tell its parts apart.
//!
//! The rules and every command of coreplan build on these two.

mod loaded;
mod question;
mod releases;
pub mod search;
mod secrets;
pub mod sets;

pub use coreplan_sources::Location;
pub use loaded::{Loaded, SourceEdit, refusal_to_start};
pub use question::{Question, server_text};
pub use secrets::{Quotation, Secrets, secret_words};
