//! How each CoreDNS release loads a Corefile and answers a query. Knows no YAML and no lint.
//!
//! [`load`] turns text and a [`Release`] into [`Servers`]; [`Servers::ask`] runs one query through them.

use critical_section as _;

#[macro_use]
pub mod release;

pub mod dns;
pub mod go;
pub mod plugin;
pub mod plugins;
pub mod server;
pub mod setup;
pub mod spec;
pub mod suggest;
pub mod world;
pub mod zones;

pub use release::Release;
pub use server::{Servers, load};
pub use world::World;
