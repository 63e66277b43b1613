//! The entries of one hosts file, or of one sub-block.

use std::net::IpAddr;
use std::sync::OnceLock;

use coreplan_syntax::{Need, SourceId, Span, Text};

use super::WILDCARDS;
use crate::dns::{RecordType, name};
use crate::plugin::{self, digest};
use crate::world::hosts_lines;
use crate::zones::Zones;
use crate::{Release, go};

/// CoreDNS stops reading a file, in silence, at a longer line.
const LONGEST_LINE: usize = 65_535;
/// Ours. Block lists are the largest that people bring.
pub(super) const MAX_WORDS: usize = 4_000_000;
/// Each becomes a finding, and a file that is no hosts file at all would have one for every line.
const MAX_SKIPPED: usize = 1_000;
/// A record takes at least 12 bytes, so a reply with this many is cut short even over TCP. Further ones would not change
/// it, and a block list gives one address a million names.
const MAX_POINTERS: usize = u16::MAX as usize / 12 + 1;

pub(super) fn is_too_large(content: &str) -> bool {
    content.len() > 2 * MAX_WORDS && content.split_whitespace().nth(MAX_WORDS).is_some()
}

/// One name on one line.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub address: Result<IpAddr, Need>,
    pub span: Span,
    /// False for a `*` that the release takes literally.
    pub is_wildcard: bool,
    /// False outside the plugin's zones, where CoreDNS drops it.
    pub is_served: bool,
}

#[derive(Debug, Default)]
pub struct Table {
    pub entries: Vec<Entry>,
    /// The lines that are no entry, since they lack an address or a name, each with its first word.
    pub skipped: Vec<(Span, String)>,
    /// By the [`digest`] of the name. Both indexes are made at the first query, when all entries are there.
    by_name: OnceLock<Index<u64>>,
    by_address: OnceLock<Index<IpAddr>>,
    has_wildcards: bool,
}

/// The positions of entries, sorted by a key. A map would copy each name of a block list, and make a list for it.
#[derive(Debug)]
struct Index<Key>(Vec<(Key, usize)>);

impl<Key: Ord + Copy> Index<Key> {
    /// An entry that has no key is left out.
    fn new(entries: &[Entry], key: impl Fn(&Entry) -> Option<Key>) -> Self {
        let numbered = entries.iter().enumerate();
        let mut rows =
            Vec::from_iter(numbered.filter_map(|(position, entry)| Some((key(entry)?, position))));
        rows.sort_unstable();
        Self(rows)
    }

    /// In the order of the file.
    fn positions(&self, key: Key) -> impl Iterator<Item = usize> {
        let start = self.0.partition_point(|(other, _)| *other < key);
        let rows = self.0[start..].iter();
        rows.map_while(move |&(other, position)| (other == key).then_some(position))
    }
}

impl Table {
    pub(super) fn add_file(
        &mut self,
        source: SourceId,
        text: &Text,
        zones: &Zones,
        release: Release,
    ) {
        let lines = text
            .content
            .split_inclusive('\n')
            .take_while(|line| line.trim_end_matches('\n').len() <= LONGEST_LINE);
        for (range, words) in hosts_lines(&text.content[..lines.map(str::len).sum()]) {
            match text
                .hole_in(&range)
                .filter(|hole| hole.range.start == range.start)
            {
                Some(hole) => self.add(
                    Err(hole.need.clone()),
                    words.skip(1),
                    Span::new(source, range),
                    zones,
                    release,
                ),
                None => self.add_line(words, Span::new(source, range), zones, release),
            }
        }
    }

    /// A line that does not start with an address is dropped in silence.
    pub(super) fn add_line<'a>(
        &mut self,
        mut words: impl Iterator<Item = &'a str>,
        span: Span,
        zones: &Zones,
        release: Release,
    ) {
        let (Some(first), before) = (words.next(), self.entries.len()) else {
            return;
        };
        if let Some(address) = first
            .split('%')
            .next()
            .and_then(|address| go::ip(address, release))
        {
            self.add(Ok(address), words, span, zones, release);
        }
        if self.entries.len() == before && self.skipped.len() < MAX_SKIPPED {
            self.skipped.push((span, first.into()));
        }
    }

    pub(super) fn add<'a>(
        &mut self,
        address: Result<IpAddr, Need>,
        names: impl Iterator<Item = &'a str>,
        span: Span,
        zones: &Zones,
        release: Release,
    ) {
        for name in names.map(name::normalize) {
            let is_wildcard = release.has(&WILDCARDS) && name.starts_with("*.");
            let is_served = zones.covers(&name);
            self.has_wildcards |= is_served && is_wildcard;
            self.entries.push(Entry {
                name,
                address: address.clone(),
                span,
                is_wildcard,
                is_served,
            });
        }
    }

    /// The entries that answer an A or AAAA query: those for the very name, or else those of a wildcard.
    pub(super) fn find<'a>(
        &'a self,
        name: &str,
        kind: RecordType,
    ) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let fits = move |entry: &&Entry| match entry.address {
            Ok(address) => {
                kind == if address.is_ipv4() {
                    RecordType::A
                } else {
                    RecordType::AAAA
                }
            }
            Err(_) => kind.is_ip_addr(),
        };
        let named = |name: &str| Vec::from_iter(self.named(name).filter(fits));
        let mut entries = named(name);
        // A wildcard needs a parent below the root, so a bare `*` does not even match itself.
        if self.has_wildcards && (name == "*." || entries.is_empty()) {
            let parent = name::parent(name).filter(|parent| *parent != ".");
            entries = parent.map_or_else(Vec::new, |parent| named(&name::join("*", parent)));
        }
        entries.into_iter()
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Entry> {
        let key = |entry: &Entry| entry.is_served.then(|| digest(&entry.name));
        let index = self.by_name.get_or_init(|| Index::new(&self.entries, key));
        let positions = index.positions(digest(name));
        positions
            .map(|position| &self.entries[position])
            .filter(move |entry| entry.name == name)
    }

    fn by_address(&self) -> &Index<IpAddr> {
        let key = |entry: &Entry| {
            let has_pointer = entry.is_served && !entry.is_wildcard;
            entry.address.as_ref().ok().copied().filter(|_| has_pointer)
        };
        self.by_address
            .get_or_init(|| Index::new(&self.entries, key))
    }

    /// Tells `found` of each name, and of the reverse name of each address.
    pub(super) fn list(&self, directive: Span, found: &mut dyn FnMut(plugin::Entry)) {
        for (position, entry) in self.entries.iter().enumerate() {
            let address = entry.address.as_ref().map_err(Need::what);
            found(plugin::Entry {
                name: &entry.name,
                directive,
                shape: digest((entry.is_served, address.map(IpAddr::is_ipv4))),
                content: digest(address),
            });
            let Ok(address) = address else { continue };
            if self.by_address().positions(*address).next() == Some(position) {
                let names = Vec::from_iter(self.reverse(*address).map(|entry| &entry.name));
                found(plugin::Entry {
                    name: &name::reverse(*address),
                    directive,
                    shape: digest(names.len()),
                    content: digest(names),
                });
            }
        }
    }

    /// The entries that answer a PTR query, as far as a message can hold them.
    pub(super) fn reverse(&self, address: IpAddr) -> impl Iterator<Item = &Entry> {
        let positions = self.by_address().positions(address);
        positions
            .take(MAX_POINTERS)
            .map(|position| &self.entries[position])
    }
}
