//! Turns the bytes of a file into text. A large dump of a cluster is abridged on the way, and is never in memory whole.

use std::io::{self, Read};

use coreplan::{Abridger, Error, FileEntry};
use encoding_rs::{Encoding, UTF_8};

use crate::progress::Stage;

/// The most that is read whole.
pub const LARGEST_FILE: u64 = 128 << 20;
/// A dump of this size is read whole in a moment. A larger one is abridged, unless the command may have to edit it.
pub const LARGEST_SMALL_DUMP: u64 = 8 << 20;
/// A dump is passed on in pieces of this many bytes, and must show what it is in the first.
const PIECE: usize = 1 << 18;

/// What a file or a stream holds.
#[derive(Clone)]
pub struct Content {
    pub entry: FileEntry,
    /// Whether the entry's text is known to be the very bytes that were read.
    pub is_exact: bool,
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self {
            entry: FileEntry::File(text.into()),
            is_exact: true,
        }
    }
}

/// Reads `source`, which is the file at `path`. If it is a dump of more than `whole_up_to` bytes, it is abridged.
pub fn read(path: &str, source: io::Result<impl Read>, whole_up_to: u64) -> Result<Content, Error> {
    let mut source = source.map_err(|error| unreadable(path, &error))?;
    // Most files then take one read.
    let mut bytes = Vec::with_capacity(1 << 13);
    read_more(path, &mut source, whole_up_to + 1, &mut bytes)?;
    if bytes.len() as u64 <= whole_up_to {
        return Ok(whole(&bytes));
    }
    let encoding = encoding_of(&bytes);
    let (start, _) = encoding.decode_without_bom_handling(&bytes[..PIECE.min(bytes.len())]);
    if start.contains("apiVersion") {
        return abridged(path, io::Cursor::new(bytes).chain(source), encoding);
    }
    let room = LARGEST_FILE + 1 - bytes.len() as u64;
    read_more(path, &mut source, room, &mut bytes)?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(too_large(path));
    }
    Ok(whole(&bytes))
}

/// Appends up to `most` bytes of `source` to `bytes`. Fewer come only at its end.
fn read_more(path: &str, source: impl Read, most: u64, bytes: &mut Vec<u8>) -> Result<(), Error> {
    match source.take(most).read_to_end(bytes) {
        Ok(_) => Ok(()),
        Err(error) => Err(unreadable(path, &error)),
    }
}

/// A byte-order mark names the encoding, and stays in the text so that an edit keeps it.
fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding)
}

fn whole(bytes: &[u8]) -> Content {
    let encoding = encoding_of(bytes);
    let (text, has_errors) = encoding.decode_without_bom_handling(bytes);
    let entry = if encoding == UTF_8 {
        FileEntry::File(text.into())
    } else {
        FileEntry::Utf16(text.into())
    };
    Content {
        entry,
        is_exact: encoding == UTF_8 && !has_errors,
    }
}

fn abridged(
    path: &str,
    mut source: impl Read,
    encoding: &'static Encoding,
) -> Result<Content, Error> {
    let stage = Stage::start(0);
    let mut abridger = Abridger::new(path);
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let mut bytes = Vec::with_capacity(PIECE);
    let mut text = String::new();
    let mut is_last = false;
    while !is_last {
        bytes.clear();
        read_more(path, &mut source, PIECE as u64, &mut bytes)?;
        is_last = bytes.len() < PIECE;
        text.clear();
        text.reserve(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
        // With that much room, the decoder takes all the bytes.
        let _ = decoder.decode_to_string(&bytes, &mut text, is_last);
        abridger.push(&text)?;
        if let Some(stage) = &stage {
            stage.add_bytes(bytes.len());
        }
    }
    let entry = match abridger.finish() {
        FileEntry::File(text) if text.len() as u64 > LARGEST_FILE => return Err(too_large(path)),
        FileEntry::File(text) if encoding != UTF_8 => FileEntry::Utf16(text),
        entry => entry,
    };
    Ok(Content {
        entry,
        is_exact: false,
    })
}

pub fn unreadable(path: &str, error: &io::Error) -> Error {
    Error::new(format!("cannot read {path}: {error}"))
}

pub fn too_large(path: &str) -> Error {
    Error::new(format!("{path} is larger than {} MiB", LARGEST_FILE >> 20)).limit()
}
