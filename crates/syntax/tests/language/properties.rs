use coreplan_syntax::{Braces, Node, Shape, Text, Tree, quote};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{dialect, read};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    " ", " ", " ", "\n", "\n", "\r\n", "\r", "\t", "\u{a0}", "\u{feff}", "{", " { ", "}", "\n}\n", "\"", "\\", "#", ",",
    ".", "log", "é", "(s)", "s", "import ", "\nimport s\n", "*.conf", "cycle", "zones/a", "[", "{$", "{%", "%}",
    "{$TWO}", "{$UNSET}",
];

fn text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..40).prop_map(|pieces| pieces.concat())
}

/// The places of a node's words and braces, in the order of the tree.
fn places(node: &Node) -> Vec<std::ops::Range<usize>> {
    let body = node.body.iter().flat_map(|body| {
        body.open
            .clone()
            .into_iter()
            .chain(body.nodes.iter().flat_map(places))
            .chain(body.close.clone())
    });
    node.words
        .iter()
        .map(|word| word.range.clone())
        .chain(body)
        .collect()
}

proptest! {
    #![proptest_config(Config { cases: 2_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_tree_prints_its_text_and_holds_each_word_once(text in text(), are_lines: bool) {
        let tree = Tree::parse(&text.as_str().into(), if are_lines { Shape::Lines } else { Shape::Blocks });
        prop_assert_eq!(&tree.to_string(), &text);
        let words = tree.lexemes.iter().filter(|it| it.value(&text).is_some()).map(|it| it.range.clone());
        prop_assert_eq!(tree.nodes.iter().flat_map(places).collect::<Vec<_>>(), words.collect::<Vec<_>>());
    }

    #[test]
    fn any_text_expands_with_places_inside_its_sources(text in text(), is_new: bool, repairs: bool) {
        let braces = if repairs { Braces::AsMeant } else { Braces::AsWritten };
        let expanded = read(&Text::from(text.as_str()), dialect(is_new), braces);
        let tokens = expanded.blocks.iter().flat_map(|block| &block.directives).flat_map(|it| &it.tokens);
        for span in tokens.map(|it| it.span).chain(expanded.diagnostics.iter().map(|it| it.span)) {
            prop_assert!(expanded.sources[span.source].text.content.get(span.range()).is_some());
        }
    }

    /// Inside quotes, a backslash cannot be written before a quote or at the end.
    #[test]
    fn a_quoted_value_reads_back_as_one_word(value in text().prop_map(|text| text.replace('\\', "\\."))) {
        let written = format!("log {}", quote(&value));
        let tree = Tree::parse(&written.as_str().into(), Shape::Lines);
        prop_assert_eq!(tree.lexemes.iter().filter_map(|it| it.value(&written)).collect::<Vec<_>>(), ["log", &value]);
    }
}
