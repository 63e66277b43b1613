//! Reads the user's files into configurations, with source maps in both directions.
//!
//! [`discover`] parses files into [`Node`] trees and offers them to each carrier, which is a reader for one kind of
//! file that holds a Corefile. A carrier drafts configurations, whose texts are [`Located`]: each knows where its bytes
//! stand in the user's files, and how to write an edit back.

mod carriers;
mod configuration;
mod container;
mod discover;
mod document;
mod error;
mod files;
mod hcl;
mod image;
mod kustomize;
mod library;
mod placeholders;
pub mod platforms;
pub mod release;
mod settings;
pub mod settings_file;
mod sniff;
mod surroundings;
mod tags;
mod terraform;
pub mod text;
mod write_back;

pub use configuration::{Carrier, Changes, Configuration, Generated, Origin, Remark, Workload};
pub use container::{Container, Content, Mount};
pub use discover::{Discovery, Skipped, Unread, discover, selected};
pub use document::{Node, Value, yaml};
pub use error::{Error, ErrorKind};
pub use files::{Changed, FileEntry, Files, MemoryFiles, STDIN};
pub use platforms::Platform;
pub use settings::Settings;
pub use text::{Located, Location, Place};
pub use write_back::lower;
