//! Dumps of a cluster, in YAML and JSON, as they are streamed and abridged.
#![no_main]

use coreplan::{Abridger, FileEntry};
use coreplan_sources::{Located, Node, yaml};

const FILE: &str = "dump.yaml";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let entry = abridged(&text, text.len());
    assert_eq!(
        abridged(&text, 1 + text.len() % 97),
        entry,
        "the size of the pieces does not matter"
    );
    let Some(whole) = objects(&Located::file(FILE, (*text).into())) else {
        return;
    };
    if let FileEntry::Abridged(file) = entry {
        let kept = objects(&Located::abridged(FILE, file));
        assert_eq!(kept, Some(whole), "an abridged dump has the same objects");
    }
});

fn abridged(text: &str, piece_length: usize) -> FileEntry {
    let mut abridger = Abridger::new(FILE);
    let mut rest = text;
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(rest.ceil_char_boundary(piece_length));
        abridger
            .push(piece)
            .expect("the input is far within the limits");
        rest = after;
    }
    abridger.finish()
}

/// The kind and the name of each object.
fn objects(text: &Located) -> Option<Vec<String>> {
    let documents = yaml::parse(text).ok()?;
    let objects = documents.iter().flat_map(Node::objects);
    Some(
        objects
            .map(|object| format!("{} {}", object.kind(), object.name()))
            .collect(),
    )
}
