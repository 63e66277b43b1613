//! The lines that differ between two versions, wherever they are written and however they are laid out.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::Hash;

use coreplan_analysis::SourceEdit;
use coreplan_coredns::server::Block;
use coreplan_syntax::{SourceId, Span, Token};

use super::lines::{Directive, extent, spell, words};
use super::{NEW, OLD, Sides};

/// A line, a directive or a block that was added, removed or changed.
pub struct Edit<'a> {
    /// Empty for a block or its keys.
    pub plugin: &'a str,
    /// The first word of each line in it.
    pub options: Vec<&'a str>,
    pub text: String,
    /// The new side, unless it was removed.
    pub side: usize,
    /// The position of its block on that side.
    pub block: usize,
    pub span: Span,
    /// What makes that side like the other in this one respect.
    pub undo: Option<SourceEdit>,
}

/// Edits by the stretch of text that they touch.
#[derive(Default)]
pub struct Places(BTreeMap<(SourceId, usize), (Span, Vec<usize>)>);

impl Places {
    fn add(&mut self, span: Span, edit: usize) {
        self.0
            .entry((span.source, span.range().start))
            .or_insert((span, Vec::new()))
            .1
            .push(edit);
    }

    pub fn around(&self, span: Span) -> &[usize] {
        let last = self
            .0
            .range(..=(span.source, span.range().start))
            .next_back();
        last.filter(|(_, (held, _))| held.contains(span))
            .map_or(&[], |(_, (_, edits))| edits)
    }
}

/// Each pair of fields is for the old side, then the new.
#[derive(Default)]
pub struct Edits<'a> {
    pub all: Vec<Edit<'a>>,
    pub by_line: [Places; 2],
    pub by_directive: [Places; 2],
    pub by_block: [HashMap<usize, Vec<usize>>; 2],
}

/// Where an edit stands on one side.
#[derive(Clone, Copy)]
struct Site {
    block: usize,
    directive: Span,
    line: Span,
}

/// Items that are on both sides, by position, and those that are left.
struct Matching {
    both: Vec<[usize; 2]>,
    left: [Vec<usize>; 2],
}

impl Matching {
    fn new(counts: [usize; 2]) -> Self {
        Self {
            both: Vec::new(),
            left: counts.map(|count| (0..count).collect()),
        }
    }

    /// Pairs off, in order, the items that are left and have the same key.
    fn by<K: Eq + Hash>(mut self, key: impl Fn(usize, usize) -> K) -> Self {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
        for at in self.left[OLD].iter() {
            waiting.entry(key(OLD, *at)).or_default().push_back(*at);
        }
        self.left[NEW].retain(|new| {
            let old = waiting
                .get_mut(&key(NEW, *new))
                .and_then(VecDeque::pop_front);
            self.both.extend(old.map(|old| [old, *new]));
            old.is_none()
        });
        let unpaired: HashSet<usize> = waiting.into_values().flatten().collect();
        self.left[OLD].retain(|at| unpaired.contains(at));
        self
    }

    fn unpaired(&self) -> impl Iterator<Item = (usize, usize)> {
        [NEW, OLD]
            .into_iter()
            .flat_map(|side| self.left[side].iter().map(move |at| (side, *at)))
    }

    /// The first pair that has changed places with an earlier one of its kind, for each kind.
    fn moved<K: Eq + Hash + Copy>(&self, kind: impl Fn(usize) -> K) -> Vec<[usize; 2]> {
        let mut pairs = self.both.clone();
        let mut latest = HashMap::new();
        let mut told = HashSet::new();
        pairs.sort_by_key(|pair| pair[NEW]);
        pairs.retain(|&[old, new]| {
            latest
                .insert(kind(new), old)
                .is_some_and(|earlier| earlier > old)
                && told.insert(kind(new))
        });
        pairs
    }
}

fn keys(block: &Block) -> BTreeSet<String> {
    block.keys.iter().map(ToString::to_string).collect()
}

fn on(side: usize, site: Site) -> [Option<Site>; 2] {
    [OLD, NEW].map(|each| (each == side).then_some(site))
}

fn replace(span: Span, text: String) -> Option<SourceEdit> {
    Some((span.source, coreplan_syntax::Edit::new(span.range(), text)))
}

const VERBS: [&str; 2] = ["removed", "added"];

impl<'a> Edits<'a> {
    pub fn new(sides: Sides<'a>) -> Self {
        let mut edits = Self::default();
        let blocks = sides.map(|side| &side.servers.blocks);
        let binds = |block: &'a Block| {
            block
                .binds
                .iter()
                .map(|bind| &bind.text)
                .collect::<BTreeSet<_>>()
        };
        let body = |block: &'a Block| {
            Directive::all(block)
                .iter()
                .map(Directive::words)
                .collect::<BTreeSet<_>>()
        };
        let matching = Matching::new(blocks.map(Vec::len))
            .by(|side, at| {
                (
                    keys(&blocks[side][at]),
                    &blocks[side][at].view,
                    binds(&blocks[side][at]),
                )
            })
            .by(|side, at| (keys(&blocks[side][at]), &blocks[side][at].view))
            .by(|side, at| keys(&blocks[side][at]))
            .by(|side, at| body(&blocks[side][at]))
            .by(|side, at| blocks[side][at].keys.first().map(|key| &key.zone));
        let site = |block: &Block| Site {
            block: block.index,
            directive: block.head(),
            line: block.head(),
        };
        for (side, at) in matching.unpaired() {
            let block = &blocks[side][at];
            let text = format!("{} the block `{}`", VERBS[side], block.title());
            edits.add(
                "",
                Vec::new(),
                text,
                on(side, site(block)),
                replace(block.written.span, String::new()),
            );
        }
        // Order matters only among the blocks that views choose between.
        let kind = |at: usize| {
            blocks[NEW][at]
                .keys
                .first()
                .map(|key| (&key.zone, key.port))
        };
        for [old, new] in matching
            .moved(kind)
            .into_iter()
            .filter(|[_, new]| blocks[NEW][*new].view.is_some())
        {
            let text = format!("moved the block `{}`", blocks[NEW][new].title());
            edits.add(
                "",
                Vec::new(),
                text,
                [&blocks[OLD][old], &blocks[NEW][new]].map(|block| Some(site(block))),
                None,
            );
        }
        for [old, new] in matching.both {
            let pair @ [old, new] = [&blocks[OLD][old], &blocks[NEW][new]];
            if keys(old) != keys(new) {
                let text = format!("the block `{}` became `{}`", old.title(), new.title());
                edits.add(
                    "",
                    Vec::new(),
                    text,
                    pair.map(|block| Some(site(block))),
                    replace(new.head(), spell(&old.written.keys)),
                );
            }
            edits.block(sides, pair);
        }
        edits
    }

    fn add(
        &mut self,
        plugin: &'a str,
        options: Vec<&'a str>,
        text: String,
        sites: [Option<Site>; 2],
        undo: Option<SourceEdit>,
    ) {
        let at = self.all.len();
        let mut last = (OLD, Span::default());
        let mut block = 0;
        for (side, site) in sites
            .into_iter()
            .enumerate()
            .filter_map(|(side, site)| Some((side, site?)))
        {
            self.by_line[side].add(site.line, at);
            self.by_directive[side].add(site.directive, at);
            self.by_block[side].entry(site.block).or_default().push(at);
            last = (side, site.line);
            block = site.block;
        }
        self.all.push(Edit {
            plugin,
            options,
            text,
            side: last.0,
            block,
            span: last.1,
            undo,
        });
    }

    fn block(&mut self, sides: Sides, blocks: [&'a Block; 2]) {
        let all = blocks.map(Directive::all);
        let matching = Matching::new([all[OLD].len(), all[NEW].len()])
            .by(|side, at| all[side][at].words())
            .by(|side, at| words(all[side][at].lines[0]))
            .by(|side, at| {
                words(all[side][at].lines[0])
                    .into_iter()
                    .take(2)
                    .collect::<Vec<_>>()
            })
            .by(|side, at| all[side][at].name());
        let site = |side: usize, at: usize| {
            let directive = extent(all[side][at].tokens);
            Site {
                block: blocks[side].index,
                directive,
                line: directive,
            }
        };
        for (side, at) in matching.unpaired() {
            let directive = &all[side][at];
            let site = site(side, at);
            let text = format!("{} `{}`", VERBS[side], directive.show(0, sides[side]));
            let options = directive
                .lines
                .iter()
                .flat_map(|line| words(line).into_iter().take(2))
                .collect();
            self.add(
                directive.name(),
                options,
                text,
                on(side, site),
                replace(site.line, String::new()),
            );
        }
        for [old, new] in matching.moved(|at| all[NEW][at].name()) {
            let directive = &all[NEW][new];
            let text = format!("moved `{}`", directive.show(0, sides[NEW]));
            self.add(
                directive.name(),
                Vec::new(),
                text,
                [Some(site(OLD, old)), Some(site(NEW, new))],
                None,
            );
        }
        for [old, new] in matching
            .both
            .into_iter()
            .filter(|[old, new]| all[OLD][*old].words() != all[NEW][*new].words())
        {
            self.directive(
                sides,
                [&all[OLD][old], &all[NEW][new]],
                [site(OLD, old), site(NEW, new)],
            );
        }
    }

    fn directive(&mut self, sides: Sides, pair: [&Directive<'a>; 2], sites: [Site; 2]) {
        let line = |side: usize, at: usize| -> &'a [Token] { pair[side].lines[at] };
        let matching = Matching::new(pair.map(|directive| directive.lines.len()))
            .by(|side, at| (at > 0).then(|| words(line(side, at))))
            .by(|side, at| &line(side, at)[0].text)
            .by(|side, at| words(&line(side, at)[1..]));
        let site = |side: usize, at: usize| Site {
            line: extent(line(side, at)),
            ..sites[side]
        };
        let name = pair[NEW].name();
        let count = self.all.len();
        let shown = |side: usize, at: usize| pair[side].show(at, sides[side]);
        let option = |side: usize, at: usize| {
            words(line(side, at))
                .into_iter()
                .take(2)
                .collect::<Vec<_>>()
        };
        let within = |at: usize| {
            if at == 0 {
                String::new()
            } else {
                format!(" in `{name}`")
            }
        };
        for &[old, new] in matching
            .both
            .iter()
            .filter(|[old, new]| words(line(OLD, *old)) != words(line(NEW, *new)))
        {
            let text = match [shown(OLD, old), shown(NEW, new)] {
                [before, after] if before == after => {
                    format!("changed a value of `{after}`{}", within(new))
                }
                [before, after] => format!("`{before}` became `{after}`{}", within(new)),
            };
            let undo = replace(site(NEW, new).line, spell(line(OLD, old)));
            let options = [option(OLD, old), option(NEW, new)].concat();
            self.add(
                name,
                options,
                text,
                [Some(site(OLD, old)), Some(site(NEW, new))],
                undo,
            );
        }
        for (side, at) in matching.unpaired() {
            let text = format!("{} `{}`{}", VERBS[side], shown(side, at), within(at));
            // The directive on the other side is touched too.
            self.by_directive[1 - side].add(sites[1 - side].directive, self.all.len());
            self.by_block[1 - side]
                .entry(sites[1 - side].block)
                .or_default()
                .push(self.all.len());
            self.add(
                name,
                option(side, at),
                text,
                on(side, site(side, at)),
                replace(site(side, at).line, String::new()),
            );
        }
        if self.all.len() == count {
            self.add(
                name,
                Vec::new(),
                format!("reordered the lines of `{}`", shown(NEW, 0)),
                sites.map(Some),
                None,
            );
        }
    }
}
