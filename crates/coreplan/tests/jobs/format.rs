use std::sync::Arc;

use coreplan::format::{FormatOptions, Formatted};
use coreplan::render::Order;
use coreplan::{MemoryFiles, Project};
use coreplan_syntax::format::{self, Frame};
use coreplan_syntax::{Shape, Text, Tree, edit};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::generate::{carried, corefile, seeded};
use crate::open;

fn format(files: &[(&str, &str)], settings: Value) -> Formatted {
    open(files, settings)
        .format(&FormatOptions::default())
        .unwrap()
}

fn formatted(name: &str, text: &str) -> String {
    format(&[(name, text)], json!({}))
        .changes
        .pop()
        .map_or(text.into(), |change| change.after)
}

#[test]
fn indents_and_spaces() {
    for (before, after) in [
        (
            "\n  .   {\nlog\n\n\n# why \nhosts {\n::1\ta   # b\n  }\n}\n\n",
            ". {\n    log\n\n    # why\n    hosts {\n        ::1 a   # b\n    }\n}\n",
        ),
        (
            ". { hosts {\n        ::1 a\n    } }\n",
            ". { hosts {\n        ::1 a\n    } }\n",
        ),
        (". {\n\r\n\r\n\r\n\r\n  log\n}\n", ". {\n\n  log\n}\n"),
        (
            ". {\n  log\n  errors\n     cache\n}",
            ". {\n  log\n  errors\n  cache\n}\n",
        ),
        (
            "\u{feff}. {\r\n\tlog \r\n\terrors\n cache\r\n}\r\n",
            "\u{feff}. {\r\n\tlog\r\n\terrors\r\n\tcache\r\n}\r\n",
        ),
        (
            ".\n{\n log  . \"a  b\n   c\"\n hosts  { fallthrough }\n}\n",
            ".\n{\n log . \"a  b\n   c\"\n hosts { fallthrough }\n}\n",
        ),
        (
            ". {\nlog\n forward  . ${UP}\n{{- if .x }}\n   a  b\n{{- end }}\n}\n",
            ". {\n    log\n forward  . ${UP}\n{{- if .x }}\n   a  b\n{{- end }}\n}\n",
        ),
    ] {
        assert_eq!(formatted("Corefile", before), after);
    }
}

#[test]
fn leaves_a_filled_placeholder_alone() {
    let done = format(
        &[("Corefile", ". {\nlog\n forward . ${UP}\n}\n")],
        json!({"var": {"UP": "::1   ::2"}}),
    );
    assert_eq!(done.changes[0].after, ". {\n    log\n forward . ${UP}\n}\n");
}

#[test]
fn leaves_unpaired_braces_and_quotes_and_says_where() {
    for (text, line) in [
        (". {\n  log\n", 1),
        (".\n  log\n}\n", 3),
        (".{\n  log\n}\n", 1),
        (". {\n { log{\n} }\n", 2),
        (". {\n  log  \"a\n}\n", 2),
    ] {
        let done = format(&[("Corefile", text)], json!({}));
        assert_eq!(
            (done.changes.len(), done.unformatted[0].location.line),
            (0, line)
        );
    }
}

#[test]
fn leaves_a_template_that_two_depths_share() {
    let map = |name: &str, indent: usize| {
        let head = format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n");
        let line = format!("{{{{- include \"log\" . | nindent {indent} }}}}");
        format!("{head}  Corefile: |\n    . {{\n        whoami\n        {line}\n    }}\n")
    };
    let files = MemoryFiles::from_iter([
        ("Chart.yaml", "apiVersion: v2\nname: dns\nversion: 0.1.0\n"),
        ("templates/_log.tpl", "{{- define \"log\" }}log{{ end -}}\n"),
        ("templates/a.yaml", &map("a", 6)),
        ("templates/b.yaml", &map("b", 8)),
    ]);
    let project = Project::open(Arc::new(files), &[".".into()], &Default::default()).unwrap();
    let done = project.format(&FormatOptions::default()).unwrap();
    assert!(done.changes.is_empty());
    assert_eq!(done.unformatted[0].location.file, "templates/_log.tpl");
}

#[test]
fn follows_imports_but_not_data_files() {
    let files = [
        ("Corefile", ". {\nimport part\nhosts list\n}\n"),
        ("part", "  cache  5\n"),
        ("list", "::1   a\n"),
    ];
    let changed = |file: Option<&str>| {
        let done = open(&files, json!({}))
            .format(&serde_json::from_value(json!({"file": file})).unwrap())
            .unwrap();
        done.changes
            .into_iter()
            .map(|change| change.file)
            .collect::<Vec<_>>()
    };
    assert_eq!(changed(None), ["Corefile", "part"]);
    assert_eq!(changed(Some("./part")), ["part"]);
}

/// Each space becomes some other run of white space.
fn untidy() -> impl Strategy<Value = String> {
    (
        corefile(),
        prop::collection::vec(select(&[" ", " ", "  ", " \t"][..]), 7),
    )
        .prop_map(|(text, gaps)| {
            text.split(' ')
                .zip(gaps.iter().cycle())
                .flat_map(|(word, gap)| [word, gap])
                .collect::<String>()
                .trim_end()
                .to_string()
                + "\n"
        })
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    " ", "  ", "\t", "\n", "\n", "\r\n", "\r", "\u{a0}", "\u{feff}", "\"", "\\", "#", "log", "é", " {\n}", "a {\n b\n }",
];

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn is_idempotent_and_keeps_the_tokens_in_every_carrier((name, text) in carried(untidy())) {
        let render = |text| open(&[(name, text)], json!({})).render(Order::Written).unwrap().remove(0).corefile;
        let once = formatted(name, &text);
        prop_assert_eq!(render(&once), render(&text));
        prop_assert_eq!(&formatted(name, &once), &once);
        prop_assert_eq!(once.matches('#').count(), text.matches('#').count());
        prop_assert!(!once.contains(".0.0.53 ") && !once.contains("forward  ") && !once.contains("forward \t"), "{}", once);
    }

    #[test]
    fn a_tree_prints_its_text((_, text) in carried(untidy())) {
        prop_assert_eq!(Tree::parse(&text.as_str().into(), Shape::Blocks).to_string(), text);
    }
}

proptest! {
    #![proptest_config(seeded(4_000))]

    #[test]
    fn any_text_settles_at_once(pieces in prop::collection::vec(select(PIECES), 0..16)) {
        let text = pieces.concat();
        if let Ok(edits) = format::edits(&Text::from(text.as_str()), Frame::File, &[]) {
            let once = edit::apply(&text, &edits).unwrap();
            prop_assert_eq!(format::edits(&Text::from(once.as_str()), Frame::File, &[]), Ok(Vec::new()));
        }
    }
}
