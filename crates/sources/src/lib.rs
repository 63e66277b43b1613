//! Reads the user's files into configurations, with source maps in both directions.
//!
//! [`discover`] parses files into [`Node`] trees and offers them to each carrier, which is a reader for one kind of
//! file that holds a Corefile. A carrier drafts configurations, whose texts are [`Located`]: each knows where its bytes
//! stand in the user's files, and how to write an edit back.

mod ansible;
mod carriers;
pub mod case_file;
mod charts;
mod cluster_files;
mod configuration;
mod container;
mod described;
mod discover;
mod docker;
mod document;
mod dump;
mod error;
mod external_plugins;
mod files;
mod hcl;
mod image;
mod kustomize;
mod library;
mod nix;
mod placeholders;
pub mod platforms;
mod record;
pub mod release;
mod rendering;
mod settings;
pub mod settings_file;
mod sniff;
mod surroundings;
mod tags;
mod terraform;
pub mod text;
mod unevaluated;
mod write_back;

pub use configuration::{
    Branches, Carrier, Changes, Cluster, Configuration, Generated, Origin, PortMapping, Workload,
};
pub use container::{Container, Content, Mount};
pub use discover::{
    Discovery, FileKind, Skipped, Stray, Unread, Unreadable, discover, file_kind, selected,
};
pub use document::{Node, Value, yaml};
pub use dump::Abridger;
pub use error::{Error, ErrorKind};
pub use external_plugins::{PluginEffect, PluginSettings, PluginZones};
pub use files::{Changed, FileEntry, Files, MemoryFiles, STDIN};
pub use platforms::Platform;
pub use record::{Feed, Gap, GapKind, Record};
pub use settings::Settings;
pub use sniff::is_test_file;
pub use terraform::state_before;
pub use text::{Abridged, Located, Location, Place};
pub use write_back::lower;
