//! A loaded configuration, and the search for the queries that tell its parts apart.
//!
//! The rules and every command of coreplan build on these two.

mod loaded;
mod location;
mod question;
pub mod search;
mod secrets;

pub use loaded::{Loaded, SourceEdit};
pub use location::Location;
pub use question::{Question, server_text};
pub use secrets::Secrets;
