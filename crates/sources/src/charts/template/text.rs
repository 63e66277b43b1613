//! Strings that remember, through every function, which bytes of the user's files they were copied from.

use std::ops::Range;
use std::rc::Rc;

use coreplan_coredns::go::template::{Fault, Meter};

use super::doubt::{Doubt, Extent, Outcome, Spot, Stop, digest_of};
use crate::text::Located;

/// What is printed for a value that is not known.
const STAND_IN: &str = "{{ … }}";

/// How some text relates to its place in the user's files, which decides what edits can reach it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It is a copy of a template's literal text, printed inside so many controls and calls.
    Literal { depth: usize },
    /// It is a copy of a value or a file.
    Value,
    /// It is a copy, but quotes are put around it on the way.
    Quoted,
    /// It was worked out from what stands there.
    Computed,
}

#[derive(Clone, Debug)]
pub(crate) struct Segment {
    pub at: Range<usize>,
    /// Indentation and other glue have none.
    pub origin: Option<(Spot, Role)>,
    pub doubt: Option<Rc<Doubt>>,
    /// The spaces that functions such as `indent` have put before each of its lines.
    pub padding: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Text {
    content: String,
    /// They tile the content, and none is empty.
    segments: Vec<Segment>,
}

impl Text {
    fn single(content: &str, origin: Option<(Spot, Role)>, doubt: Option<Rc<Doubt>>) -> Self {
        let mut text = Self::default();
        text.add(content, origin, doubt);
        text
    }

    pub fn glue(content: &str) -> Self {
        Self::single(content, None, None)
    }

    /// `content`, which findings place at `spot`.
    pub fn computed(content: &str, spot: &Spot) -> Self {
        Self::single(content, Some((spot.clone(), Role::Computed)), None)
    }

    pub fn copy(spot: Spot, role: Role) -> Self {
        let source = spot.text.clone();
        let content = &source.content()[spot.range.clone()];
        Self::single(content, Some((spot, role)), None)
    }

    /// A value or a file, with its holes.
    pub fn of(source: &Located) -> Self {
        let whole = Self::copy(Spot::whole(source.clone()), Role::Value);
        let mut text = Self::default();
        for hole in source.text().holes.iter() {
            text.push_part(&whole, text.len()..hole.range.start);
            let doubt = Doubt {
                at: Some(Spot {
                    text: source.clone(),
                    range: hole.range.clone(),
                }),
                digest: digest_of((&source.content()[hole.range.clone()], hole.need.basis())),
                ..Doubt::new(Extent::Value, hole.need.clone())
            };
            text.push(&whole.part(hole.range.clone()).doubted(&Rc::new(doubt)));
        }
        text.push_part(&whole, text.len()..whole.len());
        text
    }

    pub fn unknown(doubt: &Rc<Doubt>) -> Self {
        let origin = doubt.at.clone().map(|spot| (spot, Role::Computed));
        Self::single(STAND_IN, origin, Some(doubt.clone()))
    }

    /// The content, with stand-ins for what is not known.
    pub fn as_str(&self) -> &str {
        &self.content
    }

    pub fn len(&self) -> usize {
        self.content.len()
    }

    /// Counts the work of copying it.
    pub fn charge(&self, meter: &mut Meter) -> Result<(), Fault> {
        meter.work(self.segments.len() / 2)?;
        meter.spend(self.len())
    }

    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    pub fn doubts(&self) -> impl Iterator<Item = &Rc<Doubt>> {
        self.segments.iter().flat_map(|segment| &segment.doubt)
    }

    /// The content, if a function can work on it.
    pub fn known(&self) -> Outcome<&str> {
        match self.doubts().find(|doubt| doubt.extent != Extent::Name) {
            Some(doubt) => Err(Stop::Unknown(doubt.clone())),
            None => Ok(&self.content),
        }
    }

    /// Whether it has any content, if that is known.
    pub fn truth(&self) -> Option<bool> {
        let is_there = |segment: &Segment| {
            let doubt = segment.doubt.as_ref();
            doubt.is_none_or(|doubt| doubt.extent == Extent::Name)
        };
        if self.segments.iter().any(is_there) {
            Some(true)
        } else if self.segments.is_empty() {
            Some(false)
        } else {
            None
        }
    }

    /// Other content that was worked out from this, and is placed where this starts.
    pub fn remade(&self, content: &str) -> Self {
        let origin = self.segments.iter().find_map(|segment| {
            let (spot, _) = segment.origin.as_ref()?;
            Some((spot.clone(), Role::Computed))
        });
        Self::single(content, origin, self.doubts().next().cloned())
    }

    /// The same text. What has no place of its own, and is more than space, is placed at `action`.
    pub fn placed_at(mut self, action: &Spot) -> Self {
        for segment in &mut self.segments {
            if segment.origin.is_none() && !self.content[segment.at.clone()].trim().is_empty() {
                segment.origin = Some((action.clone(), Role::Computed));
            }
        }
        self
    }

    /// The same text, all in doubt. What was unknown already stays so for its own reason.
    pub fn doubted(mut self, doubt: &Rc<Doubt>) -> Self {
        for segment in &mut self.segments {
            let own = segment.doubt.as_ref();
            if own.is_none_or(|own| own.extent == Extent::Name) {
                segment.doubt = Some(doubt.clone());
            }
        }
        self
    }

    fn add(&mut self, content: &str, origin: Option<(Spot, Role)>, doubt: Option<Rc<Doubt>>) {
        if content.is_empty() {
            return;
        }
        let at = self.len()..self.len() + content.len();
        self.content.push_str(content);
        self.segments.push(Segment {
            at,
            origin,
            doubt,
            padding: 0,
        });
    }

    pub fn push(&mut self, other: &Self) {
        self.push_part(other, 0..other.len());
    }

    pub fn push_glue(&mut self, content: &str) {
        self.add(content, None, None);
    }

    pub fn push_part(&mut self, other: &Self, range: Range<usize>) {
        for segment in other.segments_in(range.clone()) {
            let start = segment.at.start.max(range.start);
            let end = segment.at.end.min(range.end);
            let mut origin = segment.origin.clone();
            if let Some((spot, role)) = &mut origin
                && *role != Role::Computed
            {
                let from = spot.range.start + start - segment.at.start;
                spot.range = from..from + end - start;
            }
            if start < end {
                self.segments.push(Segment {
                    at: self.len()..self.len() + end - start,
                    origin,
                    ..segment.clone()
                });
                self.content.push_str(&other.content[start..end]);
            }
        }
    }

    pub fn segments_in(&self, range: Range<usize>) -> impl Iterator<Item = &Segment> {
        let first = self
            .segments
            .partition_point(|segment| segment.at.end <= range.start);
        let later = self.segments[first..].iter();
        later.take_while(move |segment| segment.at.start < range.end)
    }

    pub fn part(&self, range: Range<usize>) -> Self {
        let mut part = Self::default();
        part.push_part(self, range);
        part
    }

    /// The parts between the matches of `separator`, up to `most` of them.
    pub fn split(&self, separator: &str, most: usize) -> Vec<Self> {
        let cuts = self.content.match_indices(separator);
        let cuts = cuts.map(|(at, _)| at..at + separator.len());
        // An empty separator cuts between characters, and not at the ends.
        let inner = cuts.filter(|cut| !cut.is_empty() || (1..self.len()).contains(&cut.start));
        self.between(inner.take(most.saturating_sub(1)))
    }

    /// The parts around the `cuts`, which are in order.
    pub fn between(&self, cuts: impl Iterator<Item = Range<usize>>) -> Vec<Self> {
        let mut parts = Vec::new();
        let mut start = 0;
        for cut in cuts {
            parts.push(self.part(start..cut.start));
            start = cut.end;
        }
        parts.push(self.part(start..self.len()));
        parts
    }

    pub fn join(parts: &[Self], separator: &Self) -> Self {
        let mut joined = Self::default();
        for (position, part) in parts.iter().enumerate() {
            if position > 0 {
                joined.push(separator);
            }
            joined.push(part);
        }
        joined
    }

    /// With `padding` after each line break.
    pub fn with_later_lines_padded(&self, padding: &str) -> Self {
        let mut padded = Self::default();
        let mut start = 0;
        for (at, _) in self.content.match_indices('\n') {
            padded.push_part(self, start..at + 1);
            let doubt = padded.segments.last().and_then(|last| last.doubt.clone());
            padded.add(padding, None, doubt);
            start = at + 1;
        }
        padded.push_part(self, start..self.len());
        for segment in &mut padded.segments {
            segment.padding += padding.len();
        }
        padded
    }

    /// Between two `quote`s, with each character replaced for which `escape` has another spelling.
    pub fn quoted(&self, quote: &str, escape: impl Fn(char) -> Option<String>) -> Self {
        let mut quoted = Self::glue(quote);
        let mut start = 0;
        for (at, character) in self.content.char_indices() {
            if let Some(escaped) = escape(character) {
                quoted.push_part(self, start..at);
                start = at + character.len_utf8();
                quoted.push(&self.part(at..start).remade(&escaped));
            }
        }
        quoted.push_part(self, start..self.len());
        quoted.push_glue(quote);
        for (_, role) in quoted.segments.iter_mut().flat_map(|part| &mut part.origin) {
            if *role != Role::Computed {
                *role = Role::Quoted;
            }
        }
        quoted
    }
}
