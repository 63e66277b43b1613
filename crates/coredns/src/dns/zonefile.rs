//! Zone files.

use std::ops::Range;

use hickory_proto::rr::{RData, Record};

use super::{codes, name};

#[derive(Clone, Debug, PartialEq)]
pub struct ZoneError {
    pub range: Range<usize>,
    pub message: String,
}

/// The records of a file that stands alone, with names relative to the root.
pub fn records(text: &str) -> Result<Vec<Record>, ZoneError> {
    let record = |line: &str| {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let data = RData::try_from_str(codes::record_type(fields.get(3)?)?, &fields[4..].join(" ")).ok()?;
        Some(Record::from_rdata(name::parse(fields[0])?, fields[1].parse().ok()?, data))
    };
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with(';'));
    lines.map(|line| record(line).ok_or(ZoneError { range: 0..0, message: format!("bad record: {line}") })).collect()
}
