//! Positions and edits pass through every style of YAML scalar.

use coreplan_sources::{Located, lower, yaml};
use coreplan_syntax::Edit;

const STYLES: &[&str] = &[
    "a: |\n  . {\n    cache 30\n\n    log # it's\n  }\nz: 1\n",
    "a: |-2 # kept\n\n  . {\n  \tcache 30\n  \tlog\n  }",
    "a: >\n  . {\n    cache 30\n    log\n  }\n\n  import\n  other\nz: 1\n",
    "a: \". {\\n    cache 30\\n  \\\n  \\  log \\\"\\u00e9\\\"\\n}\\n\"\nz: 1\n",
    "a: '. {\n\n  cache 30\n\n  log it''s\n\n  }\n\n  '\nz: 1\n",
    "a: . {\n\n  cache 30\n\n  log\n\n  }\nz: 1\n",
    "{\n\t\"a\": \". {\\n\\tcache 30\\n\\tlog\\n}\\n\",\n\t\"z\": 1\n}\n",
];

fn files() -> impl Iterator<Item = String> {
    STYLES.iter().flat_map(|file| {
        [
            file.to_string(),
            format!("\u{feff}{}", file.replace('\n', "\r\n")),
        ]
    })
}

fn value(file: &str) -> Located {
    yaml::parse(&Located::file("f", file.into())).unwrap()[0]
        .entry("a")
        .unwrap()
        .1
        .located()
        .unwrap()
}

fn edited(file: &str, edit: impl Fn(&str) -> Edit) -> String {
    let text = value(file);
    let edit = edit(text.content());
    lower(vec![(text, edit)]).unwrap().remove(0).1
}

fn range_of(word: &str, text: &str) -> std::ops::Range<usize> {
    text.find(word).map(|at| at..at + word.len()).unwrap()
}

#[test]
fn words_are_placed_on_themselves() {
    let with_bare_cr = STYLES.iter().map(|file| file.replace('\n', "\r"));
    for file in files().chain(with_bare_cr) {
        let text = value(&file);
        for word in ["cache", "30", "log", "}"] {
            let place = text.place(range_of(word, text.content()));
            assert_eq!(place.range, range_of(word, &file), "{word} in {file:?}");
        }
    }
}

#[test]
fn a_changed_word_changes_no_other_byte() {
    for file in files() {
        assert_eq!(
            edited(&file, |text| Edit::new(range_of("30", text), "5")),
            file.replace("30", "5")
        );
    }
}

#[test]
fn removing_an_added_line_restores_the_bytes() {
    for file in files() {
        let added = edited(&file, |text| {
            Edit::insert(range_of("30", text).end, "\nloop")
        });
        assert!(value(&added).content().contains("30\nloop\n"), "{added:?}");
        assert_eq!(
            edited(&added, |text| Edit::delete(range_of("\nloop", text))),
            file
        );
    }
}

#[test]
fn an_empty_value_or_one_line_can_grow() {
    for file in [
        "a:\nz: 1\n",
        "a: |\nz: 1\n",
        "a: ''\nz: 1\n",
        "a: log\nz: 1\n",
        "{a: log, z: 1}",
    ] {
        let grown = edited(file, |text| {
            Edit::new(0..text.len(), "hosts {\n10.0.0.1 a # b\n}\n")
        });
        assert_eq!(
            value(&grown).content().trim_end(),
            "hosts {\n10.0.0.1 a # b\n}",
            "{grown:?}"
        );
    }
}

#[test]
fn aliases_cannot_multiply_without_limit() {
    let level = |n: usize| {
        format!(
            "l{n}: &l{n} [{}]\n",
            vec![format!("*l{}", n - 1); 9].join(", ")
        )
    };
    let bomb: String = ["l0: &l0 x\n".to_string()]
        .into_iter()
        .chain((1..12).map(level))
        .collect();
    assert!(
        yaml::parse(&Located::file("f", bomb.into()))
            .unwrap_err()
            .message()
            .contains("aliases expand")
    );
}
