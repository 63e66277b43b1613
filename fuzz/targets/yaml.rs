//! Templated YAML, placeholders, and writing an edit back into a scalar.
#![no_main]

use coreplan::Settings;
use coreplan_carriers::{Located, Node, yaml};
use coreplan_fuzz::{assert_carries, assert_maps_back};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let documents = yaml::parse_template(&Located::file("dns.yaml", (*text).into()), &Settings::default());
    let mut texts = Vec::new();
    documents.iter().flatten().for_each(|document| scalars(document, &mut texts));
    texts.iter().rev().take(4).filter_map(|node| node.located()).for_each(|text| assert_maps_back(&text));
    assert_carries("dns.yaml", &text);
});

fn scalars<'a>(node: &'a Node, found: &mut Vec<&'a Node>) {
    let place = node.place();
    assert!(place.content().get(place.range.clone()).is_some(), "{:?} is no place", place.range);
    found.extend(node.as_str().map(|_| node));
    node.items().iter().chain(node.entries().iter().map(|(_, value)| value)).for_each(|child| scalars(child, found));
}
