//! Sets of bytes in the user's files.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use coreplan_sources::{Located, Place};

/// The longest source, in bytes, that is quoted for text which was not copied from it, as with an escape or a
/// placeholder. A longer one is an expression, which may hold other values too.
const LONGEST_STAND_IN: usize = 64;

/// For each file, the ends of ranges by their starts. No two ranges touch.
#[derive(Clone, Default)]
pub(super) struct FileRanges(HashMap<String, BTreeMap<usize, usize>>);

impl FileRanges {
    pub fn add(&mut self, file: &str, mut range: Range<usize>) {
        let ranges = self.0.entry(file.into()).or_default();
        while let Some((&start, &end)) = ranges.range(..=range.end).next_back()
            && end >= range.start
        {
            ranges.remove(&start);
            range = range.start.min(start)..range.end.max(end);
        }
        ranges.insert(range.start, range.end);
    }

    pub fn add_place(&mut self, place: &Place) {
        self.add(place.file(), place.range.clone());
    }

    /// Adds the bytes of the user's files that the bytes `range` of `text` were made from.
    pub fn add_sources(&mut self, text: &Located, range: Range<usize>) {
        let pieces = text.pieces();
        if pieces.is_empty() {
            self.add(text.name(), range);
            return;
        }
        let first = pieces.partition_point(|piece| piece.at.end < range.start);
        for piece in pieces[first..]
            .iter()
            .take_while(|piece| piece.at.start <= range.end)
        {
            let source = &piece.parent.content()[piece.from.clone()];
            if piece.is_exact() {
                let shift = |offset: usize| {
                    piece.from.start + offset.clamp(piece.at.start, piece.at.end) - piece.at.start
                };
                self.add_sources(&piece.parent, shift(range.start)..shift(range.end));
            } else if source.trim().len() <= LONGEST_STAND_IN
                && !source.trim().contains(['\n', ','])
            {
                self.add_sources(&piece.parent, piece.from.clone());
            }
        }
    }

    pub fn extend(&mut self, other: Self) {
        for (file, ranges) in other.0 {
            for (start, end) in ranges {
                self.add(&file, start..end);
            }
        }
    }

    pub fn has_file(&self, file: &str) -> bool {
        self.0.contains_key(file)
    }

    /// The parts of `window` that are in the set, in order.
    pub fn within(&self, file: &str, window: Range<usize>) -> Vec<Range<usize>> {
        let Some(ranges) = self.0.get(file) else {
            return Vec::new();
        };
        let mut parts: Vec<Range<usize>> = ranges
            .range(..window.end)
            .rev()
            .take_while(|(_, end)| **end > window.start)
            .map(|(&start, &end)| start.max(window.start)..end.min(window.end))
            .filter(|part| !part.is_empty())
            .collect();
        parts.reverse();
        parts
    }
}
