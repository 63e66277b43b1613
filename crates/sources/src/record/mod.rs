//! The record of what feeds a configuration.
//!
//! Reading fails closed. Each source is evaluated, known not to matter, or a [`Gap`]. A reader
//! reports what it cannot follow with [`Record::add`], and names each document that it takes keys
//! from with [`Record::read`], together with a table of those keys. Every key that the table does
//! not list is then a gap too, so a reader cannot drop something by not knowing it.
//!
//! A gap lists its [`Feed`]s: the pieces of the user's files that decide what is behind it. `check`
//! notes the gaps that hide a part of the configuration, and `diff` calls a change to any feed
//! unverified.

mod fields;
mod gap;
pub(crate) mod tables;

pub(crate) use fields::{Fields, Walker};
pub use gap::{Feed, Gap, GapKind};

use std::collections::BTreeSet;

use crate::document::Node;

/// What one configuration's readers could not evaluate, and the documents that they read in part.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub gaps: Vec<Gap>,
    pub(crate) documents: Vec<(Node, &'static Fields)>,
    /// The templates and values that were evaluated as a whole, or looked for in vain.
    pub(crate) files: BTreeSet<String>,
    /// The file that was taken for a Helm release of its own, since nothing was known to name it.
    pub(crate) presumed_from: Option<String>,
}

impl Record {
    pub(crate) fn add(&mut self, gap: Gap) {
        self.gaps.push(gap);
    }

    /// Notes that `document` feeds the configuration, and that `fields` says what became of its keys.
    pub(crate) fn read(&mut self, document: &Node, fields: &'static Fields) {
        self.documents.push((document.clone(), fields));
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        self.gaps.extend(other.gaps.iter().cloned());
        self.documents.extend(other.documents.iter().cloned());
        self.files.extend(other.files.iter().cloned());
    }

    /// The first gap behind which the Corefile, or anything around it, may be rewritten.
    pub fn rewriter(&self) -> Option<&Gap> {
        self.gaps
            .iter()
            .find(|gap| gap.kind == GapKind::Transformer)
    }
}
