//! Compose projects and Dockerfiles, each reduced to one service in Compose's own shape.

pub(crate) mod dockerfile;
pub(crate) mod ports;
pub(crate) mod project;
pub(crate) mod variables;
