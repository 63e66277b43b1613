//! Configurations with patterns. The tangled ones use few letters, so that their patterns overlap in every way.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::generate::block;

fn one_of(texts: &'static [&'static str]) -> impl Strategy<Value = &'static str> {
    select(texts)
}

/// A pattern, with how many groups it has.
pub fn pattern() -> impl Strategy<Value = (String, usize)> {
    let atom = one_of(&[
        "a", "b", "1", r"\.", ".", ".", "[ab]", "[^.]", "[^.]", r"\d", "(?:a|b1)", r"(?:\b.)",
    ]);
    let count = one_of(&["", "", "", "*", "+", "+", "?", "{1,2}", "*?", "+?"]);
    let term = (atom, count, 0..5).prop_map(|(atom, count, form)| match form {
        0 | 1 => format!("({atom}{count})"),
        2 => format!("({atom}){count}"),
        _ => format!("{atom}{count}"),
    });
    let end = one_of(&[
        r"\.z\.$",
        r"\.z\.$",
        r"\.z\.$",
        r"\.y\.$",
        r"\.z",
        r"\.a\.z\.$",
        "",
    ]);
    (one_of(&["^", "^", ""]), vec(term, 1..4), end).prop_map(|(start, terms, end)| {
        let text = format!("{start}{}{end}", terms.concat());
        let groups = text.matches('(').count() - text.matches("(?").count();
        (text, groups)
    })
}

/// A pattern, and a new name that uses its groups in any order.
pub fn regex_rule() -> impl Strategy<Value = (String, String)> {
    let piece = (any::<Index>(), one_of(&["", "", "a", ".", "b."]));
    let zone = one_of(&[".z", ".z", ".y", "a.z", ".b.z"]);
    (
        pattern(),
        one_of(&["", "", "a", "b."]),
        vec(piece, 0..3),
        zone,
    )
        .prop_map(|((pattern, groups), start, pieces, zone)| {
            let used = pieces
                .iter()
                .take(groups)
                .map(|(group, text)| format!("{{{}}}{text}", group.index(groups) + 1));
            let front = format!("{start}{}", used.collect::<String>());
            let to = format!(
                "{}{zone}",
                if front.is_empty() {
                    "a"
                } else {
                    front.trim_end_matches('.')
                }
            );
            (pattern, to)
        })
}

pub fn plain_rule() -> impl Strategy<Value = String> {
    let from = one_of(&["a.z", "b.z", "1.y", "a.b.z"]);
    let to = one_of(&["a.z", "b.z", "b.y", "1.a.z"]);
    let kind = one_of(&["exact", "suffix", "suffix", "substring"]);
    prop_oneof![
        3 => (kind, from, to).prop_map(|(kind, from, to)| format!("{kind} {from} {to}")),
        1 => (one_of(&["a", "b1", "a.b"]), one_of(&["b", "1.a"])).prop_map(|(from, to)| format!("prefix {from} {to}")),
    ]
}

fn tangled_line() -> impl Strategy<Value = String> {
    let rule = prop_oneof![
        3 => regex_rule().prop_map(|(pattern, to)| format!("regex {pattern} {to}")),
        1 => plain_rule(),
    ];
    let rewrite = (
        one_of(&["stop", "stop", "continue"]),
        rule,
        one_of(&["", " answer auto"]),
    );
    let template = (pattern(), 0..3).prop_map(|((pattern, groups), form)| {
        let data = match form {
            0 if groups > 0 => format!("CNAME a{{{{ index .Match {groups} }}}}.y."),
            1 if groups > 0 => format!("CNAME b{{{{ index .Match {groups} }}}}.z."),
            _ => "A 10.9.0.1".into(),
        };
        format!("template IN A {{\nmatch {pattern}\nanswer \"{{{{ .Name }}}} 60 IN {data}\"\nfallthrough\n}}")
    });
    let zone = one_of(&["a.z", "b.z", "1.z", "b.a.z", "a.y", "b.y"]);
    let upstream = one_of(&["10.0.0.1", "10.0.0.2", "9.9.9.9", "127.0.0.1:5353"]);
    prop_oneof![
        6 => rewrite.prop_map(|(how, rule, answer)| format!("rewrite {how} name {rule}{answer}")),
        2 => template,
        2 => (zone, upstream).prop_map(|(zone, upstream)| format!("forward {zone} {upstream}")),
    ]
}

fn tangled(lines: &[String], view: &Option<String>) -> String {
    let hosts = "hosts {\n10.8.0.1 a.z ab.z b.b.y\nfallthrough\n}";
    let last = [hosts, "forward z 10.0.0.53", "forward . 9.9.9.9"];
    let root = block(
        ".",
        &Vec::from_iter(lines.iter().map(String::as_str).chain(last)),
    );
    let inner = block(
        ".:5353",
        &[
            "rewrite name suffix 1.b.z a.y",
            "forward z 10.0.0.55",
            "forward . 9.9.9.9",
        ],
    );
    let viewed = view.iter().map(|pattern| {
        let view = format!(
            "view some {{\nexpr name() matches '{}'\n}}",
            pattern.replace('\\', r"\\")
        );
        block("b.z", &[&view, "forward . 10.0.0.54"])
    });
    viewed.chain([root, inner]).collect()
}

fn view() -> impl Strategy<Value = Option<String>> {
    proptest::option::weighted(0.2, pattern().prop_map(|(pattern, _)| pattern))
}

pub fn tangled_corefile() -> impl Strategy<Value = String> {
    (vec(tangled_line(), 1..4), view()).prop_map(|(lines, view)| tangled(&lines, &view))
}

/// Pairs of texts that are near one another. An edit replaces the first with the second, or the second with the first.
fn near_misses(line: &str, table: &[[&str; 2]]) -> Vec<String> {
    let swaps = table.iter().flat_map(|&[a, b]| [[a, b], [b, a]]);
    swaps
        .filter(|[from, _]| line.contains(from))
        .map(|[from, to]| line.replacen(from, to, 1))
        .collect()
}

/// The lines after one has been added, removed or slightly changed.
fn edited(
    lines: &[String],
    table: &[[&str; 2]],
    (at, how, fresh): (Index, Index, String),
) -> Vec<String> {
    let mut lines = lines.to_vec();
    let at = at.index(lines.len());
    let near = near_misses(&lines[at], table);
    match how.index(6) {
        0 => lines.insert(at, fresh),
        1 => drop(lines.remove(at)),
        _ if near.is_empty() => lines[at] = fresh,
        _ => lines[at] = near[how.index(6 * near.len()) % near.len()].clone(),
    }
    lines
}

pub fn tangled_pair() -> impl Strategy<Value = [String; 2]> {
    const NEAR: &[[&str; 2]] = &[
        ["*)", "*?)"],
        ["+)", "+?)"],
        ["+)", "*)"],
        ["{1,2}", "{1,3}"],
        ["[^.]", "[ab]"],
        ["[ab]", "[ab1]"],
        [r"\d", "[0-9]"],
        ["stop", "continue"],
        ["10.0.0.1", "10.0.0.2"],
    ];
    let edit = (any::<Index>(), any::<Index>(), tangled_line());
    (vec(tangled_line(), 1..4), view(), edit).prop_map(|(lines, view, edit)| {
        [
            tangled(&lines, &view),
            tangled(&edited(&lines, NEAR, edit), &view),
        ]
    })
}

/// Lines as people write them, on a cluster's stock Corefile.
fn usual_line() -> impl Strategy<Value = String> {
    let front = one_of(&[
        "(.*)",
        "^(.*)",
        "^(.+)",
        "^([^.]+)",
        "^([a-z0-9-]+)",
        r"^node-(\d{1,3})",
        "^(api|www|cdn)",
        r"^([^.]+)\.([^.]+)",
        "^(.*)-(eu|us)",
        r"^([a-z]+)-([0-9]+)",
    ]);
    let zone = one_of(&[
        r"\.example\.test",
        r"\.apps\.example\.test",
        r"\.corp\.internal",
        ".shop.test",
        r"[.]legacy[.]test",
    ]);
    let pattern = (front, zone, one_of(&[r"\.$", r"\.$", r"\.?$", ""]))
        .prop_map(|(front, zone, end)| format!("{front}{zone}{end}"));
    let target = one_of(&[
        "default.svc.cluster.local",
        "svc.cluster.local",
        "corp.internal",
        "example.net",
    ]);
    (pattern, target, 0..8).prop_map(|(pattern, target, form)| {
        let has_two = pattern.matches('(').count() > 1;
        let template = |record: &str| format!("template IN A {{\nmatch {pattern}\nanswer \"{{{{ .Name }}}} 60 IN {record}\"\nfallthrough\n}}");
        match form {
            0 if has_two => format!("rewrite name regex {pattern} {{2}}.{{1}}.{target} answer auto"),
            1 if has_two => format!("rewrite name regex {pattern} {{1}}.{{2}}.{target} answer auto"),
            0..=2 => format!("rewrite name regex {pattern} {{1}}.{target} answer auto"),
            3 => format!("rewrite name regex {pattern} ingress.{target} answer auto"),
            4 => format!("rewrite stop {{\nname regex {pattern} {{1}}.{target}\nanswer name (.*)\\.{target} {{1}}.example.test\n}}"),
            5 => format!("rewrite continue ttl regex {pattern} 15"),
            6 => template("A 10.9.0.1"),
            _ => template(&format!("CNAME {{{{ index .Match 1 }}}}.{target}.")),
        }
    })
}

pub fn usual_pair() -> impl Strategy<Value = [String; 2]> {
    const NEAR: &[[&str; 2]] = &[
        ["(.*)", "(.+)"],
        ["(.+)", "([^.]+)"],
        ["[^.]+", "[a-z0-9-]+"],
        ["{1,3}", "{1,2}"],
        [r"\d", "[0-9]"],
        ["|cdn", "|cdn|img"],
        ["eu|us", "eu|us|ap"],
        [r"\.$", r"\.?$"],
        [r"\.example", "[.]example"],
        [".shop.test", r"\.shop\.test"],
        ["regex ^", "regex "],
        [".default.svc", ".shop.svc"],
        ["example.net", "example.com"],
        ["10.9.0.1", "10.9.0.2"],
        [" 60 ", " 30 "],
        ["cache 30", "cache 20"],
        ["10.0.0.53", "10.0.0.54"],
    ];
    let edit = (any::<Index>(), any::<Index>(), usual_line());
    (vec(usual_line(), 1..5), edit).prop_map(|(mut lines, edit)| {
        lines.extend(["cache 30".into(), "forward corp.internal 10.0.0.53".into()]);
        let whole = |lines: &[String]| {
            let cluster = "kubernetes cluster.local in-addr.arpa ip6.arpa {\npods insecure\nfallthrough in-addr.arpa ip6.arpa\n}";
            block(".:53", &Vec::from_iter(lines.iter().map(String::as_str).chain([cluster, "forward . 192.0.2.53"])))
        };
        [whole(&lines), whole(&edited(&lines, NEAR, edit))]
    })
}
