//! Seeded Corefiles, in every layout and every style of YAML scalar.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(53),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Lines are indented with tabs.
pub const DIRECTIVES: &[&str] = &[
    "errors",
    "health {\n\tlameduck 5s\n}",
    "kubernetes cluster.local in-addr.arpa {\n\tpods insecure\n\tfallthrough in-addr.arpa\n}",
    "# The office's own names.\nhosts {\n\t10.0.0.1 one.lan\n\tfallthrough\n}",
    "rewrite name exact a.lan b.lan # moved",
    "template IN TXT txt.lan {\n\tanswer \"{{ .Name }} 60 IN TXT it's\"\n}",
    "cache 30",
    "loadbalance",
];

pub fn block(keys: &str, directives: &[&str]) -> String {
    let body: String = directives
        .iter()
        .flat_map(|it| it.lines())
        .map(|line| format!("\t{line}\n"))
        .collect();
    format!("{keys} {{\n{body}}}\n")
}

/// A root block that ends in `forward`, and perhaps a stub zone.
pub fn corefile() -> impl Strategy<Value = String> {
    let directives = subsequence(DIRECTIVES, 0..=DIRECTIVES.len()).prop_shuffle();
    let stub = select(&["", "\nstub.lan:53 {\n\tforward . 10.0.0.54\n}\n"][..]);
    (directives, stub, select(&["\t", "  ", "    "][..])).prop_map(|(directives, stub, step)| {
        (block(
            ".:53",
            &[&directives[..], &["forward . 10.0.0.53"]].concat(),
        ) + stub)
            .replace('\t', step)
    })
}

/// A file's name and its text: `corefile` on its own, or in a ConfigMap, as some editor saves it.
pub fn carried(
    corefile: impl Strategy<Value = String>,
) -> impl Strategy<Value = (&'static str, String)> {
    (corefile, 0..8_usize, any::<[bool; 3]>()).prop_map(
        |(corefile, style, [crlf, mark, final_newline])| {
            let (name, mut text) = carry(&corefile, style);
            text.truncate(if final_newline {
                text.len()
            } else {
                text.trim_end().len()
            });
            let text = if crlf {
                text.replace('\n', "\r\n")
            } else {
                text
            };
            (
                name,
                if mark {
                    format!("\u{feff}{text}")
                } else {
                    text
                },
            )
        },
    )
}

fn carry(corefile: &str, style: usize) -> (&'static str, String) {
    let indented = |text: &str| {
        text.lines()
            .map(|line| format!("    {line}").trim_end().to_string() + "\n")
            .collect::<String>()
    };
    // Flow scalars lose indentation, and a blank line stands for each line break.
    let flowing = |text: &str| {
        indented(&text.lines().map(str::trim).collect::<Vec<_>>().join("\n\n"))
            .trim()
            .to_string()
    };
    let quoted = serde_json::json!(corefile).to_string();
    let scalar = match style {
        0 => return ("Corefile", corefile.into()),
        1 => {
            return (
                "map.json",
                format!(
                    "{{\n  \"kind\": \"ConfigMap\",\n  \"data\": {{\"Corefile\": {quoted}}}\n}}\n"
                ),
            );
        }
        2 => format!("|\n{}", indented(corefile)),
        3 => format!("|-\n{}", indented(corefile)),
        4 => format!(">\n{}", indented(&corefile.replace("}\n\n", "}\n\n\n"))),
        5 => format!("{}\n", quoted.replace("\\n ", "\\n\\\n    \\ ")),
        6 => format!("'{}'\n", flowing(corefile).replace('\'', "''")),
        _ => {
            let uncommented = corefile
                .lines()
                .filter_map(|line| line.split('#').next())
                .filter(|it| !it.trim().is_empty());
            format!("{}\n", flowing(&uncommented.collect::<Vec<_>>().join("\n")))
        }
    };
    (
        "map.yaml",
        format!(
            "apiVersion: v1\nkind: ConfigMap\ndata:\n  Corefile: {scalar}metadata:\n  name: coredns # kept\n"
        ),
    )
}
