//! What could not be evaluated on the way from values to objects, as entries for the record.

use coreplan_coredns::go::template::Fault;

use super::template::{Doubt, Failure};
use crate::document::Node;
use crate::error::Error;
use crate::record::{Feed, Gap, GapKind};
use crate::text::Located;

const RENDER_IT: &str = "check the rendered chart with --via 'helm template …'";

/// Values that `entry` names or holds, and that cannot be read.
pub(super) fn unread_values(entry: &Node) -> Gap {
    let what = "these values, which may change the configuration";
    Gap::new(GapKind::Values, entry, what, RENDER_IT)
}

/// Something that `entry` asks for, which coreplan does not do.
pub(super) fn unfollowed(kind: GapKind, entry: &Node, what: &str) -> Gap {
    Gap::new(kind, entry, what, RENDER_IT)
}

/// A file of values or a template's output that is no valid YAML.
pub(super) fn invalid(kind: GapKind, error: &Error, source: &Located) -> Gap {
    let place = error
        .place()
        .cloned()
        .unwrap_or_else(|| source.first_line());
    let what = format!("this file, since it gives {}", error.cause());
    Gap::at(kind, place, what, RENDER_IT).fed_by(Feed::lines(source))
}

pub(super) fn of_doubt(kind: GapKind, doubt: &Doubt, source: &Located) -> Gap {
    let place = doubt
        .at
        .as_ref()
        .map_or_else(|| source.first_line(), |at| at.place());
    let feed = Feed {
        place: place.clone(),
        content: doubt.hole_need().basis().into(),
    };
    let what = format!("what this prints, which depends on {}", doubt.need.what());
    Gap::at(kind, place, what, RENDER_IT).fed_by([feed])
}

pub(super) fn of_failure(kind: GapKind, failure: &Failure) -> Gap {
    let (what, help) = match &failure.fault {
        Fault::Error(why) => (
            format!("this template, which fails with these values: {why}"),
            "mend it, or pass the values that it is installed with in --values FILE",
        ),
        Fault::Unmodelled(what) => (what.clone(), RENDER_IT),
    };
    let place = failure.at.place();
    let feed = Feed {
        place: place.clone(),
        content: what.clone(),
    };
    Gap::at(kind, place, what, help).fed_by([feed])
}
