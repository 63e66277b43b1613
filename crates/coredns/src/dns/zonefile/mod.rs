//! Zone files, as CoreDNS's DNS library reads them.

mod data;
mod generate;
mod lex;
mod lines;
mod rare;

use std::ops::Range;
use std::rc::Rc;

use crate::dns::Record;
use crate::release::{Change, Release, since, until};

changes! {
    GENERIC_KNOWN_TYPES: since("1.8.2") => "In zone data, any type may be written as `\\# LENGTH HEX`.";
    GENERATE_BOUNDED: since("1.6.5") => "`$GENERATE` makes at most 65,536 lines.";
    GENERATE_NESTS: until("1.6.6") => "`$GENERATE` may make further `$GENERATE` lines.";
    SHORT_WORDS: until("1.10.1") => "In zone data, a word, a quoted text or a comment must be under 2,048 bytes.";
    PREFIX_LISTS: since("1.6.7") => "Zone data may hold APL records.";
    ZONE_DIGESTS: since("1.8.4") => "Zone data may hold ZONEMD records.";
    GATEWAYS: since("1.11.0") => "Zone data may hold IPSECKEY and AMTRELAY records.";
    OBSOLETE_TYPES: since("1.11.3") => "Zone data may hold ISDN and NXT records in their own notation.";
    RESOLVER_INFO: since("1.12.1") => "Zone data may hold RESINFO records.";
    SERVICE_BINDINGS: since("1.8.0") => "Zone data may hold SVCB and HTTPS records.";
    TTL_BOUNDED: since("1.14.1") => "In zone data, a TTL beyond 32 bits is refused instead of wrapping round.";
}

/// The types that not every release reads.
const LATE_TYPES: &[(&[&str], &Change)] = &[
    (&["APL"], &PREFIX_LISTS),
    (&["SVCB", "HTTPS"], &SERVICE_BINDINGS),
    (&["ZONEMD"], &ZONE_DIGESTS),
    (&["IPSECKEY", "AMTRELAY"], &GATEWAYS),
    (&["ISDN", "NXT"], &OBSOLETE_TYPES),
    (&["RESINFO"], &RESOLVER_INFO),
];

/// The change that `release` lacks to read the type `word`.
fn lacking(word: &str, release: Release) -> Option<&'static Change> {
    LATE_TYPES
        .iter()
        .find(|(types, change)| types.contains(&word) && !release.has(change))
        .map(|(_, change)| *change)
}

/// The most records in one zone, `$INCLUDE` and `$GENERATE` counted.
pub const MAX_RECORDS: usize = 250_000;
/// The most text in one file, and the most that `$INCLUDE` and `$GENERATE` may add to one zone, in bytes.
pub const MAX_EXPANSION: usize = 32 << 20;
/// The most `$INCLUDE` lines followed for one zone.
pub const MAX_INCLUDES: usize = 2_000;
/// For a lone record and for `$GENERATE`.
const DEFAULT_TTL: u32 = 3600;

#[derive(Clone, Debug, PartialEq)]
pub struct ZoneError {
    /// See [`Entry::file`].
    pub file: usize,
    pub range: Range<usize>,
    pub message: String,
    /// Set when the limit that was passed is coreplan's, not CoreDNS's.
    pub is_too_large: bool,
}

impl ZoneError {
    fn new(range: &Range<usize>, message: impl Into<String>) -> Self {
        Self {
            file: 0,
            range: range.clone(),
            message: message.into(),
            is_too_large: false,
        }
    }

    fn expected(what: impl std::fmt::Display, found: &lex::Token) -> Self {
        match found.kind {
            lex::Kind::Broken(message) => Self::new(&found.range, message),
            _ => Self::new(
                &found.range,
                format!("expected {what}, found {}", found.describe()),
            ),
        }
    }

    fn too_large(range: &Range<usize>, limit: usize, unit: &str) -> Self {
        Self {
            is_too_large: true,
            ..Self::new(
                range,
                format!("the zone passes coreplan's limit of {limit} {unit}"),
            )
        }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub record: Record,
    /// The absolute owner as it was spelt, escapes and all.
    pub owner: Rc<str>,
    /// 0 for the text given, then 1, 2… for each file that [`Include`] returned.
    pub file: usize,
    pub range: Range<usize>,
}

/// Given the including file's number and a path as written, returns that file's text or why it cannot be read.
pub type Include<'a> = &'a mut dyn FnMut(usize, &str) -> Result<String, String>;

/// The records up to the first error, and that error.
pub fn read(
    text: &str,
    origin: &str,
    release: Release,
    include: Include,
) -> (Vec<Entry>, Option<ZoneError>) {
    let mut reader = lines::Reader::new(release, include, usize::MAX);
    let error = reader.file(text, 0, lines::Scope::new(origin, None)).err();
    (reader.entries, error)
}

fn alone(text: &str, release: Release, wanted: usize) -> Result<Vec<Record>, ZoneError> {
    let mut refuse = |_: usize, _: &str| Err("`$INCLUDE` cannot be used here".to_string());
    let mut reader = lines::Reader::new(release, &mut refuse, wanted);
    reader.file(text, 0, lines::Scope::new(".", Some(DEFAULT_TTL)))?;
    Ok(reader
        .entries
        .into_iter()
        .map(|entry| entry.record)
        .collect())
}

/// The records of a file that stands alone, with names relative to the root. CoreDNS never sees such a file.
pub fn records(text: &str) -> Result<Vec<Record>, ZoneError> {
    let body = text.trim_start_matches('\u{feff}');
    let skipped = text.len() - body.len();
    alone(body, Release::newest(), usize::MAX).map_err(|error| ZoneError {
        range: error.range.start + skipped..error.range.end + skipped,
        ..error
    })
}

/// `dns.NewRR`: the first record, if there is one. What follows it is not read.
pub fn record(text: &str) -> Result<Option<Record>, ZoneError> {
    record_in(text, Release::newest())
}

/// [`record`], as one release reads it.
pub fn record_in(text: &str, release: Release) -> Result<Option<Record>, ZoneError> {
    let line = if text.ends_with('\n') {
        text.into()
    } else {
        format!("{text}\n")
    };
    let clamp = |range: Range<usize>| range.start.min(text.len())..range.end.min(text.len());
    Ok(alone(&line, release, 1)
        .map_err(|error| ZoneError {
            range: clamp(error.range),
            ..error
        })?
        .pop())
}

/// Names the first character on the lines of `range` that looks like zone-file syntax but is not.
fn look_alike(text: &str, range: &Range<usize>) -> Option<String> {
    let start = text.get(..range.start)?.rfind('\n').map_or(0, |at| at + 1);
    let end = text
        .get(range.end..)?
        .find('\n')
        .map_or(text.len(), |at| range.end + at);
    text[start..end].chars().find_map(|character| {
        let name = match character {
            '\u{feff}' => "a byte order mark",
            '\u{a0}' | '\u{202f}' => "a no-break space",
            '\u{200b}'..='\u{200d}' | '\u{2060}' => "a zero-width space",
            '\u{2018}'..='\u{201f}' => "a curly quote",
            _ if character.is_whitespace() && !character.is_ascii() => "a non-ASCII space",
            _ => return None,
        };
        Some(format!(
            "the line holds {name} (U+{:04X}), which counts as part of a word",
            u32::from(character)
        ))
    })
}
