//! Something that feeds a configuration and was not evaluated.

use coreplan_syntax::{Code, Diagnostic, Grade, Hole};

use crate::document::Node;
use crate::text::{Located, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GapKind {
    /// A part of the configuration that is not in the input, such as a remote base.
    Missing,
    /// A program or a patch that may rewrite any object. No finding is certain behind one.
    Transformer,
    /// Values for a chart, an add-on or a field that could not be worked out.
    Values,
    /// A file that can be read only once it is rendered.
    Template,
    /// Something that the tool which builds the manifests would refuse.
    Refused,
    /// A placeholder, an expression or a region of a template.
    Placeholder,
    /// A key that no reader evaluates.
    Field,
    /// An image or a chart that does not tell which CoreDNS it runs.
    Release,
    /// A file or a key that may feed a configuration, though nothing says that it does.
    Candidate,
}

impl GapKind {
    /// Whether `check` notes it. The other kinds matter only when they change, or the loader notes
    /// them where they stand in the Corefile.
    pub fn is_noted(self) -> bool {
        match self {
            Self::Missing | Self::Transformer | Self::Values | Self::Template | Self::Refused => {
                true
            }
            Self::Placeholder | Self::Field | Self::Release | Self::Candidate => false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Gap {
    pub kind: GapKind,
    pub place: Place,
    /// A noun phrase for what was not evaluated. It never quotes a value, which may be a secret.
    pub what: String,
    /// The way to settle it.
    pub help: String,
    pub feeds: Vec<Feed>,
}

/// A piece of the user's files that decides what is behind a gap.
#[derive(Clone, Debug)]
pub struct Feed {
    pub place: Place,
    /// What it says, without layout or comments. It is only compared, and never shown.
    pub content: String,
}

impl Gap {
    /// A gap that is fed by nothing yet.
    pub(crate) fn at(
        kind: GapKind,
        place: Place,
        what: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self {
            kind,
            place,
            what: what.into(),
            help: help.into(),
            feeds: Vec::new(),
        }
    }

    /// A gap at `node`, which is fed by that node.
    pub(crate) fn new(
        kind: GapKind,
        node: &Node,
        what: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self::at(kind, node.place(), what, help).fed_by([Feed::node(node)])
    }

    pub(crate) fn fed_by(mut self, feeds: impl IntoIterator<Item = Feed>) -> Self {
        self.feeds.extend(feeds);
        self
    }

    /// The gap that a placeholder leaves in `text`.
    pub(crate) fn of_hole(text: &Located, hole: &Hole) -> Self {
        let place = text.place(hole.range.clone());
        let written = without_layout(&text.content()[hole.range.clone()]);
        let feed = Feed {
            place: place.clone(),
            content: written + hole.need.basis(),
        };
        let help = match hole.need.flag() {
            Some(flag) => format!("pass {flag}"),
            None => "render the template with --via COMMAND".into(),
        };
        Self::at(GapKind::Placeholder, place, hole.need.what(), help).fed_by([feed])
    }

    /// The note that `check` gives for it.
    pub fn diagnostic(&self) -> Diagnostic<Place> {
        let message = format!("not checked: {}", self.what);
        Diagnostic::new(
            Grade::Unchecked,
            Code::Unchecked,
            self.place.clone(),
            message,
        )
        .help(&self.help)
    }
}

impl Feed {
    pub(crate) fn node(node: &Node) -> Self {
        let mut json = node.to_json();
        json.sort_all_objects();
        let mut content = json.to_string();
        // A value that is unknown may look the same while what it is computed from changes.
        node.walk("", &mut |_, inner| {
            let keys = inner.entries().iter().map(|(key, _)| key);
            for text in keys.chain([inner]).filter_map(Node::located) {
                content.extend(text.text().holes.iter().map(|hole| hole.need.basis()));
            }
            true
        });
        Self {
            place: node.place(),
            content,
        }
    }

    /// Each line of a text whose structure is not known, so that a change is placed at its line.
    pub(crate) fn lines(text: &Located) -> Vec<Self> {
        let mut feeds = Vec::new();
        let mut start = 0;
        let mut previous = String::new();
        for line in text.content().split_inclusive('\n') {
            let words = without_layout(line);
            if !words.is_empty() {
                // The line above and the indentation are included, since moving a line can change its meaning.
                let indent = line.len() - line.trim_start_matches(' ').len();
                let content = format!("{previous}\n{indent} {words}");
                feeds.push(Self {
                    place: text.place(start..start + line.trim_end().len()),
                    content,
                });
                previous = words;
            }
            start += line.len();
        }
        feeds
    }
}

/// The words of each line that is neither blank nor a plain comment.
fn without_layout(text: &str) -> String {
    // A template does not know comments, so a tag in one still counts.
    let is_comment = |line: &str| line.starts_with('#') && !line.contains(['{', '%']);
    let lines = text
        .lines()
        .map(|line| line.trim_start_matches('\u{feff}').trim());
    let code = lines.filter(|line| !line.is_empty() && !is_comment(line));
    let code: Vec<String> = code
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    code.join("\n")
}
