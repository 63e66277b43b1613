//! How `rewrite` and other plugins match names and make new ones. Names are plain text here, with no regard for labels.

use std::fmt;

use coreplan_syntax::Span;

use crate::go::regex::Pattern;
use crate::matcher::Matcher;

/// The texts are as CoreDNS holds them: outside `cname` rules, in lower case and with a final dot.
#[derive(Clone, Debug)]
pub enum Match {
    Exact(String),
    Prefix(String),
    Suffix(String),
    Substring(String),
    /// With the pattern as it was written.
    Regex(Pattern, String),
}

impl Match {
    pub fn matches(&self, name: &str) -> bool {
        match self {
            Self::Exact(text) => name == text,
            Self::Prefix(text) => name.starts_with(text),
            Self::Suffix(text) => name.ends_with(text),
            Self::Substring(text) => name.contains(text),
            Self::Regex(pattern, _) => pattern.is_match(name),
        }
    }

    /// Text that every name which it matches contains.
    pub fn literal(&self) -> &str {
        match self {
            Self::Exact(text) | Self::Prefix(text) | Self::Suffix(text) | Self::Substring(text) => {
                text
            }
            Self::Regex(pattern, _) => pattern.literal(),
        }
    }

    pub fn matcher(&self) -> Matcher {
        match self {
            Self::Exact(text) => Matcher::Name(text.clone()),
            Self::Prefix(text) => Matcher::Prefix(text.clone()),
            Self::Suffix(text) => Matcher::Suffix(text.clone()),
            Self::Substring(text) => Matcher::Substring(text.clone()),
            Self::Regex(pattern, _) => Matcher::Regex(pattern.as_str().into()),
        }
    }
}

/// What a name that fails the match does: "is not …", "does not end in …".
pub(crate) struct Miss<'a>(pub &'a Match);

impl fmt::Display for Miss<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Match::Exact(text) => write!(out, "is not {text}"),
            Match::Prefix(text) => write!(out, "does not start with {text}"),
            Match::Suffix(text) => write!(out, "does not end in {text}"),
            Match::Substring(text) => write!(out, "does not contain {text}"),
            Match::Regex(_, written) => write!(out, "does not match {written}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Mapping {
    pub from: Match,
    /// Takes the place of what matched or, after a regex, of the whole name, with `{1}` for the first group.
    pub to: String,
    pub from_span: Span,
    pub to_span: Span,
}

impl Mapping {
    /// A mapping that a plugin applies without its being written out, for the line at `span`.
    pub(crate) fn implied(from: Match, to: String, span: Span) -> Self {
        Self {
            from,
            to,
            from_span: span,
            to_span: span,
        }
    }

    /// The new name, which need not be a valid one. `None` if `name` does not match.
    pub fn apply(&self, name: &str) -> Option<String> {
        let to = &self.to;
        match &self.from {
            Match::Exact(text) => (name == text).then(|| to.clone()),
            Match::Prefix(text) => name.strip_prefix(text).map(|rest| [to, rest].concat()),
            Match::Suffix(text) => name.strip_suffix(text).map(|rest| [rest, to].concat()),
            Match::Substring(text) => name.contains(text).then(|| name.replace(text, to)),
            Match::Regex(pattern, _) => pattern.captures(name).map(|groups| fill(to, &groups)),
        }
    }

    /// For a prefix or suffix rule, the one text that it turns into `name`, if there is one. For other rules it is `None`.
    pub fn only_source(&self, name: &str) -> Option<String> {
        match &self.from {
            Match::Prefix(text) => Some([text, name.strip_prefix(&self.to)?].concat()),
            Match::Suffix(text) => Some([name.strip_suffix(&self.to)?, text].concat()),
            _ => None,
        }
    }

    /// Whether both have the same test and the same new name, wherever they stand.
    pub fn is_written_as(&self, other: &Self) -> bool {
        self.to == other.to && self.from.matcher() == other.from.matcher()
    }

    /// Whether the new name is written out in full, and takes nothing from the old one.
    pub fn is_constant(&self) -> bool {
        match &self.from {
            Match::Exact(_) => true,
            Match::Regex(..) => !self.to.contains('{'),
            _ => false,
        }
    }
}

/// A part of the name that a [`Mapping`] makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'t> {
    Text(&'t str),
    /// What the group with this number matched.
    Group(usize),
}

/// The parts of `template`, for a pattern with so many groups. Texts, which may be empty, and groups take turns.
pub fn pieces(template: &str, groups: usize) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut start = 0;
    for (at, _) in template.match_indices('{') {
        let Some((digits, _)) = template[at + 1..].split_once('}') else {
            break;
        };
        if let Ok(group) = digits.parse::<usize>()
            && group <= groups
            && group.to_string() == digits
        {
            pieces.extend([Piece::Text(&template[start..at]), Piece::Group(group)]);
            start = at + digits.len() + 2;
        }
    }
    pieces.push(Piece::Text(&template[start..]));
    pieces
}

/// Far longer than any name, even one written all in escapes.
const LONGEST_TEXT: usize = 4_096;

/// One group after another, so that a `{2}` which came from the name is filled too.
fn fill(template: &str, groups: &[&str]) -> String {
    let mut text = template.to_string();
    for (number, group) in groups.iter().enumerate() {
        if text.len() > LONGEST_TEXT || !text.contains('{') {
            break;
        }
        let mark = ["{", &number.to_string(), "}"].concat();
        if text.contains(&mark) {
            text = text.replace(&mark, group);
        }
    }
    text
}
