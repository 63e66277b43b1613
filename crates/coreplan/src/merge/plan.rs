//! The edits that one overlay calls for.

use std::collections::{BTreeMap, HashMap};

use coreplan_analysis::{Loaded, Location, SourceEdit};
use coreplan_coredns::plugins;
use coreplan_coredns::suggest::nearest;
use coreplan_sources::{Error, Place};
use coreplan_syntax::edit::{line_end, line_start};
use coreplan_syntax::{Edit, Node, SourceId, Span, Tree};

use super::braces;
use super::layers::Owner;
use super::line::{Line, comments_above};
use super::undo::Stock;

/// Removals are made and loaded before additions are planned, so that nothing is added beside a line that is going.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Remove,
    Add,
    /// `--remove`.
    Undo,
}

/// A block, directive or option of the base.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub source: SourceId,
    pub tree: &'a Tree,
    pub node: &'a Node,
}

impl<'a> Target<'a> {
    pub fn at(loaded: &'a Loaded, span: Span) -> Option<Self> {
        loaded.node(span).map(|(tree, node)| Self {
            source: span.source,
            tree,
            node,
        })
    }

    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        self.node
            .children()
            .iter()
            .map(move |node| Self { node, ..self })
    }

    pub fn words(self) -> Vec<&'a str> {
        self.node
            .words
            .iter()
            .map(|word| word.text.as_str())
            .collect()
    }

    /// The text from its first word to the end of that line.
    pub fn first_line(self) -> &'a str {
        let content = self.tree.content();
        &content[self.node.range.start..line_end(content, self.node.range.start)]
    }

    pub fn span(self) -> Span {
        Span::new(self.source, self.node.range.clone())
    }
}

/// What the overlays so far have set, by a path such as `[block, directive, option]`.
#[derive(Default)]
pub(super) struct History {
    set: BTreeMap<Vec<String>, Place>,
    pub warnings: Vec<String>,
}

pub(super) struct Plan<'a> {
    pub loaded: &'a Loaded,
    pub phase: Phase,
    pub owner: Owner,
    /// What the base probably started from, which only [`Phase::Undo`] needs.
    pub stock: Option<Stock>,
    pub edits: Vec<SourceEdit>,
    /// The path of the block or directive being merged.
    pub subject: Vec<String>,
    history: &'a mut History,
    /// How many times each directive, by the place of its name, is read.
    uses: HashMap<Span, usize>,
}

pub(super) fn refuse(
    line: &Line,
    message: impl std::fmt::Display,
    help: impl Into<String>,
) -> Error {
    Error::at(&line.place, message).with_help(help).refusal()
}

impl<'a> Plan<'a> {
    pub fn new(loaded: &'a Loaded, phase: Phase, owner: Owner, history: &'a mut History) -> Self {
        let mut uses = HashMap::new();
        let directives = loaded
            .servers
            .blocks
            .iter()
            .flat_map(|block| &block.written.directives);
        for directive in directives {
            *uses.entry(directive.name().span).or_default() += 1;
        }
        Self {
            loaded,
            phase,
            owner,
            stock: if phase == Phase::Undo {
                Stock::of(loaded)
            } else {
                None
            },
            edits: Vec::new(),
            subject: Vec::new(),
            history,
            uses,
        }
    }

    /// Runs `plan` one level down.
    pub fn within(
        &mut self,
        name: String,
        plan: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.subject.push(name);
        let result = plan(self);
        self.subject.pop();
        result
    }

    /// Runs `plan` on a directive, and refuses if it edits one that other blocks read too.
    pub fn on_directive(
        &mut self,
        line: &Line,
        target: Target,
        plan: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let before = self.edits.len();
        plan(self)?;
        let name = Span::new(target.source, target.node.words[0].range.clone());
        if self.edits.len() > before && self.uses.get(&name).is_some_and(|uses| *uses > 1) {
            let message = format!(
                "this would change {}, which other server blocks import too",
                self.loaded.location(name)
            );
            return Err(refuse(
                line,
                message,
                "move that line out of the snippet, or change it by hand",
            ));
        }
        Ok(())
    }

    /// The one of `matches`, if there is any.
    pub fn sole<'t>(
        &self,
        line: &Line,
        matches: &[Target<'t>],
    ) -> Result<Option<Target<'t>>, Error> {
        let [first, second, ..] = matches else {
            return Ok(matches.first().copied());
        };
        let [first, second] = [first, second].map(|target| self.loaded.location(target.span()));
        let message = format!(
            "`{}` matches both {first} and {second}",
            line.words.join(" ")
        );
        Err(refuse(line, message, "make the two one in the base first"))
    }

    pub fn edit(&mut self, target: Target, edits: impl IntoIterator<Item = Edit>) {
        self.edits
            .extend(edits.into_iter().map(|edit| (target.source, edit)));
    }

    /// Records that `line` gives the current subject's `part` its value.
    pub fn set(&mut self, line: &Line, part: Option<&str>) {
        self.history.set.insert(self.path(part), line.place.clone());
    }

    /// Records that `line` changes the current subject's `part`, which an earlier overlay may have set.
    pub fn change(&mut self, line: &Line, part: Option<&str>) {
        let path = self.path(part);
        let above = (1..=path.len())
            .rev()
            .find_map(|length| self.history.set.get(&path[..length]));
        let below = || {
            self.history
                .set
                .range(path.clone()..)
                .next()
                .filter(|(key, _)| key.starts_with(&path))
                .map(|entry| entry.1)
        };
        if let Some(earlier) = above
            .or_else(below)
            .filter(|earlier| earlier.file() != line.place.file())
        {
            let [later, earlier] = [&line.place, earlier].map(|place| Location::new(place.clone()));
            self.history
                .warnings
                .push(format!("`{}` at {later} wins over {earlier}", line.name()));
        }
        self.set(line, part);
    }

    /// Removing what is not there is no error, or a second merge would fail. But it may be a slip.
    pub fn doubt_removal(&mut self, line: &Line) {
        let name = line.name();
        if self.phase == Phase::Remove
            && plugins::find(name).is_none()
            && name.chars().all(|c| c.is_alphanumeric() || c == '_')
            && let Some(meant) = nearest(name, plugins::ALL.iter().map(|spec| spec.name))
        {
            let at = Location::new(line.place.clone());
            self.history.warnings.push(format!(
                "`-{name}` at {at} removes nothing; did you mean `-{meant}`?"
            ));
        }
    }

    fn path(&self, part: Option<&str>) -> Vec<String> {
        self.subject
            .iter()
            .cloned()
            .chain(part.map(String::from))
            .collect()
    }

    pub fn replace(&mut self, line: &Line, target: Target, part: Option<&str>) {
        if line.stands_as(target.node) {
            return self.set(line, part);
        }
        self.change(line, part);
        self.edit(
            target,
            [target.tree.replace(target.node, &line.bare_text())],
        );
    }

    /// Removes `target`, and those of the comments above it that `line` has too.
    pub fn remove(&mut self, line: &Line, target: Target) {
        let mut removal = braces::removal(target);
        let above = comments_above(target.tree.content(), target.node.range.start);
        let own = above
            .iter()
            .rev()
            .zip(line.comments_above.iter().rev())
            .take_while(|((_, text), ours)| text == ours);
        if let Some(((start, _), _)) = own.last() {
            // At the end of a file with no final newline, the removal takes the line ending before it.
            let ending =
                line_start(target.tree.content(), target.node.range.start) - removal.range.start;
            removal.range.start = start.saturating_sub(ending);
        }
        self.edit(target, [removal]);
    }

    /// Removes `children` of `parent`, and its braces if nothing is left between them.
    pub fn remove_inside(&mut self, parent: Target, children: &[(&Line, Target)]) {
        let node = parent.node;
        let is_emptied = !children.is_empty() && children.len() == node.children().len();
        let keeps_braces = self.phase == Phase::Undo && braces::were_empty(parent);
        if is_emptied
            && !keeps_braces
            && let Some(open) = node.body.as_ref().and_then(|body| body.open.as_ref())
        {
            // The braces stay for the sake of any comment that the overlay does not have.
            let comments = parent.tree.content()[open.end..node.range.end]
                .matches('#')
                .count();
            let own_comments = children
                .iter()
                .map(|(line, _)| line.comments_above.len() + line.text().matches('#').count());
            if comments <= own_comments.sum() {
                let head = node
                    .words
                    .last()
                    .map_or(node.range.start, |last| last.range.end);
                return self.edit(parent, [Edit::delete(head..node.range.end)]);
            }
        }
        for (line, child) in children {
            self.remove(line, *child);
        }
        if is_emptied && keeps_braces {
            self.edit(parent, braces::spare_line(parent).map(Edit::delete));
        }
    }
}
