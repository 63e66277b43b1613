//! Finds the message of the `log` plugin in a line, among whatever collected it.
//!
//! kubectl, container runtimes, Compose and syslog put text before the message. Docker, journald and log shippers put
//! it in a JSON object. From 1.15, CoreDNS can write JSON objects itself.

use std::borrow::Cow;

use memchr::memmem::Finder;
use serde::Deserialize;

use super::entry::{Entry, Words};
use super::format::{DEFAULTS, Format};

/// CoreDNS puts this before each message, from 1.2.6.
const LEVEL: &str = "[INFO] ";

/// A message without the level is looked for behind at most this many words.
const LONGEST_PREFIX: usize = 12;

/// A line may stand in so many JSON objects, as when a shipper wraps Docker's object around CoreDNS's own.
const DEEPEST_JSON: usize = 3;

/// The fields that matter in CoreDNS's own JSON, and in the objects that wrap a line.
#[derive(Deserialize)]
struct Object<'a> {
    #[serde(borrow)]
    plugin: Option<Text<'a>>,
    qname: Option<Text<'a>>,
    qtype: Option<Text<'a>>,
    qclass: Option<Text<'a>>,
    protocol: Option<Text<'a>>,
    client_ip: Option<Text<'a>>,
    dnssec_ok: Option<bool>,
    bufsize: Option<u16>,
    rcode: Option<Text<'a>>,
    /// Docker and Fluent Bit put the line here.
    log: Option<Text<'a>>,
    /// Vector, Filebeat and journald put it here.
    #[serde(alias = "MESSAGE")]
    message: Option<Text<'a>>,
}

/// A JSON string, which is copied only if it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

fn text<'a>(field: &'a Option<Text>) -> Option<&'a str> {
    field.as_ref().map(|text| &*text.0)
}

pub struct LineReader {
    /// The formats that the configurations name.
    own_formats: Vec<Format>,
    level: Finder<'static>,
}

impl LineReader {
    pub fn new(own_formats: Vec<Format>) -> Self {
        Self {
            own_formats,
            level: Finder::new(LEVEL),
        }
    }

    /// The query in `line`, if it has one.
    pub fn read(&self, line: &str) -> Option<Entry> {
        self.read_at(line, 0)
    }

    /// `depth` is the number of JSON objects that stood around `line`.
    fn read_at(&self, line: &str, depth: usize) -> Option<Entry> {
        let level = self.level.find(line.as_bytes());
        let before_level = &line[..level.unwrap_or(line.len())];
        if depth < DEEPEST_JSON
            && let Some(start) = memchr::memchr(b'{', before_level.as_bytes())
            && let Ok(object) = serde_json::from_str(&line[start..])
            && let Some(entry) = self.read_object(&object, depth)
        {
            return Some(entry);
        }
        let rest = level.map_or(line, |level| &line[level + LEVEL.len()..]);
        self.read_message(rest).or_else(|| read_prefixed(rest))
    }

    fn read_object(&self, object: &Object, depth: usize) -> Option<Entry> {
        if text(&object.plugin) != Some("log") {
            let wrapped = text(&object.log).or(text(&object.message))?;
            return self.read_at(wrapped.trim_end(), depth + 1);
        }
        let words = Words {
            name: text(&object.qname),
            record_type: text(&object.qtype),
            class: text(&object.qclass),
            protocol: text(&object.protocol),
            client: text(&object.client_ip),
            dnssec_ok: object.dnssec_ok,
            size: object.bufsize,
            // JSON has null where text has a dash.
            code: text(&object.rcode).or(Some("-")),
            flags: None,
        };
        words.entry()
    }

    fn read_message(&self, message: &str) -> Option<Entry> {
        let mut formats = DEFAULTS.iter().chain(&self.own_formats);
        formats.find_map(|format| format.read(message)?.entry())
    }
}

/// Only the default formats are distinct enough to be known with nothing to mark where the message starts.
fn read_prefixed(line: &str) -> Option<Entry> {
    let spaces = memchr::memchr2_iter(b' ', b'\t', line.as_bytes());
    spaces.take(LONGEST_PREFIX).find_map(|space| {
        let message = &line[space + 1..];
        DEFAULTS
            .iter()
            .find_map(|format| format.read(message)?.entry())
    })
}
