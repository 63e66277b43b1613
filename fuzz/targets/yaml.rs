//! Templated YAML, placeholders, Kustomize, and writing an edit back into a scalar.
#![no_main]

use coreplan::Settings;
use coreplan_fuzz::{assert_maps_back, assert_reads, split};
use coreplan_sources::{Located, Node, yaml};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let documents = yaml::parse_template(
        &Located::file("dns.yaml", (*text).into()),
        &Settings::default(),
    );
    let mut texts = Vec::new();
    for document in documents.iter().flatten() {
        scalars(document, &mut texts);
    }
    for text in texts.iter().rev().take(4).filter_map(|node| node.located()) {
        assert_maps_back(&text);
    }
    assert_reads(&split(&text, "dns.yaml"));
});

fn scalars<'a>(node: &'a Node, found: &mut Vec<&'a Node>) {
    let place = node.place();
    assert!(
        place.content().get(place.range.clone()).is_some(),
        "{:?} is no place",
        place.range
    );
    found.extend(node.as_str().map(|_| node));
    for child in node
        .items()
        .iter()
        .chain(node.entries().iter().map(|(_, value)| value))
    {
        scalars(child, found);
    }
}
