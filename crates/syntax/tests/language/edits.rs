use coreplan_syntax::edit::apply;
use coreplan_syntax::{Edit, Node, Shape, Tree, path};

type Change = fn(&Tree, &Node) -> Vec<Edit>;

const BEFORE: &str = ". {\n  # why\n  cache 30 # how long\n  log\n}";

#[test]
fn edits_keep_comments_indentation_and_line_ends() {
    let cases: [(Change, &str); 7] = [
        (
            |tree, node| vec![tree.insert_before(node, "any")],
            ". {\n  any\n  # why\n  cache 30 # how long\n  log\n}",
        ),
        (
            |tree, node| vec![tree.insert_after(node, "any")],
            ". {\n  # why\n  cache 30 # how long\n  any\n  log\n}",
        ),
        (
            |tree, node| vec![tree.append_words(node, "a")],
            ". {\n  # why\n  cache 30 a # how long\n  log\n}",
        ),
        (
            |tree, node| tree.append_inside(node, "x"),
            ". {\n  # why\n  cache 30 { # how long\n    x\n  }\n  log\n}",
        ),
        (
            |tree, node| vec![tree.replace(node, "a {\n\tb\n}")],
            ". {\n  # why\n  a {\n    b\n  } # how long\n  log\n}",
        ),
        (
            |tree, node| vec![tree.remove(node)],
            ". {\n  # why\n  log\n}",
        ),
        (
            |tree, _| vec![tree.append("a {\n\tb\n}")],
            ". {\n  # why\n  cache 30 # how long\n  log\n}\na {\n  b\n}",
        ),
    ];
    for (change, after) in cases {
        for (mark, ending, step) in [("", "\n", "  "), ("\u{feff}", "\r\n", "\t")] {
            let save =
                |text: &str| format!("{mark}{}", text.replace('\n', ending).replace("  ", step));
            let tree = Tree::parse(&save(BEFORE).as_str().into(), Shape::Blocks);
            let edits = change(&tree, &tree.nodes[0].children()[0]);
            assert_eq!(apply(tree.content(), &edits), Some(save(after)));
        }
    }
}

#[test]
fn overlapping_edits_are_refused() {
    assert_eq!(
        apply("abcd", &[Edit::delete(0..2), Edit::delete(1..3)]),
        None
    );
}

#[test]
fn paths_join_as_in_go() {
    for (directory, name, joined) in [
        ("/a", "b/../c/", "/a/c"),
        ("/a", "/b", "/b"),
        ("/", "../../a", "/a"),
        ("a", "../..", ".."),
        ("", "", "."),
    ] {
        assert_eq!(path::join(directory, name), joined);
    }
}
