//! The stretches of Corefile text that a file holds, and what each of their words is.

use std::collections::HashMap;

use coreplan_analysis::Loaded;
use coreplan_coredns::spec::{OptionSpec, PluginSpec};
use coreplan_coredns::{Release, plugins};
use coreplan_sources::Located;
use coreplan_syntax::{Node, Shape, SourceId, Span, Tree, Word, path};

use crate::project::Project;

/// Snippets and files may import each other in a ring.
const DEEPEST_IMPORT: usize = 8;

/// What the lines in some place are.
#[derive(Clone, Copy)]
pub(super) enum Level {
    Blocks,
    Directives,
    /// `None` inside a plugin that has no table.
    Options(Option<&'static PluginSpec>),
}

/// A Corefile or an imported fragment.
pub(super) struct Passage {
    pub text: Located,
    pub tree: Tree,
    pub release: Release,
    level: Level,
    /// The configuration's snippets that are imported, with the level of their lines.
    snippets: HashMap<String, Level>,
}

/// One line's words, without its braces.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub node: &'a Node,
    pub level: Level,
}

impl Line<'_> {
    /// The first word, without an overlay's `=` or `-`.
    pub fn name(&self) -> &str {
        self.node.name().trim_start_matches(['=', '-'])
    }

    pub fn is_import(&self) -> bool {
        self.name() == "import"
    }

    /// The plugin that it names or stands in.
    pub fn plugin(&self) -> Option<&'static PluginSpec> {
        match self.level {
            Level::Blocks => None,
            Level::Directives => plugins::find(self.name()),
            Level::Options(spec) => spec,
        }
    }

    pub fn option(&self, release: Release) -> Option<&'static OptionSpec> {
        let Level::Options(spec) = self.level else {
            return None;
        };
        spec?.option(self.name(), release)
    }

    /// The name of the snippet that this line defines.
    pub fn snippet(&self) -> Option<&str> {
        match self.level {
            Level::Blocks => self.name().strip_prefix('(')?.strip_suffix(')'),
            _ => None,
        }
    }

    /// The level of the lines in its braces. That of a snippet depends on where the snippet is imported.
    fn inner(&self, of_snippet: impl FnOnce(&str) -> Option<Level>) -> Level {
        match self.level {
            Level::Blocks => self
                .snippet()
                .and_then(of_snippet)
                .unwrap_or(Level::Directives),
            Level::Directives => Level::Options(self.plugin()),
            Level::Options(_) => Level::Options(None),
        }
    }
}

impl Passage {
    fn new(
        text: Located,
        level: Level,
        release: Release,
        snippets: HashMap<String, Level>,
    ) -> Self {
        Self {
            tree: parse(&text, level),
            text,
            release,
            level,
            snippets,
        }
    }

    /// Every line, outer ones first.
    pub fn lines(&self) -> Vec<Line<'_>> {
        let mut lines: Vec<Line> = self
            .tree
            .nodes
            .iter()
            .map(|node| Line {
                node,
                level: self.level,
            })
            .collect();
        let mut done = 0;
        while let Some(&line) = lines.get(done) {
            let level = line.inner(|name| self.snippets.get(name).copied());
            lines.extend(line.node.children().iter().map(|node| Line { node, level }));
            done += 1;
        }
        lines
    }

    /// The word that holds the byte `offset` of `file`, as its line and its position in that.
    pub fn word_at(&self, file: &str, offset: usize) -> Option<(Line<'_>, usize)> {
        let holds = |word: &Word| {
            let place = self.text.place(word.range.clone());
            place.range.contains(&offset) && place.file() == file
        };
        self.lines()
            .into_iter()
            .find_map(|line| Some((line, line.node.words.iter().position(holds)?)))
    }
}

fn parse(text: &Located, level: Level) -> Tree {
    Tree::parse(
        text.text(),
        if matches!(level, Level::Blocks) {
            Shape::Blocks
        } else {
            Shape::Lines
        },
    )
}

/// Whether any part of `text` comes from `file`.
pub(super) fn draws_on(text: &Located, file: &str) -> bool {
    let mut parents = text
        .pieces()
        .chunk_by(|a, b| a.parent == b.parent)
        .map(|run| &run[0].parent);
    text.name() == file || parents.any(|parent| draws_on(parent, file))
}

impl Project {
    /// The passages in `file`. One that several configurations share is read as the first of them reads it.
    pub(super) fn passages(&self, file: &str) -> Vec<Passage> {
        let mut passages: Vec<Passage> = Vec::new();
        for loaded in (0..self.found.configurations.len()).map(|index| self.loaded(index)) {
            for (source, _) in loaded.servers.sources.iter() {
                let text = loaded.located(source);
                if draws_on(text, file)
                    && passages.iter().all(|passage| passage.text != *text)
                    && let Some(level) = level_of(loaded, source, DEEPEST_IMPORT)
                {
                    passages.push(Passage::new(
                        text.clone(),
                        level,
                        loaded.servers.release,
                        snippets(loaded),
                    ));
                }
            }
        }
        if passages.is_empty() {
            Vec::from_iter(self.loose_passage(file))
        } else {
            passages
        }
    }

    /// An overlay, or a fragment that nothing imports yet.
    fn loose_passage(&self, file: &str) -> Option<Passage> {
        let extension = file
            .rsplit('.')
            .next()
            .filter(|ending| ["overlay", "override", "include", "server"].contains(ending))?;
        let text = Located::file(file, self.files.text(file).ok()?);
        let tree = parse(&text, Level::Directives);
        let first = tree.nodes.first().map_or("", Node::name);
        let has_blocks =
            extension == "server" || extension == "overlay" && first.contains(['.', ':', '(']);
        let release = self
            .found
            .configurations
            .first()
            .map_or(Release::newest(), |configuration| {
                configuration.release.release
            });
        Some(Passage::new(
            text,
            if has_blocks {
                Level::Blocks
            } else {
                Level::Directives
            },
            release,
            HashMap::new(),
        ))
    }
}

fn snippets(loaded: &Loaded) -> HashMap<String, Level> {
    let mut levels = HashMap::new();
    for import in loaded
        .servers
        .imports
        .iter()
        .filter(|import| import.is_snippet)
    {
        let level = || level_at(loaded, import.span, DEEPEST_IMPORT).unwrap_or(Level::Directives);
        levels.entry(import.target.clone()).or_insert_with(level);
    }
    levels
}

/// The level of the top lines of a file. It is `None` for a file that is not imported, such as a zone file.
fn level_of(loaded: &Loaded, source: SourceId, depth: usize) -> Option<Level> {
    if source == SourceId::ROOT {
        return Some(Level::Blocks);
    }
    let file = &loaded.servers.sources[source].path;
    let toward = |folder: &str| Vec::from_iter(path::child_of(folder, file).map(String::from));
    let mut imports = loaded
        .servers
        .imports
        .iter()
        .filter(|import| !import.is_snippet);
    let import = imports.find(|import| {
        import.target == *file || path::glob(&import.target, &toward).contains(file)
    })?;
    level_at(loaded, import.span, depth.checked_sub(1)?)
}

/// The level of the line at `span`.
fn level_at(loaded: &Loaded, span: Span, depth: usize) -> Option<Level> {
    let of_snippet = |name: &str| {
        let import = loaded
            .servers
            .imports
            .iter()
            .find(|import| import.is_snippet && import.target == name)?;
        level_at(loaded, import.span, depth.checked_sub(1)?)
    };
    let path = loaded.tree(span.source).path_to(span.range().start);
    let top = level_of(loaded, span.source, depth)?;
    Some(
        path.split_last()?
            .1
            .iter()
            .fold(top, |level, node| Line { node, level }.inner(of_snippet)),
    )
}
