//! The zones that a backend was written for.

use std::any::Any;

use coreplan_syntax::Span;

use crate::zones::Zones;

/// What one directive of a backend, or one of its zone files, sets out to answer.
#[derive(Clone)]
pub struct Claim<'a> {
    /// The directive's own line.
    pub span: Span,
    /// The zones, in lower case and with a final dot.
    pub zones: Vec<&'a str>,
    /// The zones in which a name that it lacks goes on to the next plugin. `None` if it has no such option.
    pub fallthrough: Option<&'a Zones>,
    pub coverage: Coverage,
    /// The settings of this one directive, in the plugin's own type.
    pub settings: &'a dyn Any,
}

/// Which of the names in its zones a backend answers, and what becomes of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// It answers the names that it lists or matches. Any other gets SERVFAIL.
    Listed,
    /// It holds a zone file. A name that is not in it gets NXDOMAIN.
    ZoneFile,
    /// It looks names up in a cluster or a database. A name that is not there gets NXDOMAIN.
    Store,
    /// It has an answer for every name, or asks a server that does.
    Everything,
}

impl<'a> Claim<'a> {
    /// The claim of a directive that has the usual zones and `fallthrough`.
    pub fn new(
        settings: &'a dyn Any,
        span: Span,
        coverage: Coverage,
        zones: &'a Zones,
        fallthrough: &'a Zones,
    ) -> Self {
        Self {
            span,
            zones: zones.names().collect(),
            fallthrough: Some(fallthrough),
            coverage,
            settings,
        }
    }

    /// The claim of a directive that sends all of `zone` to other servers.
    pub fn forwarding(settings: &'a dyn Any, span: Span, zone: &'a str) -> Self {
        Self {
            span,
            zones: vec![zone],
            fallthrough: None,
            coverage: Coverage::Everything,
            settings,
        }
    }
}
