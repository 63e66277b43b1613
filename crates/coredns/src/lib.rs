//! How each CoreDNS release loads a Corefile and answers a query. Knows no YAML and no lint.
//!
//! [`load`] turns text and a [`Release`] into [`Servers`]; [`Servers::ask`] runs one query through them.
//!
//! Each module uses only those before it in this list: `release` and `suggest`, `go`, `dns`, `matcher`, `expr`,
//! `zones` and `world`, `server`, `plugins`, `load` and `core_changes`.

use critical_section as _;

#[macro_use]
pub mod release;

pub mod core_changes;
pub mod dns;
pub mod expr;
pub mod go;
mod load;
pub mod mapping;
mod matcher;
pub mod plugins;
pub mod server;
pub mod suggest;
mod text_index;
pub mod world;
pub mod zones;

pub use load::{load, loader};
pub use release::Release;
pub use server::{Servers, plugin, setup, spec};
pub use world::World;
