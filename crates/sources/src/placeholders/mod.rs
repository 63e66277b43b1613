//! Text that something else fills in before CoreDNS reads the file. It gets its value, or becomes a hole.

mod own;
mod regions;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use coreplan_syntax::Hole;

use crate::document::Node;
use crate::settings::Settings;
use crate::tags::{self, Role, Tag, templated, united};
use crate::text::Located;

/// A placeholder that the platform fills, as it is written, with its value if one can be assumed.
pub(crate) type Preset = (String, Option<String>);

#[derive(Clone)]
pub(crate) struct Placeholders {
    pub settings: Arc<Settings>,
    pub presets: Vec<Preset>,
    /// The bare words that are taken for placeholders.
    pub capitals: BTreeSet<String>,
}

impl Placeholders {
    /// The text with the values that are known, and holes for the rest. Holes that it has already stay.
    pub fn prepare(&self, text: Located) -> Located {
        let content = text.content();
        if content.len() > coreplan_syntax::LARGEST_TEXT {
            return text;
        }
        let mut tags = tags::find(content);
        own::remove(&mut tags, content);
        let is_template = !self.settings.rendered;
        let mut wide = text.text().holes.to_vec();
        let is_tag = |hole: &Hole| {
            let at = tags.partition_point(|tag| tag.range.start < hole.range.start);
            tags.get(at)
                .is_some_and(|tag| tag.range == hole.range && self.value(tag, content).is_some())
        };
        wide.retain(|hole| !is_tag(hole));
        if is_template && tags.iter().any(Tag::is_control) {
            let regions = regions::find(content, &tags).into_iter();
            wide.extend(regions.map(|range| Hole {
                range,
                need: templated(),
            }));
        }
        let wide = text.with_holes(united(wide));
        let mut holes = wide.text().holes.to_vec();
        let mut fills = Vec::new();
        for tag in tags
            .iter()
            .filter(|tag| wide.text().hole_in(&tag.range).is_none())
        {
            let written = &content[tag.range.clone()];
            let is_placeholder = tag.role != Role::Word || self.capitals.contains(written);
            match self.value(tag, content) {
                Some(value) => fills.push((tag.range.clone(), value)),
                None if is_template && is_placeholder || self.preset(written).is_some() => {
                    holes.push(tag.hole(content))
                }
                None => {}
            }
        }
        if holes.is_empty() && fills.is_empty() {
            return text;
        }
        let holes = united(holes)
            .into_iter()
            .map(|hole| with_trimmed_space(content, hole));
        let marked = text.with_holes(whole_lines(content, united(holes.collect())));
        let spaces = regions::spaces_before_braces(marked.text());
        fills.extend(spaces.map(|at| (at..at, " ")));
        fills.sort_by_key(|(range, _)| range.start);
        if fills.is_empty() {
            marked
        } else {
            marked.filled(fills)
        }
    }

    /// A string of the user's with its placeholders filled, unless one is unknown.
    pub fn resolve(&self, node: &Node) -> Option<String> {
        let text = self.prepare(node.located()?);
        text.text().holes.is_empty().then(|| text.content().into())
    }

    /// A sentence for each value that is assumed in one of `texts`.
    pub fn assumptions(&self, texts: &[Located]) -> Vec<String> {
        let assumed = self
            .presets
            .iter()
            .filter(|(written, _)| self.given(written).is_none());
        let used = assumed
            .filter(|(written, _)| texts.iter().any(|text| text.content().contains(written)));
        let sentence = |(written, value): &Preset| {
            let value = Some(value.as_deref()?)
                .filter(|value| !value.is_empty())
                .unwrap_or("empty");
            Some(format!(
                "`{written}` is {value} (--var {}=VALUE)",
                tags::name(written)?
            ))
        };
        used.filter_map(sentence).collect()
    }

    fn value(&self, tag: &Tag, content: &str) -> Option<&str> {
        let written = &content[tag.range.clone()];
        self.given(written)
            .or_else(|| self.preset(written)?.1.as_deref())
            .filter(|_| !tag.is_control())
    }

    fn given(&self, written: &str) -> Option<&str> {
        let name = tags::name(written)?;
        let spellings = [name, written, written.trim_matches(['_', '{', '}', ' '])];
        spellings
            .into_iter()
            .find_map(|name| self.settings.var.get(name))
            .map(String::as_str)
    }

    fn preset(&self, written: &str) -> Option<&Preset> {
        self.presets.iter().find(|(known, _)| known == written)
    }
}

/// `{{-` deletes the line break before it, so what it renders may be further arguments of the line above.
fn with_trimmed_space(content: &str, hole: Hole) -> Hole {
    let written = &content[hole.range.clone()];
    if !written.starts_with("{{-") && !written.starts_with("{%-") {
        return hole;
    }
    let first_line = written.lines().next().unwrap_or_default().trim_end();
    let goes_on = match &tags::find(first_line)[..] {
        [tag] if tag.role == Role::Open && tag.range.end == first_line.len() => {
            first_line[..first_line.len() - 2].ends_with('-')
        }
        [tag, ..] => tag.role == Role::Open,
        [] => false,
    };
    let before = content[..hole.range.start].trim_end();
    let line_above = before.rsplit('\n').next().unwrap_or_default();
    let breaks_line = content[before.len()..hole.range.start].contains('\n');
    if goes_on
        && breaks_line
        && !before.is_empty()
        && !before.ends_with(['{', '}'])
        && !line_above.contains('#')
    {
        return Hole {
            range: before.len()..hole.range.end,
            ..hole
        };
    }
    hole
}

/// Joins the holes of a line that holds nothing else, which could otherwise be taken for a block's zones.
fn whole_lines(content: &str, holes: Vec<Hole>) -> Vec<Hole> {
    let is_blank = |range: Range<usize>| {
        content[range]
            .bytes()
            .all(|byte| byte == b' ' || byte == b'\t')
    };
    let mut joined = Vec::new();
    for run in holes.chunk_by(|a, b| is_blank(a.range.end..b.range.start)) {
        let range = run[0].range.start..run[run.len() - 1].range.end;
        let before = content[..range.start].trim_end_matches([' ', '\t', '\u{feff}']);
        let after = content[range.end..].trim_start_matches([' ', '\t', '\r']);
        if (before.is_empty() || before.ends_with('\n'))
            && (after.is_empty() || after.starts_with(['\n', '#']))
        {
            let bases: String = run[1..].iter().map(|hole| hole.need.basis()).collect();
            joined.push(Hole {
                range,
                need: run[0].need.clone().based_on(&bases),
            });
        } else {
            joined.extend_from_slice(run);
        }
    }
    joined
}
