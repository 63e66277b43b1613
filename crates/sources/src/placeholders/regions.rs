//! Conditions and loops. Their text may be rendered any number of times, so all of it is unknown.

use std::ops::Range;
use std::sync::LazyLock;

use coreplan_syntax::Text;
use coreplan_syntax::edit::line_start;
use regex::Regex;

use crate::tags::{Role, Tag};

static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"#[^\n]*|[^ \t\r\n#]+").expect("it is valid"));

/// The outermost regions and, if their braces balance only after rendering, the blocks around them.
pub(super) fn find(text: &str, tags: &[Tag]) -> Vec<Range<usize>> {
    let mut walk = Walk::default();
    let mut read = 0;
    for tag in tags.iter().filter(|tag| tag.role != Role::Word) {
        walk.text(text, read..tag.range.start);
        walk.tag(tag);
        read = tag.range.end;
    }
    walk.text(text, read..text.len());
    if !walk.branches.is_empty() {
        walk.is_uneven |= walk.branches.iter().any(|depth| *depth != 0);
        walk.close(text.trim_end().len());
    }
    let around = walk
        .uneven
        .clone()
        .map(|uneven| walk.blocks_around(text, uneven));
    walk.regions
        .into_iter()
        .map(|region| out_of_comment(text, region))
        .chain(around)
        .collect()
}

/// Where a brace follows a region directly, though a space precedes it whichever branch is rendered.
pub(super) fn spaces_before_braces(text: &Text) -> impl Iterator<Item = usize> {
    let content = &text.content;
    let leaves_space = |hole: &Range<usize>| {
        let tags = crate::tags::find(&content[hole.clone()]);
        let controls = tags.iter().filter(|tag| tag.is_control());
        let is_trimmed =
            |tag: &Tag| content[hole.start + tag.range.start + 2..].starts_with(['-', '~']);
        let follows_space =
            |tag: &Tag| content[..hole.start + tag.range.start].ends_with([' ', '\t']);
        let ends_hole = tags
            .last()
            .is_some_and(|tag| tag.role == Role::Close && tag.range.end == hole.len());
        ends_hole
            && controls
                .into_iter()
                .all(|tag| follows_space(tag) && !is_trimmed(tag))
    };
    let opens_block = |end: usize| {
        content[end..].split_whitespace().next() == Some("{") && content[end..].starts_with('{')
    };
    let holes = text.holes.iter().map(|hole| &hole.range);
    holes
        .filter(move |hole| opens_block(hole.end) && leaves_space(hole))
        .map(|hole| hole.end)
}

/// A template does not know comments, so a region that starts in one still governs the lines below.
fn out_of_comment(text: &str, region: Range<usize>) -> Range<usize> {
    if !text[region.clone()].contains('\n') {
        return region;
    }
    let line = line_start(text, region.start);
    text[line..region.start]
        .find('#')
        .map_or(region.start, |hash| line + hash)..region.end
}

#[derive(Default)]
struct Walk {
    regions: Vec<Range<usize>>,
    /// Where the present region starts.
    start: usize,
    /// For each branch that is open, how many of its braces are.
    branches: Vec<isize>,
    is_uneven: bool,
    /// From the first region with a branch whose braces do not balance, to the last.
    uneven: Option<Range<usize>>,
    /// The braces outside every region, and whether each opens.
    braces: Vec<(usize, bool)>,
}

impl Walk {
    fn text(&mut self, text: &str, range: Range<usize>) {
        for word in WORD
            .find_iter(&text[range.clone()])
            .filter(|word| matches!(word.as_str(), "{" | "}"))
        {
            let opens = word.as_str() == "{";
            match self.branches.last_mut() {
                Some(depth) => {
                    *depth += if opens { 1 } else { -1 };
                    self.is_uneven |= *depth < 0;
                }
                None => self.braces.push((range.start + word.start(), opens)),
            }
        }
    }

    fn tag(&mut self, tag: &Tag) {
        if matches!(tag.role, Role::Else | Role::Close) {
            let depth = self.branches.pop();
            self.is_uneven |= depth != Some(0);
            // It was opened before this text began.
            if depth.is_none() {
                self.start = 0;
            }
        } else if tag.role == Role::Open && self.branches.is_empty() {
            self.start = tag.range.start;
        }
        match tag.role {
            Role::Open | Role::Else => self.branches.push(0),
            Role::Close if self.branches.is_empty() => self.close(tag.range.end),
            _ => {}
        }
    }

    fn close(&mut self, end: usize) {
        self.regions.push(self.start..end);
        if std::mem::take(&mut self.is_uneven) {
            self.uneven = Some(
                self.uneven
                    .as_ref()
                    .map_or(self.start, |first| first.start.min(self.start))..end,
            );
        }
    }

    /// From the line of the first brace that is still open before `range` to the last one after it that was not opened.
    fn blocks_around(&self, text: &str, range: Range<usize>) -> Range<usize> {
        let mut open = Vec::new();
        for (at, opens) in self.braces.iter().take_while(|(at, _)| *at < range.start) {
            if *opens {
                open.push(*at);
            } else {
                open.pop();
            }
        }
        let mut depth = 0_usize;
        let mut end = range.end;
        for (at, opens) in self.braces.iter().skip_while(|(at, _)| *at < range.end) {
            match opens {
                true => depth += 1,
                false if depth == 0 => end = at + 1,
                false => depth -= 1,
            }
        }
        line_start(text, open.first().copied().unwrap_or(range.start))..end
    }
}
