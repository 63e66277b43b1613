//! Fitting a reply into the size that the client allows. Lengths are counted as CoreDNS counts them, never encoded.

use std::collections::HashSet;

use hickory_proto::rr::Name;
use hickory_proto::serialize::binary::BinDecodable;

use super::layout::{self, Field};
use crate::dns::{Message, RData, Record, RecordType};

const MIN_SIZE: usize = 512;
const HEADER: usize = 12;
/// Type, class, TTL and data length.
const RECORD_HEADER: usize = 10;
/// A compression pointer has 14 bits.
const POINTER_REACH: usize = 1 << 14;

/// Keeps the records, in order, that fit in `size` bytes. If any is dropped, the message is marked as truncated.
pub fn truncate(message: &mut Message, size: usize) {
    let size = size.max(MIN_SIZE);
    let opt = message.edns.as_ref().map_or(0, |edns| {
        let options = edns
            .options()
            .as_ref()
            .iter()
            .map(|(_, option)| 4 + usize::from(option.len()));
        1 + RECORD_HEADER + options.sum::<usize>()
    });
    let mut plain = Ruler::start(message, None);
    for record in message
        .answers
        .iter()
        .chain(&message.authorities)
        .chain(&message.additionals)
    {
        plain.record(record);
    }
    if plain.length + opt <= size {
        return;
    }
    let mut ruler = Ruler::start(message, Some(HashSet::new()));
    for section in [
        &mut message.answers,
        &mut message.authorities,
        &mut message.additionals,
    ] {
        let fits = |record: &&Record| {
            ruler.record(record);
            ruler.length + opt <= size
        };
        let kept = section.iter().take_while(fits).count();
        message.metadata.truncation |= kept < section.len();
        section.truncate(kept);
    }
}

/// CoreDNS counts text as it is written, with the escapes that it cannot do without.
fn written_length(string: &[u8]) -> usize {
    let width = |byte: u8| match byte {
        b'"' | b'\\' => 2,
        _ if byte.is_ascii_control() => 4,
        _ => 1,
    };
    string
        .utf8_chunks()
        .map(|chunk| chunk.valid().bytes().map(width).sum::<usize>() + 4 * chunk.invalid().len())
        .sum()
}

struct Ruler {
    length: usize,
    /// The ends of names that can be pointed to, letter case minded. `None` measures without compression.
    suffixes: Option<HashSet<Vec<u8>>>,
}

impl Ruler {
    fn start(message: &Message, suffixes: Option<HashSet<Vec<u8>>>) -> Self {
        let mut ruler = Self {
            length: HEADER,
            suffixes,
        };
        for question in &message.queries {
            ruler.name(&question.name, true);
            ruler.length += 4;
        }
        ruler
    }

    fn name(&mut self, name: &Name, may_point: bool) {
        let Some(suffixes) = &mut self.suffixes else {
            return self.length += if name.iter().len() == 0 {
                1
            } else {
                name.len() + 1
            };
        };
        let mut bytes = Vec::new();
        let mut at = 0;
        layout::push_name(&mut bytes, name);
        while bytes[at] != 0 && !suffixes.contains(&bytes[at..]) {
            if self.length + at < POINTER_REACH {
                suffixes.insert(bytes[at..].to_vec());
            }
            at += usize::from(bytes[at]) + 1;
        }
        self.length += if may_point && bytes[at] != 0 {
            at + 2
        } else {
            bytes.len()
        };
    }

    fn record(&mut self, record: &Record) {
        self.name(&record.name, true);
        self.length += RECORD_HEADER;
        match &record.data {
            RData::A(_) | RData::Unsupplied(RecordType::A, _) => self.length += 4,
            RData::AAAA(_) | RData::Unsupplied(RecordType::AAAA, _) => self.length += 16,
            RData::NS(target) => self.name(target, true),
            RData::CNAME(target) => self.name(target, true),
            RData::PTR(target) => self.name(target, true),
            RData::MX(mx) => {
                self.length += 2;
                self.name(&mx.exchange, true);
            }
            RData::SRV(srv) => {
                self.length += 6;
                self.name(&srv.target, false);
            }
            RData::SOA(soa) => {
                self.name(&soa.mname, true);
                self.name(&soa.rname, true);
                self.length += 20;
            }
            RData::TXT(txt) => {
                self.length += txt
                    .txt_data
                    .iter()
                    .map(|string| 1 + written_length(string))
                    .sum::<usize>()
            }
            other => self.fields(other),
        }
    }

    fn fields(&mut self, data: &RData) {
        let bytes = layout::encode(data);
        let mut rest = bytes.as_slice();
        for &(field, _) in layout::fields(data.record_type()).unwrap_or_default() {
            let Some((own, after)) = layout::split(field, rest) else {
                break;
            };
            rest = after;
            match field {
                Field::Domain => self.name(&Name::from_bytes(own).unwrap_or_default(), false),
                // Padding is counted as data.
                Field::Base64(_) => self.length += own.len().next_multiple_of(3),
                _ => self.length += own.len(),
            }
        }
        self.length += rest.len();
    }
}
