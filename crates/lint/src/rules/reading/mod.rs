//! What the rules that need no query share: walks over the loaded blocks, and over the objects around them.

pub mod compose;
pub mod deployed;

use coreplan_analysis::Loaded;
use coreplan_coredns::plugin::Plugin;
use coreplan_coredns::plugins::out_of_tree::OutOfTree;
use coreplan_coredns::server::{Block, Instance};
use coreplan_coredns::setup::Stanza;
use coreplan_syntax::{Code, Diagnostic, Edit, Span, Token};

use crate::finding::Safety;
use crate::problem::Problem;

/// What word processors and shells quote with, and CoreDNS does not.
pub const FALSE_QUOTES: [char; 6] = ['“', '”', '„', '‘', '’', '\''];

/// What the loader found, with the causes that it cannot see.
pub fn refusal(loaded: &Loaded, diagnostic: &Diagnostic) -> Problem {
    let cause = match diagnostic.code {
        Code::ZoneFile if diagnostic.suggestion.is_none() => {
            let mut labels = diagnostic.labels.iter();
            let marked = labels
                .find_map(|(line, _)| byte_order_mark(loaded, *line, "CoreDNS refuses the file"));
            marked.or_else(|| super::zone_file::lacks_mailbox(loaded, diagnostic.span))
        }
        Code::BlockStructure => server_without_port(loaded),
        _ => None,
    };
    if let Some(cause) = cause {
        return cause;
    }
    let problem = Problem::from(diagnostic);
    let text = &loaded.servers.sources[diagnostic.span.source].text.content;
    let first = text
        .get(diagnostic.span.range())
        .and_then(|word| word.chars().next());
    match first.filter(|character| FALSE_QUOTES.contains(character)) {
        Some(quote) => problem.note(format!("`{quote}` is part of the word: only `\"` quotes")),
        None if diagnostic.code == Code::NotInRelease
            && diagnostic.help.is_none()
            && loaded.servers.world.image.linked.is_none() =>
        {
            problem.help(
                "`coreplan migrate` rewrites a Corefile for another release; --coredns names the one that you run",
            )
        }
        None => problem,
    }
}

/// What users of the Helm chart most often do not expect.
pub const SERVERS_REPLACE: &str = "Helm replaces the chart's whole list of `servers`, so nothing of its `zones`, `port` or plugins such as `kubernetes` is kept";

/// An entry of the chart's `servers` without a port, for which the chart writes the `{` right after the zone.
fn server_without_port(loaded: &Loaded) -> Option<Problem> {
    let servers = loaded.configuration.values.as_ref()?.items_at("servers");
    let server = servers.iter().find(|server| server.get("port").is_none())?;
    let lack = if server.get("zones").is_some() {
        "no `port`"
    } else {
        "no `zones` and no `port`"
    };
    let message =
        format!("this server has {lack}, so the chart writes a block that CoreDNS cannot read");
    let first_key = server.entries().first().map_or(server, |(key, _)| key);
    let problem = Problem::new(first_key, message).note(SERVERS_REPLACE);
    Some(
        problem
            .help("copy the chart's default server and add to it, or let `coreplan merge` do that"),
    )
}

/// Every use of every plugin.
pub fn stanzas(loaded: &Loaded) -> impl Iterator<Item = (&Instance, &Stanza)> {
    let instances = loaded
        .servers
        .blocks
        .iter()
        .flat_map(|block| &block.plugins);
    instances.flat_map(|instance| {
        instance
            .stanzas
            .iter()
            .map(move |stanza| (instance, stanza))
    })
}

/// One plugin's settings, in each block that has it.
pub fn settings<P: Plugin>(loaded: &Loaded) -> impl Iterator<Item = (&Block, &P)> {
    loaded
        .servers
        .blocks
        .iter()
        .filter_map(|block| Some((block, block.plugin()?)))
}

/// The known words that plugins took for zones.
pub fn zone_words(loaded: &Loaded) -> impl Iterator<Item = (&Instance, &Stanza, &Token)> {
    let words = stanzas(loaded).flat_map(|(instance, stanza)| {
        stanza
            .zone_words
            .iter()
            .map(move |word| (instance, stanza, word))
    });
    words.filter(|(.., word)| word.unknown.is_none())
}

/// Whether something unknown could add any block or plugin.
pub fn has_gaps(loaded: &Loaded) -> bool {
    !loaded.servers.gaps.is_empty()
        || loaded
            .servers
            .blocks
            .iter()
            .any(|block| !block.written.gaps.is_empty())
}

/// A word such as `CLUSTER_DOMAIN`, which a script most likely replaces.
pub fn is_stand_in(word: &str) -> bool {
    word.starts_with(|character: char| character.is_ascii_uppercase())
        && word
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

/// The first character that no host name has. Classless reverse zones have a `/`.
pub fn odd_character(zone: &str) -> Option<char> {
    let is_reverse = coreplan_coredns::dns::name::is_reverse(&zone.to_lowercase());
    zone.chars().find(|character| {
        !(character.is_ascii_alphanumeric()
            || "-_.".contains(*character)
            || *character == '/' && is_reverse)
    })
}

/// Offers `text` in place of a word, unless the word comes from a variable.
pub fn respell(problem: Problem, loaded: &Loaded, word: Span, text: &str) -> Problem {
    let title = format!("write `{text}`");
    let written = loaded.servers.sources.slice(word);
    match written.contains("{$") || written.contains("{%") {
        true => problem.help(title),
        false => problem.fix(
            title,
            Safety::Unsafe,
            word.source,
            [Edit::new(word.range(), text)],
        ),
    }
}

/// Offers to add `lines` at the end of the block or directive that starts at `head`.
pub fn add_inside(
    problem: Problem,
    loaded: &Loaded,
    head: Span,
    lines: &str,
    safety: Safety,
) -> Problem {
    let edits = loaded
        .node(head)
        .map(|(tree, node)| tree.append_inside(node, lines));
    let title = format!(
        "add `{}`",
        lines.split_whitespace().collect::<Vec<_>>().join(" ")
    );
    problem.fix(title, safety, head.source, edits.unwrap_or_default())
}

/// Whether some block has a line whose effect is not known, such as an out-of-tree plugin that opens a port.
pub fn has_foreign_lines(loaded: &Loaded) -> bool {
    loaded.servers.blocks.iter().any(is_foreign)
}

/// Whether a block has a line whose effect is not modelled.
pub fn is_foreign(block: &Block) -> bool {
    !block.gaps.is_empty() || block.plugin::<OutOfTree>().is_some()
}

/// The problem that `line` starts with a byte order mark, if it does. Go's readers of hosts and zone files keep the mark.
pub fn byte_order_mark(loaded: &Loaded, line: Span, effect: &str) -> Option<Problem> {
    let is_marked = loaded.servers.sources.slice(line).starts_with('\u{feff}');
    let message = format!("this line starts with a byte order mark (U+FEFF), so {effect}");
    is_marked.then(|| Problem::new(line, message).help("save the file as UTF-8 without the mark"))
}
