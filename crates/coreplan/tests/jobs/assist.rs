//! Hover, completion and highlighting. `^` marks the cursor.

use coreplan::Project;
use coreplan::assist::Position;
use serde_json::json;

use crate::open;

const MAP: &str = "kind: ConfigMap\ndata:\n  Corefile: |\n";
const CUSTOM: &str = "kind: ConfigMap\nmetadata:\n  name: coredns-custom\ndata:\n";

/// The project of the first file, and the cursor in the last.
fn at(files: &[(&str, &str)], release: &str) -> (Project, String, Position) {
    let (name, text) = files[files.len() - 1];
    let before = &text[..text.find('^').unwrap()];
    let column = before
        .rsplit('\n')
        .next()
        .unwrap()
        .trim_start_matches('\u{feff}')
        .chars()
        .count()
        + 1;
    let texts: Vec<String> = files
        .iter()
        .map(|(_, text)| text.replace('^', ""))
        .collect();
    let files: Vec<_> = files
        .iter()
        .zip(&texts)
        .map(|((name, _), text)| (*name, text.as_str()))
        .collect();
    (
        open(&files, json!({ "coredns": release })),
        name.into(),
        Position {
            line: before.split('\n').count(),
            column,
        },
    )
}

fn offered(files: &[(&str, &str)], release: &str) -> Vec<String> {
    let (project, file, position) = at(files, release);
    project
        .complete(&file, position)
        .into_iter()
        .flat_map(|it| it.items)
        .map(|item| item.word)
        .collect()
}

#[test]
fn arguments_are_the_fixed_words_that_fit() {
    let cases = [
        (
            "forward . 10.0.0.1 {\n policy ^",
            "random round_robin sequential",
        ),
        ("forward . 10.0.0.1 {\n policy random ^", ""),
        ("forward . 10.0.0.1 {\n health_check 5s ^", "no_rec domain"),
        (
            "kubernetes {\n pods in^\n}\n}",
            "disabled insecure verified",
        ),
        ("rewrite stop ^", "name type class edns0 ttl cname rcode"),
        ("rewrite name ^", "exact prefix suffix substring regex"),
        ("rewrite name regex a ^", ""),
        ("rewrite name regex a b ^", "answer"),
        ("rewrite name regex a b answer ^", "auto name value"),
        ("loadbalance ^", "round_robin weighted"),
        ("forward ^", ""),
        ("# ^", ""),
        ("import ^\n}\n(common) {\n}", "common"),
    ];
    for (text, expected) in cases {
        assert_eq!(
            offered(&[("Corefile", &format!(". {{\n{text}"))], "1.12.1").join(" "),
            expected,
            "{text}"
        );
    }
}

#[test]
fn names_follow_the_place_and_the_release() {
    let yaml = |head: &str, rest: &str| vec![("a.yaml", format!("{head}{rest}"))];
    let plain = |text: &str| vec![("Corefile", text.to_string())];
    let imported = |corefile: &str, text: &str| {
        vec![
            ("Corefile", corefile.to_string()),
            ("x.conf", text.to_string()),
        ]
    };
    let cases = [
        (plain(". {\n  fo^"), "1.12.1", "forward", "proxy"),
        (plain(". {\n  ^\n}"), "1.3.1", "proxy", "view"),
        (
            plain("\u{feff}. {\r\n  cache {\r\n ^\r\n"),
            "1.8.4",
            "serve_stale",
            "keepttl",
        ),
        (
            plain("(a) {\n ^\n}\n. {\n cache {\n import a\n }\n}"),
            "1.12.1",
            "keepttl",
            "forward",
        ),
        (
            yaml(MAP, "    . {\n      forward . 10.0.0.1 {\n        ^"),
            "1.12.1",
            "policy",
            "cache",
        ),
        (
            yaml("kind: ConfigMap\ndata:\n", "  Corefile: \". {\\n ca^\\n}\""),
            "1.12.1",
            "cache",
            "policy",
        ),
        (
            yaml(CUSTOM, "  a.override: |\n    ^\n"),
            "1.12.1",
            "rewrite",
            "policy",
        ),
        (
            imported(". {\n import *.conf\n}", "^"),
            "1.12.1",
            "rewrite",
            "policy",
        ),
        (
            imported(". {\n forward . 10.0.0.1 {\n import x.conf\n }\n}", "^"),
            "1.12.1",
            "policy",
            "rewrite",
        ),
        (
            vec![
                ("Corefile", ". {\n}".into()),
                ("a.overlay", "=cache {\n -^".into()),
            ],
            "1.12.1",
            "prefetch",
            "cache",
        ),
    ];
    for (files, release, present, absent) in cases {
        let files: Vec<_> = files
            .iter()
            .map(|(name, text)| (*name, text.as_str()))
            .collect();
        let words = offered(&files, release);
        assert!(
            words.contains(&present.into()) && !words.contains(&absent.into()),
            "{files:?}: {words:?}"
        );
    }
    assert_eq!(
        offered(
            &[(
                "a.yaml",
                &format!("{MAP}    . {{\n    }}\nmetadata:\n  name: ^")
            )],
            "1.12.1"
        ),
        [""; 0]
    );
}

#[test]
fn a_choice_replaces_the_whole_word() {
    let (project, file, position) = at(
        &[(
            "a.yaml",
            &format!("{MAP}    . {{ # é\n      fo^rw . 10.0.0.1\n"),
        )],
        "1.12.1",
    );
    let location = project.complete(&file, position).unwrap().location;
    assert_eq!(
        (location.line, location.column, location.end_column),
        (5, 7, 11)
    );
}

#[test]
fn hover_describes_the_line_for_the_release() {
    let cases = [
        (
            "forw^ard . 10.0.0.1",
            "forward FROM TO…",
            "In CoreDNS 1.8.4 it runs after `loop` and before `grpc`",
        ),
        (
            "^proxy . 10.0.0.1",
            "proxy FROM TO…",
            "was removed in 1.5.0",
        ),
        ("cache { keep^ttl", "keepttl", "was added in 1.10.1"),
        (
            "forward . 10.0.0.1 { expire ^1",
            "expire DURATION",
            "This argument is a duration",
        ),
        ("rewrite stop ty^pe A AAAA", "type FROM TO", ""),
    ];
    for (text, usage, note) in cases {
        let (project, file, position) = at(
            &[("a.yaml", &format!("{MAP}    . {{\n      {text}\n"))],
            "1.8.4",
        );
        let hover = project.hover(&file, position).expect(text);
        assert!(
            hover.usage == usage && hover.notes.concat().contains(note),
            "{hover:?}"
        );
    }
    let (project, file, position) = at(
        &[("a.yaml", &format!("# ca^che\n{MAP}    . {{\n    }}\n"))],
        "1.8.4",
    );
    assert!(project.hover(&file, position).is_none());
    assert!(
        project
            .hover(&file, Position { line: 0, column: 0 })
            .is_none()
    );
    assert!(
        project
            .complete(
                &file,
                Position {
                    line: 99,
                    column: 1
                }
            )
            .is_none()
    );
}

#[test]
fn highlights_cover_the_corefile_words_alone() {
    let corefile = "    é.lan:53 { # all\n      hosts {\n        10.0.0.9 nas.lan\n        ttl 5\n      }\n      \
        rewrite name \"a b\" {$TO}\n    }\n";
    let text = format!("{MAP}{corefile}  other: cache\n");
    let shown = open(&[("a.yaml", &text)], json!({}))
        .highlight("a.yaml")
        .into_iter()
        .map(|it| {
            let line = text.lines().nth(it.line - 1).unwrap();
            format!(
                "{:?}:{}",
                it.kind,
                line.chars()
                    .take(it.end_column - 1)
                    .skip(it.column - 1)
                    .collect::<String>()
            )
        });
    assert_eq!(
        shown.collect::<Vec<_>>().join(" "),
        "Key:é.lan:53 Brace:{ Comment:# all Plugin:hosts Brace:{ Number:10.0.0.9 Argument:nas.lan Option:ttl Number:5 \
        Brace:} Plugin:rewrite Keyword:name String:\"a b\" Variable:{$TO} Brace:}"
    );
}

#[test]
fn every_answer_in_odd_text_is_about_the_word_at_the_cursor() {
    let corefile =
        "\u{feff}. {é\r\n=cache {}\n rewrite ${A} 😀 \"x\n import (a) {$B}\n} }#\n{ hosts {";
    let json = json!({ "kind": "ConfigMap", "data": { "Corefile": ". {\n\tcache é {\n}\n}" } })
        .to_string();
    for (file, text) in [("Corefile", corefile), ("a.json", &json)] {
        let project = open(&[(file, text)], json!({}));
        let mut answers = 0;
        for (line, words) in (1..).zip(text.lines()) {
            for position in (1..=words.chars().count()).map(|column| Position { line, column }) {
                let hover = project.hover(file, position).map(|it| it.location);
                for it in hover
                    .into_iter()
                    .chain(project.complete(file, position).map(|it| it.location))
                {
                    let ((start, end), at) = (
                        ((it.line, it.column), (it.end_line, it.end_column)),
                        (line, position.column),
                    );
                    assert!(start <= at && at <= end, "{position:?} {it:?}");
                    answers += 1;
                }
            }
        }
        assert!(answers > 5 && !project.highlight(file).is_empty());
    }
}
