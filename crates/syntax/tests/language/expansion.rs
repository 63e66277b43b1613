use coreplan_syntax::{Braces, Expanded, Grade, Hole, Need, Text, Token};

use crate::{dialect, read};

/// Each block as `KEY|KEY { WORD|WORD; WORD }`.
fn outline(expanded: &Expanded) -> String {
    let words = |tokens: &[Token]| {
        tokens
            .iter()
            .map(|token| token.text.as_str())
            .collect::<Vec<_>>()
            .join("|")
    };
    let blocks = expanded.blocks.iter().map(|block| {
        let directives: Vec<String> = block
            .directives
            .iter()
            .map(|directive| words(&directive.tokens))
            .collect();
        format!("{} {{ {} }}", words(&block.keys), directives.join("; "))
    });
    blocks.collect::<Vec<_>>().join(" ")
}

/// Each problem as `RULE at TEXT`.
fn problems(expanded: &Expanded) -> Vec<String> {
    expanded
        .diagnostics
        .iter()
        .map(|it| format!("{:?} at {}", it.code, expanded.sources.slice(it.span)))
        .collect()
}

#[test]
fn reads_blocks_as_coredns_does() {
    for (text, expected) in [
        ("\u{feff}. {\r\n\tlog a\r\n}", ". { log|a }"),
        (". {\nlo\rg a#b c # d\n}", ". { log|a|c }"),
        (
            ". {\nlog \"a b\"c \"\" \"\\\"\" \"\\\\\" 'd e'\n}",
            ". { log|a b|c||\"|\\\\|'d|e' }",
        ),
        (". {\nlog \"a\nb\" c\nerrors\n}", ". { log|a\nb|c; errors }"),
        ("a, b,\nc d,e\n{\n}", "a|b|c|d,e {  }"),
        (". log\nerrors", ".|log { errors }"),
        (
            ". {\nhosts\n{\nttl 5\n} x\nlog\n}",
            ". { hosts|{|ttl|5|}|x; log }",
        ),
        (". {\nhosts {\n}", ". { hosts|{|} }"),
        (
            "(s) {\nlog\n}\na {\nimport s\n}\nb {\nimport s\n}",
            "a { log } b { log }",
        ),
        (
            "(one.conf) {\nerrors\n}\n. {\nimport one.conf\n}",
            ". { errors }",
        ),
        (
            ". {\nimport *.conf\nimport none*\nimport empty\n}",
            ". { log; errors }",
        ),
        (
            ". {\nhosts {\nimport one.conf\nx import y\n}\n}",
            ". { hosts|{|log|x|import|y|} }",
        ),
        ("import zones/a", "a { whoami }"),
        (
            ". {$UNSET} {\n{$NAME} {$NEXT} {%TWO%} {$UNSET} {$}{$TWO}\n}",
            ". { log|a b|a b||{$}{$TWO} }",
        ),
    ] {
        let expanded = read(&text.into(), dialect(true), Braces::AsWritten);
        assert_eq!(
            (outline(&expanded).as_str(), problems(&expanded)),
            (expected, vec![]),
            "{text:?}"
        );
    }
}

#[test]
fn points_at_what_coredns_refuses() {
    for (text, is_new, expected) in [
        (". {\nlog", true, "BlockStructure at {"),
        (". { log }", true, "BlockStructure at }"),
        (". {\nlog \"a\n}", true, "BlockStructure at \""),
        ("a, {\n}", true, "BlockStructure at a,"),
        ("(s)\nlog", true, "BlockStructure at (s)"),
        ("(s) {\n}\n(s) {\n}", true, "BadImport at (s)"),
        ("(s) {\nimport s\n}", true, "BadImport at s"),
        ("import a b", true, "BadImport at import a b"),
        ("import zones", true, "BadImport at zones"),
        ("import */*", true, "BadImport at */*"),
        ("import cycle", true, "BadImport at import cycle"),
        ("import empty", false, "BadImport at empty"),
        ("import s\n(s) {\n}", true, "FileNotMounted at s"),
        (". {\nlog {$SELF}\n}", true, "VariableLoop at {$SELF}"),
    ] {
        assert_eq!(
            problems(&read(&text.into(), dialect(is_new), Braces::AsWritten)),
            [expected],
            "{text:?}"
        );
    }
}

#[test]
fn reads_a_slipped_brace_as_it_was_meant() {
    for (text, place) in [
        (". {\n  hosts{\n    ttl 5\n  }\n  log\n}", "hosts{"),
        (". {\n  hosts {\n    ttl 5}\n  log\n}", "5}"),
        (". {\n  hosts {\n    ttl 5\n  log\n}", "{"),
        (". {\n  hosts\n    ttl 5\n  }\n  log\n}", "hosts"),
    ] {
        let expanded = read(&text.into(), dialect(true), Braces::AsMeant);
        assert_eq!(outline(&expanded), ". { hosts|{|ttl|5|}; log }", "{text:?}");
        assert_eq!(
            problems(&expanded),
            [format!("BlockStructure at {place}")],
            "{text:?}"
        );
    }
}

#[test]
fn a_placeholder_on_its_own_line_is_a_gap() {
    let hole = Hole {
        range: 4..13,
        need: Need::remote("the template"),
    };
    let text = Text {
        content: ". {\n{{ a } }}\nlog\n}".into(),
        holes: [hole].into(),
    };
    let expanded = read(&text, dialect(true), Braces::AsWritten);
    assert_eq!(
        (outline(&expanded).as_str(), expanded.blocks[0].gaps.len()),
        (". { log }", 1)
    );
    assert_eq!(problems(&expanded), ["Unchecked at {{ a } }}"]);
}

#[test]
fn gives_no_verdict_on_imports_that_multiply() {
    let text = format!(
        "(s) {{\nlog {}\n}}\n. {{\n{}}}",
        "x".repeat(1 << 20),
        "import s\n".repeat(65)
    );
    let expanded = read(&text.as_str().into(), dialect(true), Braces::AsWritten);
    assert_eq!(
        expanded
            .diagnostics
            .iter()
            .map(|it| it.grade)
            .collect::<Vec<_>>(),
        [Grade::TooLarge]
    );
}
