//! Turns the bytes of a file into text.

use std::io::{self, Read};

use coreplan::{Error, FileEntry};
use encoding_rs::{Encoding, UTF_8};

pub const LARGEST_FILE: u64 = 128 << 20;

/// Reads all of `source`, which is the file at `path`, unless it is too large.
pub fn bytes(path: &str, source: io::Result<impl Read>) -> Result<Vec<u8>, Error> {
    // Most files then take one read.
    let mut bytes = Vec::with_capacity(1 << 13);
    source
        .and_then(|reader| reader.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, &error))?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(too_large(path));
    }
    Ok(bytes)
}

/// A byte-order mark names the encoding, and stays in the text so that an edit keeps it.
pub fn entry(bytes: &[u8]) -> FileEntry {
    let encoding = Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
    let (text, _) = encoding.decode_without_bom_handling(bytes);
    if encoding == UTF_8 {
        FileEntry::File(text.into())
    } else {
        FileEntry::Utf16(text.into())
    }
}

pub fn unreadable(path: &str, error: &io::Error) -> Error {
    Error::new(format!("cannot read {path}: {error}"))
}

pub fn too_large(path: &str) -> Error {
    Error::new(format!("{path} is larger than {} MiB", LARGEST_FILE >> 20)).limit()
}
