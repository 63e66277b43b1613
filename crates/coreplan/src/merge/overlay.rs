//! Reads an overlay: a Corefile fragment, or a `coredns-custom` ConfigMap.

use coreplan_carriers::{Error, Files, Located, Place, yaml};
use coreplan_coredns::plugins;
use coreplan_coredns::suggest::nearest;
use coreplan_syntax::edit::{line_end, line_start};
use coreplan_syntax::{Node, Shape, Tree, Word};

use crate::loaded::Loaded;

pub(super) struct Overlay {
    pub name: String,
    /// The directives that have no block header.
    pub loose: Vec<Line>,
    pub blocks: Vec<Line>,
    /// The keys of a ConfigMap that are not Corefile text, such as zone files.
    pub files: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Merge,
    /// `=`
    Replace,
    /// `-`
    Remove,
}

/// A block, directive or option, apart from the layout of its file.
#[derive(Clone, Debug)]
pub(super) struct Line {
    pub mark: Mark,
    /// Without the mark or quotes.
    pub words: Vec<String>,
    /// The same words as they were written.
    pub written: Vec<String>,
    pub comments_above: Vec<String>,
    comment: Option<String>,
    /// `None` if it has no braces.
    pub body: Option<Vec<Line>>,
    pub place: Place,
}

impl Overlay {
    pub fn read(files: &dyn Files, path: &str, base: &Loaded) -> Result<Self, Error> {
        let text = Located::file(path, files.text(path)?);
        let mut overlay = Self { name: path.into(), loose: Vec::new(), blocks: Vec::new(), files: Vec::new() };
        if !(text.content().contains("ConfigMap") && text.content().contains("kind")) || starts_with_plugin(&text, base)
        {
            overlay.add(text, None, base)?;
            return Ok(overlay);
        }
        let objects: Vec<_> = yaml::parse(&text)?.iter().flat_map(|document| document.objects()).collect();
        let maps = objects.iter().filter(|object| object.kind() == "ConfigMap");
        let entries = maps.filter_map(|map| map.get("data")).flat_map(|data| data.entries());
        let mut keys: Vec<_> = entries.filter_map(|(key, value)| Some((key.as_str()?, value.located()?))).collect();
        keys.sort_by_key(|(key, _)| *key);
        for (key, text) in keys {
            match key.rsplit('.').next() {
                Some("override") => overlay.add(text, Some(Shape::Lines), base)?,
                Some("server") => overlay.add(text, Some(Shape::Blocks), base)?,
                Some("Corefile") => overlay.add(text, None, base)?,
                _ => overlay.files.push((key.into(), text.content().into())),
            }
        }
        Ok(overlay)
    }

    fn add(&mut self, text: Located, shape: Option<Shape>, base: &Loaded) -> Result<(), Error> {
        let text = (base.configuration.container.prepare)(text);
        let shape = shape.unwrap_or(if starts_with_plugin(&text, base) { Shape::Lines } else { Shape::Blocks });
        let mut tree = Tree::parse(text.text(), Shape::Lines);
        // Read as lines, a bare `-ZONE` ends with its line, where a block without braces would take all the rest.
        if shape == Shape::Blocks
            && tree.nodes.iter().any(|node| node.words.last().is_some_and(|it| it.text.ends_with(',')))
        {
            tree = Tree::parse(text.text(), shape);
        }
        for node in &tree.nodes {
            check_braces(node, &text, shape == Shape::Blocks)?;
        }
        let lines = tree.nodes.iter().map(|node| Line::new(node, &text, true));
        if shape == Shape::Lines { &mut self.loose } else { &mut self.blocks }.extend(lines);
        Ok(())
    }
}

/// An `import` may stand in a block or outside, so the first other word decides.
fn starts_with_plugin(text: &Located, base: &Loaded) -> bool {
    let tree = Tree::parse(text.text(), Shape::Lines);
    let mut names = tree.nodes.iter().map(|node| node.name().trim_start_matches(['-', '=']));
    let declared = &base.servers.world.image.extra_plugins;
    names
        .find(|name| *name != "import")
        .is_none_or(|name| plugins::find(name).is_some() || declared.iter().any(|it| it == name))
}

fn check_braces(node: &Node, text: &Located, is_block: bool) -> Result<(), Error> {
    let refuse =
        |range, message: String, help: String| Err(Error::at(&text.place(range), message).with_help(help).refusal());
    let may_be_bare = (node.name().starts_with('-') || node.name() == "import") && node.children().is_empty();
    match &node.body {
        _ if matches!(node.name(), "" | "}") => {
            refuse(node.range.clone(), "this brace belongs to nothing".into(), "put `{` at the end of its line".into())
        }
        body if is_block && !may_be_bare && body.as_ref().is_none_or(|body| body.open.is_none()) => {
            let meant = nearest(node.name(), plugins::ALL.iter().map(|spec| spec.name));
            let help = meant
                .map_or("write a block as `ZONE {`, its lines, and `}`".into(), |it| format!("did you mean `{it}`?"));
            refuse(node.range.clone(), format!("`{}` is neither a plugin nor a block with braces", node.name()), help)
        }
        Some(body) if body.close.is_none() && body.open.is_some() => refuse(
            body.open.clone().unwrap_or_default(),
            "this `{` is never closed".into(),
            "add a `}` on a line of its own".into(),
        ),
        _ => node.children().iter().try_for_each(|child| check_braces(child, text, false)),
    }
}

impl Line {
    /// In a base, `has_marks` is false: a word that starts with `-` or `=` is only a word there.
    pub fn new(node: &Node, text: &Located, has_marks: bool) -> Self {
        let content = text.content();
        let mut words: Vec<String> = node.words.iter().map(|word| word.text.clone()).collect();
        let mut written: Vec<String> = node.words.iter().map(|word| content[word.range.clone()].into()).collect();
        let mark = match written.first().and_then(|first| first.chars().next()).filter(|_| has_marks) {
            Some('=') => Mark::Replace,
            Some('-') => Mark::Remove,
            _ => Mark::Merge,
        };
        for list in [&mut words, &mut written].into_iter().filter(|_| mark != Mark::Merge) {
            list[0].remove(0);
            if list[0].is_empty() && list.len() > 1 {
                list.remove(0);
            }
        }
        let open = node.body.as_ref().and_then(|body| body.open.clone());
        let head = node.range.start..node.words.last().map_or(node.range.start, |last: &Word| last.range.end);
        let end = open.as_ref().map_or(head.end, |open| open.end);
        let rest = content[end..line_end(content, end)].trim_end();
        Self {
            mark,
            words,
            written,
            comments_above: comments_above(content, node.range.start).into_iter().map(|(_, it)| it.into()).collect(),
            comment: rest.trim_start().starts_with('#').then(|| rest.into()),
            body: open.map(|_| node.children().iter().map(|child| Self::new(child, text, has_marks)).collect()),
            place: text.place(head),
        }
    }

    pub fn name(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    pub fn arguments(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn children(&self) -> &[Line] {
        self.body.as_deref().unwrap_or_default()
    }

    /// The children that add something.
    pub fn kept(&self) -> impl Iterator<Item = &Line> {
        self.children().iter().filter(|child| child.mark != Mark::Remove)
    }

    /// Whether `node` has the same words, at every level.
    pub fn stands_as(&self, node: &Node) -> bool {
        let same_children = || self.kept().zip(node.children()).all(|(line, child)| line.stands_as(child));
        node.words.iter().map(|word| &word.text).eq(&self.words)
            && self.kept().count() == node.children().len()
            && same_children()
    }

    /// Its text, indented with tabs, from its first word on.
    pub fn text(&self) -> String {
        let (words, comment) = (self.written.join(" "), self.comment.as_deref().unwrap_or_default());
        if self.body.is_none() || self.kept().count() == 0 && !self.children().is_empty() {
            return words + comment;
        }
        let inner: String = lay_out(self.kept()).lines().map(|line| format!("\t{line}\n")).collect();
        format!("{words} {{{comment}\n{inner}}}")
    }

    /// Its text for the place of a line whose comment stays.
    pub fn bare_text(&self) -> String {
        Self { comment: self.comment.clone().filter(|_| self.body.is_some()), ..self.clone() }.text()
    }
}

/// The lines' texts, each below its comments.
pub(super) fn lay_out<'a>(lines: impl IntoIterator<Item = &'a Line>) -> String {
    let parts = lines.into_iter().flat_map(|line| line.comments_above.iter().cloned().chain([line.text()]));
    parts.map(|part| part + "\n").collect()
}

/// The comment lines that stand directly above the line which starts with the word at `offset`, each with its start.
pub(super) fn comments_above(content: &str, offset: usize) -> Vec<(usize, &str)> {
    let mut at = line_start(content, offset);
    let mut comments = Vec::new();
    if !content[at..offset].trim().is_empty() {
        return comments;
    }
    while content[..at].ends_with('\n')
        && let above = line_start(content, at - 1)
        && content[above..at].trim_start().starts_with('#')
    {
        comments.push((above, content[above..at].trim()));
        at = above;
    }
    comments.reverse();
    comments
}
