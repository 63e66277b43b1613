//! What two releases do differently with one configuration.

use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_coredns::core_changes::{CORE, Subject};
use coreplan_coredns::plugin::Role;
use coreplan_coredns::release::Change;
use coreplan_coredns::server::{Block, changes as server};
use coreplan_coredns::spec::{OTHER, Status};
use coreplan_coredns::{Release, plugins, zones};
use coreplan_syntax::{Directive, Span, Token};

use super::work::{ChangeId, Work, directives, note};
use super::{MigrationNote, options};

pub(super) fn differences(before: &Loaded, work: &Work) -> Vec<MigrationNote> {
    let owned = plugins::ALL
        .iter()
        .filter(|spec| work.from.has_plugin(spec.name) && work.to.has_plugin(spec.name));
    let lists = owned
        .map(|spec| (spec.changes, Subject::Plugin(spec.name)))
        .chain(CORE.iter().copied());
    let mut notes = Vec::new();
    for (list, subject) in lists {
        for change in list.iter().filter(|change| {
            !work.settled.contains(&ChangeId::new(subject, change)) && !change.is_spelling
        }) {
            let Some(at) = work
                .crossing(change)
                .and_then(|(_, edge)| touched(before, work, subject, change, edge))
            else {
                continue;
            };
            let owner = if let Subject::Plugin(name) = subject {
                format!("`{name}`: ")
            } else {
                String::new()
            };
            notes.push(note(before, at, owner + &work.sentence(change)));
        }
    }
    let mut seen = HashSet::new();
    let swaps = before
        .servers
        .blocks
        .iter()
        .flat_map(|block| swaps(block, work.to));
    notes.extend(
        swaps
            .filter(|(_, what)| seen.insert(what.clone()))
            .map(|(at, what)| note(before, at, what)),
    );
    notes.extend(weakened_options(work));
    notes
}

/// The first place that `change` bears on.
fn touched(
    loaded: &Loaded,
    work: &Work,
    subject: Subject,
    change: &Change,
    edge: Release,
) -> Option<Span> {
    let blocks = || loaded.servers.blocks.iter();
    let all = || blocks().flat_map(|block| &block.written.directives);
    let stanzas = || {
        blocks()
            .flat_map(|block| &block.plugins)
            .flat_map(|instance| &instance.stanzas)
    };
    let keys = || blocks().flat_map(|block| &block.written.keys);
    let is = |other: &Change| other.id == change.id;
    let use_of = |names: &[&str]| {
        all()
            .find(|directive| names.contains(&&*directive.name().text))
            .map(|directive| directive.name().span)
    };
    match subject {
        Subject::Spelling => None,
        Subject::Plugin(name) => blocks().find_map(|block| {
            let mut uses = block
                .written
                .directives
                .iter()
                .filter(|directive| directive.name().is(name));
            let is_neighbour =
                |word: &&str| block.instance(word).is_some() && !is_option(name, word);
            if change.words.iter().any(is_neighbour) {
                uses.next().map(|directive| directive.name().span)
            } else {
                uses.find_map(|directive| mention(directive, change))
            }
        }),
        Subject::Zones => {
            let earlier = Release::all().rfind(|release| *release < edge)?;
            let differs = |word: &&Token| {
                zones::normalize(&word.text, earlier) != zones::normalize(&word.text, edge)
            };
            keys()
                .chain(stanzas().flat_map(|stanza| &stanza.zone_words))
                .find(differs)
                .map(|word| word.span)
        }
        // A zone file that was supplied is loaded with the result.
        Subject::ZoneFiles => {
            let files = stanzas()
                .filter(|stanza| stanza.name.is("file") && !work.is_upwards())
                .flat_map(|stanza| &stanza.files);
            files
                .filter(|file| file.exists.is_none())
                .map(|file| file.span)
                .next()
        }
        Subject::Server if is(&server::LOWER_CASE_KEYS) => keys()
            .find(|key| key.unknown.is_none() && key.text.contains(char::is_uppercase))
            .map(|key| key.span),
        Subject::Server if is(&server::EMPTY_BLOCKS_REFUSE) => blocks()
            .find(|block| block.chain().next().is_none() && block.gaps.is_empty())
            .map(Block::head),
        Subject::Server if is(&server::LOOKUPS_KEEP_EDNS) || is(&server::LOOKUPS_COPY_QUERY) => {
            let asking = plugins::ALL.iter().filter(|spec| spec.asks_server);
            use_of(&Vec::from_iter(asking.map(|spec| spec.name)))
        }
        Subject::Server if change.words.is_empty() => blocks().next().map(Block::head),
        Subject::Server => match loaded.servers.imports.first() {
            Some(import) if change.words.contains(&"import") => Some(import.span),
            _ => use_of(change.words),
        },
    }
}

fn is_option(plugin: &str, word: &str) -> bool {
    plugins::find(plugin).is_some_and(|spec| spec.options.iter().any(|option| option.name == word))
}

/// A word of the change, on its own or inside a template, a format or an expression.
fn mention(directive: &Directive, change: &Change) -> Option<Span> {
    let holds = |token: &Token, word: &str| {
        let is_name = word.chars().all(char::is_alphanumeric);
        let is_code = directive.name().is("view") || token.text.contains('{') && word != "{";
        let mut names = token.text.split(|c: char| !c.is_alphanumeric());
        token.text.eq_ignore_ascii_case(word)
            || is_code
                && if is_name {
                    names.any(|name| name == word)
                } else {
                    token.text.contains(word)
                }
    };
    let mentions = |token: &&Token| {
        change.words.is_empty() || change.words.iter().any(|word| holds(token, word))
    };
    directive
        .tokens
        .iter()
        .find(mentions)
        .map(|token| token.span)
}

/// The plugins of a block that change places, among those that can change a reply.
fn swaps(block: &Block, to: Release) -> Vec<(Span, String)> {
    let active = block
        .chain()
        .filter(|instance| instance.plugin.role() != Role::Observer);
    let ranked: Vec<_> = active
        .filter_map(|instance| {
            Some((
                instance,
                to.plugins().position(|name| name == instance.spec.name)?,
            ))
        })
        .collect();
    let mut swaps = Vec::new();
    for (at, (first, rank)) in ranked.iter().enumerate() {
        for (second, _) in ranked[at + 1..].iter().filter(|(_, other)| other < rank) {
            let one = first.spec.name;
            let other = second.spec.name;
            swaps.push((
                first.head(),
                format!("`{one}` runs after `{other}` in {to}, no longer before it."),
            ));
        }
    }
    swaps
}

/// Options of the result that the target has deprecated, or skips.
fn weakened_options(work: &Work) -> Vec<MigrationNote> {
    let mut notes = Vec::new();
    let to = work.to;
    for directive in directives(&work.loaded) {
        let Some(spec) = plugins::find(directive.name()) else {
            continue;
        };
        for name in options::names(directive.directive) {
            let Some((old, new)) = spec
                .option(&name.text, work.from)
                .zip(spec.option(&name.text, to))
            else {
                continue;
            };
            let message = match new.status {
                _ if new.name == OTHER && old.name != OTHER => {
                    format!("`{name}` is no option in {to}.")
                }
                Status::Deprecated(heir) => format!("`{name}` is deprecated in {to}; use {heir}."),
                _ => continue,
            };
            notes.push(note(
                &work.loaded,
                name.span,
                format!("`{}`: {message}", spec.name),
            ));
        }
    }
    notes
}
