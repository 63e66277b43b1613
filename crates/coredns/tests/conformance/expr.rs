//! Checks `view`'s expressions against what each version of the expr library makes of them.

use coreplan_coredns::Release;
use coreplan_coredns::expr::{Fault, Program, Value};
use coreplan_coredns::plugin::Matcher;

fn reading(function: &str) -> Value {
    match function {
        "type" => "A".into(),
        "name" => "shop.test.".into(),
        "client_ip" => "10.244.1.10".into(),
        "port" => "5353".into(),
        "metadata" => "".into(),
        "id" => Value::Int(7),
        "opcode" => Value::Int(0),
        "do" => Value::Bool(false),
        other => panic!("the table does not use {other}()"),
    }
}

fn verdict(text: &str, release: Release) -> char {
    match Program::compile(text, release)
        .map(|program| program.run(&mut |function, _| Ok(reading(function))))
    {
        Err(Fault::Error(..)) => 'E',
        Err(Fault::Unmodelled(_)) | Ok(Err(Fault::Unmodelled(_))) => '?',
        Ok(Ok(Value::Bool(true))) => 'T',
        Ok(_) => 'f',
    }
}

#[test]
fn agrees_with_the_library() {
    let mut rows = include_str!("../data/expressions.txt")
        .lines()
        .filter(|line| !line.starts_with('#'));
    let releases: Vec<_> = rows
        .next()
        .unwrap()
        .split(' ')
        .map(|it| Release::parse(it).unwrap())
        .collect();
    let mut misses = Vec::new();
    for row in rows {
        let (real, text) = row.split_once(' ').unwrap();
        let may_be_unknown = real.ends_with('?');
        let ours: String = releases
            .iter()
            .map(|release| verdict(text, *release))
            .collect();
        if !ours
            .chars()
            .zip(real.chars())
            .all(|(ours, real)| ours == real || may_be_unknown && ours == '?')
        {
            misses.push(format!("{ours}, not {row}"));
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn lists_what_it_tells_apart() {
    let client = |network: &str| Matcher::Client(network.parse().unwrap());
    let opaque = |function| Matcher::Opaque(format!("a test of `{function}()`"));
    let cases = [
        (
            "not incidr(client_ip(), '10.0.0.9/8')",
            vec![client("10.0.0.0/8")],
        ),
        (
            "'10.0.0.1' != client_ip() && server_port() == '53'",
            vec![client("10.0.0.1/32")],
        ),
        (
            "type() not in ['A', 'TYPE999', 'a']",
            vec![Matcher::Type(1.into()), Matcher::Type(999.into())],
        ),
        (
            "name() == 'a.test.' or name() == 'b.test'",
            vec![Matcher::Name("a.test.".into())],
        ),
        (
            "lower(name()) endsWith '.test.'",
            vec![Matcher::Suffix(".test.".into())],
        ),
        ("name() matches '^a'", vec![Matcher::Regex("^a".into())]),
        (
            "len(name()) > 9 || do()",
            vec![opaque("name"), opaque("do")],
        ),
        (
            "any(['10.0.0.0/8'], incidr(client_ip(), #))",
            vec![client("10.0.0.0/8"), opaque("client_ip")],
        ),
    ];
    for (text, expected) in cases {
        let mut found = Vec::new();
        Program::compile(text, Release::newest())
            .unwrap()
            .matchers(&mut |matcher| found.push(matcher));
        assert_eq!(found, expected, "{text}");
    }
}

#[test]
fn takes_long_expressions_and_gives_up_on_endless_ones() {
    let nested_loops = "all(1..9999, all(1..9999, all(1..9999, true)))";
    let doubling = (0..40)
        .map(|at| format!("let x{} = [x{at}, x{at}];", at + 1))
        .collect::<String>();
    let cases = [
        (
            "name() == 'a.' || ".repeat(1500) + "name() == 'shop.test.'",
            'T',
        ),
        ("(".repeat(100_000), '?'),
        ("not ".repeat(100_000), '?'),
        ("1 + ".repeat(100_000), '?'),
        (nested_loops.into(), '?'),
        (format!("let x0 = 1; {doubling} x40 == x40"), '?'),
    ];
    for (text, expected) in cases {
        assert_eq!(
            verdict(&text, Release::newest()),
            expected,
            "{}",
            &text[..40]
        );
    }
}
