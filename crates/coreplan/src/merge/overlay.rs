//! Reads an overlay: a Corefile fragment, or a `coredns-custom` ConfigMap.

use coreplan_analysis::Loaded;
use coreplan_coredns::plugins;
use coreplan_coredns::suggest::nearest;
use coreplan_sources::{Carrier, Error, Files, Located, yaml};
use coreplan_syntax::{Node, Shape, Tree};

use super::line::Line;

pub(super) struct Overlay {
    pub name: String,
    /// The directives that have no block header.
    pub loose: Vec<Line>,
    pub blocks: Vec<Line>,
    /// The keys of a ConfigMap that are not Corefile text, such as zone files.
    pub files: Vec<(String, String)>,
}

impl Overlay {
    pub fn of_lines(name: &str, loose: Vec<Line>) -> Self {
        Self {
            name: name.into(),
            loose,
            blocks: Vec::new(),
            files: Vec::new(),
        }
    }

    /// Its directives without a header, and its blocks.
    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.loose.iter().chain(&self.blocks)
    }

    pub fn read(files: &dyn Files, path: &str, base: &Loaded) -> Result<Self, Error> {
        let text = Located::file(path, files.text(path)?);
        if let Some(why) = coreplan_syntax::excess(text.content()) {
            return Err(Error::past_limit(&text.first_line(), why));
        }
        let mut overlay = Self::of_lines(path, Vec::new());
        if !(text.content().contains("ConfigMap") && text.content().contains("kind"))
            || starts_with_plugin(&text, base)
        {
            overlay.add(text, None, base)?;
            return Ok(overlay);
        }
        let objects: Vec<_> = yaml::parse(&text)?
            .iter()
            .flat_map(|document| document.objects())
            .collect();
        let maps = objects.iter().filter(|object| object.kind() == "ConfigMap");
        let entries = maps
            .filter_map(|map| map.get("data"))
            .flat_map(|data| data.entries());
        let mut keys: Vec<_> = entries
            .filter_map(|(key, value)| Some((key.as_str()?, value.located()?)))
            .collect();
        keys.sort_by_key(|(key, _)| *key);
        for (key, text) in keys {
            match key.rsplit('.').next() {
                Some("override" | "include") => overlay.add(text, Some(Shape::Lines), base)?,
                Some("server") => overlay.add(text, Some(Shape::Blocks), base)?,
                Some("Corefile") => overlay.add(text, None, base)?,
                _ => overlay.files.push((key.into(), text.content().into())),
            }
        }
        Ok(overlay)
    }

    fn add(&mut self, text: Located, shape: Option<Shape>, base: &Loaded) -> Result<(), Error> {
        let text = (base.configuration.container.prepare)(text);
        // Read as lines, a bare `-ZONE` ends with its line, where a block without braces would take all the rest.
        let nodes = Tree::parse(text.text(), Shape::Lines).nodes;
        let leading = match shape {
            Some(shape) => shape,
            None if starts_with_plugin(&text, base) => Shape::Lines,
            None => Shape::Blocks,
        };
        let mut is_block = leading == Shape::Blocks;
        let mut nodes = nodes.into_iter();
        while let Some(mut node) = nodes.next() {
            // An `import` belongs where the line above it does.
            if shape.is_none() && bare_name(&node) != "import" {
                is_block = reads_as_block(&node, leading, base);
            }
            while is_block
                && node.body.is_none()
                && node.words.last().is_some_and(|key| key.text.ends_with(','))
                && let Some(rest) = nodes.next()
            {
                node.words.extend(rest.words);
                (node.body, node.range.end) = (rest.body, rest.range.end);
            }
            if is_block {
                require_block(&node, &text)?;
            }
            check_braces(&node, &text)?;
            let mut line = Line::of_overlay(&node, &text);
            if base.configuration.carrier == Carrier::Helm {
                if is_block {
                    line.fit_chart_as_block();
                } else {
                    line.drop_comments();
                }
            }
            if is_block {
                self.blocks.push(line);
            } else {
                self.loose.push(line);
            }
        }
        Ok(())
    }
}

/// The node's name without its mark, which may stand apart.
fn bare_name(node: &Node) -> &str {
    let mut names = node
        .words
        .iter()
        .map(|word| word.text.trim_start_matches(['-', '=']));
    names.find(|name| !name.is_empty()).unwrap_or_default()
}

fn is_plugin(name: &str, base: &Loaded) -> bool {
    plugins::find(name).is_some()
        || base
            .servers
            .world
            .image
            .extra_plugins
            .iter()
            .any(|plugin| plugin == name)
}

/// An `import` may stand in a block or outside, so the first other word decides.
fn starts_with_plugin(text: &Located, base: &Loaded) -> bool {
    let tree = Tree::parse(text.text(), Shape::Lines);
    tree.nodes
        .iter()
        .map(bare_name)
        .find(|name| *name != "import")
        .is_none_or(|name| is_plugin(name, base))
}

/// A plain word may be a zone, as `local` and `lan` are, or a plugin. The overlay's first line settles the doubt.
fn reads_as_block(node: &Node, leading: Shape, base: &Loaded) -> bool {
    let leads_with_block = leading == Shape::Blocks;
    let name = bare_name(node);
    if !is_plugin(name, base) {
        return leads_with_block || name.contains(['.', ':', '/', '(']);
    }
    let is_option = |word| {
        plugins::find(name)
            .is_some_and(|spec| spec.options.iter().any(|option| option.name == word))
    };
    leads_with_block
        && node
            .children()
            .iter()
            .map(bare_name)
            .any(|child| is_plugin(child, base) && !is_option(child))
}

/// Refuses a line that stands where a server block should, and has no braces.
fn require_block(node: &Node, text: &Located) -> Result<(), Error> {
    let name = node.name();
    let may_be_bare = (name.starts_with('-') || name == "import") && node.children().is_empty();
    let has_braces = node.body.as_ref().is_some_and(|body| body.open.is_some());
    if has_braces || may_be_bare || matches!(name, "" | "}") {
        return Ok(());
    }
    let help = match nearest(name, plugins::ALL.iter().map(|spec| spec.name)) {
        Some(meant) if meant != name => format!("did you mean `{meant}`?"),
        _ => "write a block as `ZONE {`, its lines, and `}`".into(),
    };
    let message = format!("`{name}` is neither a plugin nor a block with braces");
    Err(Error::at(&text.place(node.range.clone()), message)
        .with_help(help)
        .refusal())
}

/// Refuses braces that do not pair up, at any depth.
fn check_braces(node: &Node, text: &Located) -> Result<(), Error> {
    if matches!(node.name(), "" | "}") {
        return Err(Error::at(
            &text.place(node.range.clone()),
            "this brace belongs to nothing",
        )
        .with_help("put `{` at the end of its line")
        .refusal());
    }
    if let Some(body) = &node.body
        && let Some(open) = &body.open
        && body.close.is_none()
    {
        return Err(
            Error::at(&text.place(open.clone()), "this `{` is never closed")
                .with_help("add a `}` on a line of its own")
                .refusal(),
        );
    }
    node.children()
        .iter()
        .try_for_each(|child| check_braces(child, text))
}
