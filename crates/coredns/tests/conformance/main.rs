//! Compares the model with CoreDNS: with recordings of it, and with what its source says.

mod cluster;
mod expr;
mod filters;
mod go_regex;
mod recordings;
mod remote_backends;
mod tables;
mod timelines;
mod unrecorded;
mod zone_files;
mod zone_migrations;
