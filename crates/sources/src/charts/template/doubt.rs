//! What a template would print or compute, and coreplan cannot know.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use coreplan_coredns::go::template::Fault;
use coreplan_syntax::Need;

use crate::text::{Located, Place};

/// Some bytes of a template, or of a value.
#[derive(Clone, Debug)]
pub(crate) struct Spot {
    pub text: Located,
    pub range: Range<usize>,
}

impl Spot {
    pub fn whole(text: Located) -> Self {
        let range = 0..text.content().len();
        Self { text, range }
    }

    pub fn place(&self) -> Place {
        self.text.place(self.range.clone())
    }
}

/// How much is known of the text that a doubt covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Nothing. The text is only a stand-in.
    Value,
    /// It is the text of a branch that may not be taken.
    Branch,
    /// It is a name that coreplan chose for the release. Any name serves to tie objects together.
    Name,
}

#[derive(Clone, Debug)]
pub(crate) struct Doubt {
    pub extent: Extent,
    pub need: Need,
    /// The action that first met it. What is unknown from the start, such as the cluster's version, has none.
    pub at: Option<Spot>,
    /// A hash of all that goes into it. While that stays the same, so does the result.
    pub digest: u64,
}

impl Doubt {
    pub fn new(extent: Extent, need: Need) -> Self {
        Self {
            extent,
            need,
            at: None,
            digest: 0,
        }
    }

    /// What a hole for it needs. Two are the same need only while their digests agree.
    pub fn hole_need(&self) -> Need {
        self.need.clone().based_on(&format!("{:x};", self.digest))
    }
}

pub(crate) fn digest_of(input: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    hasher.finish()
}

/// Why an expression has no value.
pub(crate) enum Stop {
    Fault(Fault),
    /// It depends on this.
    Unknown(Rc<Doubt>),
    /// No function is modelled that has this name and takes these arguments.
    NoFunction,
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

pub(crate) type Outcome<T> = Result<T, Stop>;

/// An error that Helm gives too.
pub(crate) fn error<T>(message: impl Into<String>) -> Outcome<T> {
    Err(Fault::Error(message.into()).into())
}
