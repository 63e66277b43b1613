//! The entries of one hosts file, or of one sub-block.

use std::collections::HashMap;
use std::net::IpAddr;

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
    by_name: HashMap<String, Vec<usize>>,
    by_address: HashMap<IpAddr, Vec<usize>>,
    has_wildcards: bool,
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
            if is_served {
                self.has_wildcards |= is_wildcard;
                self.by_name
                    .entry(name.clone())
                    .or_default()
                    .push(self.entries.len());
                if let (Ok(address), false) = (&address, is_wildcard) {
                    self.by_address
                        .entry(*address)
                        .or_default()
                        .push(self.entries.len());
                }
            }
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
        let entries = move |positions: Option<&'a Vec<usize>>| self.at(positions).filter(fits);
        let mut positions = self.by_name.get(name);
        // A wildcard needs a parent below the root, so a bare `*` does not even match itself.
        if self.has_wildcards && (name == "*." || entries(positions).next().is_none()) {
            let parent = name::parent(name).filter(|parent| *parent != ".");
            positions = parent.and_then(|parent| self.by_name.get(&name::join("*", parent)));
        }
        entries(positions)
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
            let Some(sharing) = self.by_address.get(address) else {
                continue;
            };
            if sharing[0] == position {
                let names: Vec<&str> = self.at(Some(sharing)).map(|entry| &*entry.name).collect();
                found(plugin::Entry {
                    name: &name::reverse(*address),
                    directive,
                    shape: digest(names.len()),
                    content: digest(names),
                });
            }
        }
    }

    pub(super) fn reverse(&self, address: IpAddr) -> impl Iterator<Item = &Entry> {
        self.at(self.by_address.get(&address))
    }

    fn at<'a>(&'a self, positions: Option<&'a Vec<usize>>) -> impl Iterator<Item = &'a Entry> {
        positions
            .into_iter()
            .flatten()
            .map(|position| &self.entries[*position])
    }
}
