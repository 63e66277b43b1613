//! From the user's files to configurations, with source maps both ways.
//!
//! [`discover`] reads files into [`Node`] trees and offers them to each carrier. A carrier drafts configurations, whose
//! texts are [`Located`]: each knows where its bytes stand in the user's files, and how to write an edit back.

mod carriers;
mod configuration;
mod container;
mod discover;
mod error;
mod files;
mod hcl;
mod image;
mod kustomize;
pub mod located;
mod made;
mod node;
mod object;
mod origin;
mod place;
mod placeholders;
pub mod platforms;
pub mod release;
mod settings;
pub mod settings_file;
mod surroundings;
mod terraform;
pub mod yaml;

pub use configuration::{Carrier, Configuration, Remark, Workload};
pub use container::{Container, Content, Mount};
pub use discover::{Discovery, Skipped, Unread, discover, selected};
pub use error::Error;
pub use files::{Changed, FileEntry, Files, MemoryFiles, STDIN};
pub use located::Located;
pub use node::{Node, Value};
pub use origin::{Changes, Generated, Origin};
pub use place::Place;
pub use platforms::Platform;
pub use settings::Settings;
