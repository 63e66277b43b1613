//! The Corefile lexer, the lossless tree, the formatter, and imports and variables.
#![no_main]

use coreplan_coredns::server::changes::dialect;
use coreplan_fuzz::{release, split};
use coreplan_syntax::format::{self, Frame};
use coreplan_syntax::{Braces, MemoryHost, Node, Shape, Text, Tree, edit, expand};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let content = String::from_utf8_lossy(bytes);
    let text = Text::from(&*content);
    for shape in [Shape::Blocks, Shape::Lines] {
        let tree = Tree::parse(&text, shape);
        assert_eq!(tree.to_string(), content, "the tree is lossless");
        for node in tree.nodes.iter().take(3) {
            edits_apply(&tree, node);
        }
    }
    formatting_settles(&text, Frame::File);
    formatting_settles(&text, Frame::String);
    expands(&content);
});

fn edits_apply(tree: &Tree, node: &Node) {
    let line = "log";
    let single = [
        tree.remove(node),
        tree.replace(node, line),
        tree.insert_before(node, line),
        tree.insert_after(node, line),
    ];
    for edits in single
        .into_iter()
        .map(|edit| vec![edit])
        .chain([tree.append_inside(node, line)])
    {
        assert!(
            edit::apply(tree.content(), &edits).is_some(),
            "{edits:?} overlap"
        );
    }
    for child in node.children().iter().take(1) {
        edits_apply(tree, child);
    }
}

fn formatting_settles(text: &Text, frame: Frame) {
    let formatted = |text: &Text| {
        let edits = format::edits(text, frame, &[]).ok()?;
        Some(Text::from(
            &*edit::apply(&text.content, &edits).expect("the formatter's edits do not overlap"),
        ))
    };
    // A result that reads otherwise is refused before it is written.
    let Some(once) = formatted(text).filter(|once| format::reads_alike(text, once)) else {
        return;
    };
    assert_eq!(formatted(&once), Some(once), "formatting is idempotent");
}

fn expands(content: &str) {
    let files = split(content, "Corefile")
        .into_iter()
        .map(|(name, text)| (format!("/{name}"), Text::from(&*text)));
    let env = [("ONE", "1"), ("TWO", "a b"), ("SELF", "{$SELF}x")]
        .map(|(name, value)| (name.into(), value.into()));
    let host = MemoryHost {
        files: files.collect(),
        env: env.into(),
        working_directory: "/".into(),
    };
    let Some(root) = host.files.get("/Corefile") else {
        return;
    };
    for braces in [Braces::AsWritten, Braces::AsMeant] {
        let expanded = expand("/Corefile", root, &host, dialect(release(content)), braces);
        let tokens = expanded
            .blocks
            .iter()
            .flat_map(|block| &block.directives)
            .flat_map(|it| &it.tokens);
        for span in tokens
            .map(|it| it.span)
            .chain(expanded.diagnostics.iter().map(|it| it.span))
        {
            assert!(
                expanded.sources[span.source]
                    .text
                    .content
                    .get(span.range())
                    .is_some(),
                "{span:?} is no place"
            );
        }
    }
}
