//! The list of differences between releases that belong to no one plugin.

use crate::release::Change;
use crate::{dns, expr, go, server, setup, zones};

/// What a list of changes is about.
#[derive(Clone, Copy)]
pub enum Subject {
    Server,
    Zones,
    ZoneFiles,
    Plugin(&'static str),
    /// Forms that a release either takes or refuses. The result is loaded, so these need no mention.
    Spelling,
}

/// The changes that belong to no one plugin.
pub const CORE: &[(&[&Change], Subject)] = &[
    (server::changes::CHANGES, Subject::Server),
    (zones::CHANGES, Subject::Zones),
    (dns::name::CHANGES, Subject::Zones),
    (dns::zonefile::CHANGES, Subject::ZoneFiles),
    (go::template::CHANGES, Subject::Plugin("template")),
    (expr::CHANGES, Subject::Plugin("view")),
    (go::CHANGES, Subject::Spelling),
    (go::regex::CHANGES, Subject::Spelling),
    (setup::mnemonic::CHANGES, Subject::Spelling),
];
