//! One `rewrite` directive, as it was understood.

use std::ops::RangeInclusive;

use coreplan_syntax::{Need, Span};

use super::{EXACT_RESTORES, Edns, Mapping, Match};
use crate::Release;
use crate::dns::{DNSClass, RecordType, ResponseCode};
use crate::plugin::{Branch, Effect, Matcher, Renaming, Resumption};

#[derive(Debug)]
pub struct Rule {
    /// The whole directive.
    pub span: Span,
    /// Its last word but a closing brace. An `answer` rule can be added after it.
    pub last_word: Span,
    /// Whether a match keeps later rules from being tried. Only `continue` clears it.
    pub stops: bool,
    pub action: Action,
}

#[derive(Debug)]
pub enum Action {
    Name(Rename),
    Type {
        from: RecordType,
        to: RecordType,
    },
    Class {
        from: DNSClass,
        to: DNSClass,
    },
    Edns(Edns),
    Ttl {
        names: Match,
        seconds: RangeInclusive<u32>,
    },
    Rcode {
        names: Match,
        from: ResponseCode,
        to: ResponseCode,
    },
    /// It matches every query. `None` if its pattern is invalid, which old releases find only on meeting a CNAME.
    Cname(Option<Mapping>),
    /// It loads, and matches no query.
    Never,
    /// It holds a word that was not supplied. Queries outside `names` are known not to match.
    Unknown {
        names: Option<Match>,
        need: Need,
    },
}

#[derive(Debug)]
pub struct Rename {
    pub mapping: Mapping,
    /// The `auto` of an `answer auto`, which exists in the releases that have [`super::ANSWER_AUTO`].
    pub auto: Option<Span>,
    pub answers: Vec<Answer>,
}

/// `answer name` or `answer value`.
#[derive(Debug)]
pub struct Answer {
    pub field: Field,
    pub mapping: Mapping,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Owner,
    /// The name in a record's data, such as a CNAME's target.
    Value,
}

impl Rename {
    /// Whether CoreDNS puts the name asked for back in the answer with no `answer name` rule.
    pub fn restores_by_itself(&self, release: Release) -> bool {
        self.auto.is_some()
            || matches!(self.mapping.from, Match::Exact(_)) && release.has(&EXACT_RESTORES)
    }

    /// Whether nothing even tries to put the name back. An `answer name` rule may try and fail: a query shows that.
    pub fn leaves_new_name(&self, release: Release) -> bool {
        !self.restores_by_itself(release)
            && self
                .answers
                .iter()
                .all(|answer| answer.field != Field::Owner)
    }
}

impl Rule {
    pub fn rename(&self) -> Option<&Rename> {
        if let Action::Name(rename) = &self.action {
            Some(rename)
        } else {
            None
        }
    }

    /// The names that it is limited to, if it tests the name.
    pub fn names(&self) -> Option<&Match> {
        match &self.action {
            Action::Name(rename) => Some(&rename.mapping.from),
            Action::Ttl { names, .. } | Action::Rcode { names, .. } => Some(names),
            Action::Unknown { names, .. } => names.as_ref(),
            _ => None,
        }
    }

    pub fn matches_every_query(&self) -> bool {
        match &self.action {
            Action::Cname(_) => true,
            Action::Edns(edns) => edns.always_applies(),
            _ => false,
        }
    }

    pub(super) fn branch(&self, release: Release) -> Option<Branch> {
        let rename = self.rename()?;
        let owner_rules = rename
            .answers
            .iter()
            .filter(|answer| answer.field == Field::Owner);
        let renaming = Renaming {
            mapping: rename.mapping.clone(),
            resumes: if self.stops {
                Resumption::NextPlugin
            } else {
                Resumption::NextBranch
            },
            restores: rename.restores_by_itself(release),
            owner_rules: owner_rules.map(|answer| answer.mapping.clone()).collect(),
        };
        let test = rename.mapping.from.clone();
        Some(Branch::new(
            test,
            self.span,
            Effect::Renames(Box::new(renaming)),
        ))
    }

    pub(super) fn tests_records(&self) -> bool {
        match &self.action {
            Action::Name(rename) => rename
                .answers
                .iter()
                .any(|answer| answer.field == Field::Value),
            Action::Cname(_) => true,
            _ => false,
        }
    }

    pub(super) fn matchers(&self, found: &mut dyn FnMut(Matcher)) {
        if let Some(names) = self.names() {
            found(names.matcher());
        }
        match &self.action {
            Action::Name(rename) => {
                for answer in &rename.answers {
                    found(answer.mapping.from.matcher());
                }
            }
            Action::Type { from, .. } => found(Matcher::Type(*from)),
            Action::Class { from, .. } => found(Matcher::Class(*from)),
            Action::Cname(_) => found(Matcher::Opaque(
                "a `rewrite cname` rule, which tests the reply".into(),
            )),
            Action::Unknown { need, .. } => found(Matcher::Opaque(need.what().into())),
            _ => {}
        }
    }
}
