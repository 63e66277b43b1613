//! What a plugin does with the names that match its patterns, in a form that can be applied to all names at once.

use coreplan_syntax::Span;

use crate::mapping::{Mapping, Match};
use crate::zones::Zones;

/// Tests of the name that are tried in order. Once one matches, the later ones have no say.
#[derive(Clone, Debug)]
pub struct Choice<'a> {
    /// The only zones in which they are tried, if there is such a limit.
    pub zones: Option<&'a Zones>,
    pub branches: Vec<Branch>,
}

impl Choice<'_> {
    /// A test that is tried whatever else matches.
    pub fn single(branch: Branch) -> Self {
        Self {
            zones: None,
            branches: vec![branch],
        }
    }
}

/// One test, and what follows for a name that passes it.
#[derive(Clone, Debug)]
pub struct Branch {
    pub test: Match,
    /// The place that the plugin's matchers give for the test.
    pub span: Span,
    pub effect: Effect,
    /// The records that are computed from the name, as they are written but for their TTLs and spacing.
    pub records: Vec<(String, Span)>,
    /// If there are such records, a mapping from the name to all the groups that they read.
    pub inputs: Option<Mapping>,
}

#[derive(Clone, Debug)]
pub enum Effect {
    /// No other name is looked up.
    Answers,
    Renames(Box<Renaming>),
    /// Another name may be looked up, and which one cannot be told. It holds a noun phrase for the cause.
    Unknown(&'static str),
}

#[derive(Clone, Debug)]
pub struct Renaming {
    pub mapping: Mapping,
    pub resumes: Resumption,
    /// Whether the name that was asked is put back in the reply.
    pub restores: bool,
    /// The rules that change the owners of the reply's records.
    pub owner_rules: Vec<Mapping>,
}

/// Where the query goes on under its new name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resumption {
    NextBranch,
    NextPlugin,
    /// It enters the server again.
    Server,
}

impl Branch {
    pub fn new(test: Match, span: Span, effect: Effect) -> Self {
        Self {
            test,
            span,
            effect,
            records: Vec::new(),
            inputs: None,
        }
    }

    /// A renaming that no `rewrite` rule spells out.
    pub(crate) fn implied(mapping: Mapping, resumes: Resumption) -> Self {
        let test = mapping.from.clone();
        let span = mapping.from_span;
        let renaming = Renaming {
            mapping,
            resumes,
            restores: true,
            owner_rules: Vec::new(),
        };
        Self::new(test, span, Effect::Renames(Box::new(renaming)))
    }

    pub fn renaming(&self) -> Option<&Renaming> {
        match &self.effect {
            Effect::Renames(renaming) => Some(renaming),
            Effect::Answers | Effect::Unknown(_) => None,
        }
    }
}
