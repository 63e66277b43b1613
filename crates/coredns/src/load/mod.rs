//! From a Corefile to servers.

mod directives;
mod order;

use std::collections::{BTreeMap, HashMap, HashSet};

use coreplan_syntax::{
    Braces, Code, Diagnostic, Directive, Expanded, Gap, Grade, Span, Text, expand,
};

use self::directives::{UnknownDirective, judge};
use self::order::Order;
use crate::plugins::{self, out_of_tree};
use crate::server::{Block, Servers, Starts, changes, keys, listeners};
use crate::setup::{self, LoadState};
use crate::{Release, World};

/// Each becomes a finding, at a few kilobytes.
const MAX_PROBLEMS: usize = 10_000;

/// Loads the Corefile `text`, which CoreDNS finds at the absolute `path`.
pub fn load(path: &str, text: &Text, release: Release, world: &World) -> Servers {
    let read = |braces| expand(path, text, &*world.host, changes::dialect(release), braces);
    let mut servers = set_up(read(Braces::AsWritten), release, world);
    if servers.starts() != Starts::No || is_too_large(&servers.diagnostics) {
        return servers;
    }
    let repaired = read(Braces::AsMeant);
    if repaired.repairs > 0 {
        servers = set_up(repaired, release, world);
    }
    blame_line_ends(&mut servers);
    servers
}

/// A function that loads the Corefile on one release after another, for a caller who asks only whether it starts.
///
/// Unlike [`load`], it does not look for the cause of an error, and it reads the files once for each dialect.
pub fn loader<'a>(
    path: &'a str,
    text: &'a Text,
    world: &'a World,
) -> impl FnMut(Release) -> Servers {
    let mut readings = HashMap::new();
    move |release| {
        let dialect = changes::dialect(release);
        let read = || expand(path, text, &*world.host, dialect, Braces::AsWritten);
        let expanded = readings.entry(dialect).or_insert_with(read);
        set_up(expanded.clone(), release, world)
    }
}

/// One error takes the place of all those in a file that CoreDNS reads as one line.
fn blame_line_ends(servers: &mut Servers) {
    for (id, source) in servers.sources.iter() {
        let Some(at) = source.text.unread_line_end() else {
            continue;
        };
        let mut errors = servers.diagnostics.iter();
        let Some(first) = errors.position(|diagnostic| {
            diagnostic.span.source == id && diagnostic.grade == Grade::Fatal
        }) else {
            continue;
        };
        let message =
            "the lines of this file end in CR alone, so CoreDNS reads them all as one line";
        let cause = Diagnostic::fatal(Code::BlockStructure, Span::new(id, at..at + 1), message);
        servers.diagnostics.retain(|diagnostic| {
            diagnostic.span.source != id || diagnostic.grade == Grade::TooLarge
        });
        servers.diagnostics.insert(
            first.min(servers.diagnostics.len()),
            cause.help("save it with LF line ends"),
        );
    }
}

fn is_too_large(diagnostics: &[Diagnostic]) -> bool {
    diagnostics
        .iter()
        .any(|diagnostic| diagnostic.grade == Grade::TooLarge)
}

fn set_up(expanded: Expanded, release: Release, world: &World) -> Servers {
    let sources = expanded.sources;
    let diagnostics = expanded.diagnostics;
    let assumptions = expanded.assumptions;
    let mut load = LoadState {
        sources,
        diagnostics,
        assumptions,
        ..LoadState::default()
    };
    let order = Order::new(release, &world.image);
    let mut blocks = Vec::new();
    let is_whole = !is_too_large(&load.diagnostics);
    for written in expanded.blocks.into_iter().filter(|_| is_whole) {
        let mut block = Block {
            index: blocks.len(),
            gaps: written.gaps.clone(),
            ..Block::default()
        };
        read_keys(&written, release, world, &mut block, &mut load);
        let directives = sort_directives(&written, &order, release, world, &mut block, &mut load);
        if written.keys.is_empty() {
            continue;
        }
        for uses in directives.into_values() {
            let name = &uses[0].name().text;
            let instance = match (plugins::find(name), world.image.description(name)) {
                (Some(spec), _) if order.is_linked(name) => {
                    setup::run(spec, &uses, (release, world), &mut block, &mut load)
                }
                (_, Some(description)) => {
                    let notes = uses
                        .iter()
                        .flat_map(|directive| out_of_tree::unknown_options(description, directive));
                    load.diagnostics.extend(notes);
                    out_of_tree::instance(description, &uses, &block, release)
                }
                _ => unreachable!(
                    "a plugin has a place in the order only if it has a table or a description"
                ),
            };
            block.plugins.push(instance);
        }
        blocks.push(Block { written, ..block });
    }
    load.diagnostics.extend(listeners::check(&blocks, release));
    if let Some(span) = load
        .diagnostics
        .get(MAX_PROBLEMS)
        .map(|diagnostic| diagnostic.span)
    {
        let message = format!("more than {MAX_PROBLEMS} words are wrong or unknown");
        load.diagnostics.push(Diagnostic::too_large(span, message));
    }
    let default = if blocks.is_empty() && expanded.gaps.is_empty() {
        Some(Box::new(load_default(release, world)))
    } else {
        None
    };
    let mut servers = Servers {
        release,
        world: world.clone(),
        sources: load.sources,
        imports: expanded.imports,
        listeners: listeners::group(&blocks, release),
        blocks,
        gaps: expanded.gaps,
        diagnostics: load.diagnostics,
        assumptions: load.assumptions,
        default,
    };
    start(&mut servers);
    servers
}

/// Loads the Corefile that is built into CoreDNS.
fn load_default(release: Release, world: &World) -> Servers {
    let world = World {
        image: Default::default(),
        ..world.clone()
    };
    load("/Corefile", &".:53 {\nwhoami\n}".into(), release, &world)
}

/// Groups a block's directives by plugin, in execution order. Those without a place become errors or gaps.
fn sort_directives<'a>(
    written: &'a coreplan_syntax::Block,
    order: &Order,
    release: Release,
    world: &World,
    block: &mut Block,
    load: &mut LoadState,
) -> BTreeMap<usize, Vec<&'a Directive>> {
    let mut sorted: BTreeMap<usize, Vec<&Directive>> = BTreeMap::new();
    for directive in &written.directives {
        let name = directive.name();
        if !order.is_linked(&name.text) {
            if load.diagnostics.len() > MAX_PROBLEMS {
                continue;
            }
            match judge(directive, written, release, &world.image) {
                UnknownDirective::Possible(note) => load.diagnostics.extend(note),
                UnknownDirective::Refused(error) => {
                    load.diagnostics.push(error);
                    continue;
                }
            }
        }
        match order.position(&name.text) {
            Some(position) => sorted.entry(position).or_default().push(directive),
            None => block.gaps.push(Gap {
                span: name.span,
                need: directives::need(&name.text),
            }),
        }
    }
    sorted
}

fn read_keys(
    written: &coreplan_syntax::Block,
    release: Release,
    world: &World,
    block: &mut Block,
    load: &mut LoadState,
) {
    for word in &written.keys {
        load.diagnostics.extend(
            word.unknown
                .as_ref()
                .map(|need| Diagnostic::unchecked(word.span, need)),
        );
        match keys::parse(word, release, world.default_port) {
            Ok(keys) => block.keys.extend(keys),
            Err(error) => load.diagnostics.push(error),
        }
    }
}

fn start(servers: &mut Servers) {
    let instances = servers
        .blocks
        .iter()
        .flat_map(|block| block.plugins.iter().map(move |instance| (block, instance)));
    let failures: Vec<Diagnostic> = instances
        .flat_map(|(block, instance)| instance.plugin.start(block, servers))
        .collect();
    servers.diagnostics.extend(failures);
    servers.diagnostics.extend(listeners::silence(servers));
    // A snippet that several blocks import would otherwise be reported once for each.
    let mut seen = HashSet::new();
    servers
        .diagnostics
        .retain(|diagnostic| seen.insert((diagnostic.span, diagnostic.message.clone())));
    servers
        .diagnostics
        .sort_by_key(|diagnostic| diagnostic.span);
    let mut seen = HashSet::new();
    servers
        .assumptions
        .retain(|assumption| seen.insert(assumption.clone()));
}
