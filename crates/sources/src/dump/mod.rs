//! Reads a dump of a cluster as a stream, and keeps only what DNS needs of it.
//!
//! The text is split into *parts*, so that each object of a list, and each document, is one. A part is parsed on its
//! own, and the fields that nothing will read are cut out of its text. What remains is still YAML or JSON, which is
//! then read as any other file is. The line and column after each cut are recorded, so places stay those of the file.
//!
//! When in doubt, a part is kept whole. So one that does not parse gives its error later, as it would in a small file.

mod cuts;
mod needs;
mod outline;
mod split;

use std::ops::Range;

use crate::error::Error;
use crate::files::FileEntry;
use crate::text::{Abridged, NARROWER_DUMP, Omission};
use split::Splitter;

/// The API server stores no object of a tenth of this size, so a larger part is something else.
const LARGEST_OBJECT: usize = 16 << 20;
/// Some 1.5 KB of JSON are kept for a Pod and its endpoint, so this is twice what the largest cluster needs.
const MOST_KEPT: usize = 512 << 20;
/// This allows 50 KB for each Pod of the largest cluster, and ends a stream that has no end.
const MOST_READ: u64 = 8 << 30;

/// Reads what `kubectl get` printed, a piece at a time, so that a dump need not fit in memory.
///
/// An implementation of [`Files`](crate::Files) can give its result for a large file. No job changes such a file.
pub struct Abridger {
    path: String,
    /// It is chosen by the start of the text.
    splitter: Option<Splitter>,
    /// The text whose part has not ended yet.
    pending: String,
    kept: Kept,
    bytes_read: u64,
}

impl Abridger {
    /// A reader for the file at `path`, which errors will name.
    pub fn new(path: &str) -> Self {
        Self {
            path: path.into(),
            splitter: None,
            pending: String::new(),
            kept: Kept {
                text: String::new(),
                omissions: Vec::new(),
                line: 1,
                column: 1,
            },
            bytes_read: 0,
        }
    }

    /// Takes the next piece of the text, which may end anywhere. It fails once the dump has passed a limit.
    pub fn push(&mut self, piece: &str) -> Result<(), Error> {
        self.bytes_read += piece.len() as u64;
        self.pending.push_str(piece);
        if self.splitter.is_none() {
            self.splitter = Splitter::for_start(&self.pending);
        }
        if let Some(splitter) = &mut self.splitter {
            let mut done = 0;
            while let Some(length) = splitter.next_part(&self.pending[done..]) {
                let part = &self.pending[done..done + length];
                self.kept.add(part, cuts_in(part, splitter));
                done += length;
            }
            self.pending.drain(..done);
        }
        self.require_within_limits()
    }

    /// The file, once all of it was pushed. If nothing could be left out, it is a plain [`FileEntry::File`].
    pub fn finish(mut self) -> FileEntry {
        let cuts = match &self.splitter {
            Some(splitter) => cuts_in(&self.pending, splitter),
            None => Vec::new(),
        };
        self.kept.add(&self.pending, cuts);
        drop(self.pending);
        let text = self.kept.text.into();
        if self.kept.omissions.is_empty() {
            return FileEntry::File(text);
        }
        FileEntry::Abridged(Abridged {
            text,
            omissions: self.kept.omissions.into(),
        })
    }

    fn require_within_limits(&self) -> Result<(), Error> {
        let path = &self.path;
        let message = if self.bytes_read > MOST_READ {
            format!("{path} is larger than {} GiB", MOST_READ >> 30)
        } else if self.kept.text.len() + self.pending.len() > MOST_KEPT {
            let most = MOST_KEPT >> 20;
            format!("what DNS may need of {path} is larger than {most} MiB")
        } else {
            return Ok(());
        };
        Err(Error::new(message).limit().with_help(NARROWER_DUMP))
    }
}

/// The abridged text so far.
struct Kept {
    text: String,
    omissions: Vec<Omission>,
    /// The place in the file that reading has reached.
    line: usize,
    column: usize,
}

impl Kept {
    fn add(&mut self, part: &str, cuts: Vec<Range<usize>>) {
        let mut done = 0;
        for cut in cuts {
            self.keep(&part[done..cut.start]);
            self.omit(&part[cut.clone()]);
            done = cut.end;
        }
        self.keep(&part[done..]);
    }

    fn keep(&mut self, text: &str) {
        if self.text.is_empty() {
            // A byte-order mark is no part of the first line.
            self.pass(text.strip_prefix('\u{feff}').unwrap_or(text));
        } else {
            self.pass(text);
        }
        self.text.push_str(text);
    }

    fn omit(&mut self, text: &str) {
        self.pass(text);
        let offset = self.text.len();
        self.omissions.pop_if(|last| last.offset == offset);
        self.omissions.push(Omission {
            offset,
            line: self.line,
            column: self.column,
        });
    }

    /// Moves the place in the file to the end of `text`.
    fn pass(&mut self, text: &str) {
        match text.rsplit_once('\n') {
            Some((above, last)) => {
                self.line += 1 + memchr::memchr_iter(b'\n', above.as_bytes()).count();
                self.column = 1 + last.chars().count();
            }
            None => self.column += text.chars().count(),
        }
    }
}

/// The ranges to leave out of `part`, in order.
fn cuts_in(part: &str, splitter: &Splitter) -> Vec<Range<usize>> {
    if part.len() > LARGEST_OBJECT || !needs::may_be_abridged(part) {
        return Vec::new();
    }
    let Some(outline) = splitter.outline(part) else {
        return Vec::new();
    };
    let object = outline.object();
    match needs::fields(object) {
        Some(fields) => cuts::all_but(part, object, fields),
        None => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_without_an_end_is_refused() {
        let mut abridger = Abridger::new("dump.json");
        abridger.bytes_read = MOST_READ - 1;
        abridger.push("{").unwrap();
        let error = abridger.push(" ").unwrap_err();
        assert_eq!(error.message(), "dump.json is larger than 8 GiB");
        assert_eq!(error.help(), Some(NARROWER_DUMP));
    }
}
