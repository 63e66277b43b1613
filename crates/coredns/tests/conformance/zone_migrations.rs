//! The rewrites that move zone plugins between releases. Each result must load in the release that it is for.

use std::sync::Arc;

use coreplan_coredns::release::Direction;
use coreplan_coredns::server::Starts;
use coreplan_coredns::{Release, World, load, plugins};
use coreplan_syntax::{MemoryHost, Shape, Tree, edit};

/// A block from directives in which `|` ends a line.
fn block(lines: &str) -> String {
    let mut depth = 1;
    let indented = lines.split('|').map(|line| {
        depth -= usize::from(line == "}");
        let text = format!("{}{line}\n", "  ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
        text
    });
    format!("test {{\n{}}}\n", indented.collect::<String>())
}

fn migrate(lines: &str, from: &str, to: &str) -> Result<String, String> {
    let from = Release::parse(from).unwrap();
    let to = Release::parse(to).unwrap();
    let text = block(lines);
    let mut edits = Vec::new();
    let tree = Tree::parse(&text.as_str().into(), Shape::Blocks);
    for directive in tree.nodes[0].children() {
        let changes = plugins::find(directive.name()).map_or(&[][..], |spec| spec.changes);
        for change in changes
            .iter()
            .filter(|change| from.has(change) != to.has(change))
        {
            let direction = if to.has(change) {
                Direction::Into
            } else {
                Direction::OutOf
            };
            edits.extend(change.migrate.map_or(Ok(Vec::new()), |migrate| {
                migrate(&tree, directive, direction)
            })?);
        }
    }
    let migrated = edit::apply(&text, &edits).unwrap();
    let mut host = MemoryHost {
        working_directory: "/".into(),
        ..MemoryHost::default()
    };
    host.files
        .insert("/db".into(), "@ 1 IN SOA ns admin 1 2 3 4 5\n".into());
    let servers = load(
        "/Corefile",
        &migrated.as_str().into(),
        to,
        &World::new(Arc::new(host)),
    );
    assert_eq!(
        servers.starts(),
        Starts::Yes,
        "{migrated}{:?}",
        servers.diagnostics
    );
    Ok(migrated)
}

#[test]
fn transfers_move_both_ways() {
    let pairs = [
        ("file db {|transfer to *|}", "file db|transfer {|to *|}"),
        (
            "file db a.test {|reload 5s|transfer to ::1 *|}",
            "file db a.test {|reload 5s|}|transfer a.test {|to ::1 *|}",
        ),
        (
            "auto {|directory /|transfer to ::1|}|log",
            "auto {|directory /|}|transfer {|to ::1|}|log",
        ),
        (
            "secondary a.test {|transfer from ::1|transfer to ::2|}|file db b.test",
            "secondary a.test {|transfer from ::1|}|transfer a.test {|to ::2|}|file db b.test",
        ),
        (
            "file db a.test {|transfer to ::1|}|file db b.test {|transfer to ::2|}",
            "file db a.test|transfer a.test {|to ::1|}|file db b.test|transfer b.test {|to ::2|}",
        ),
    ];
    for (old, new) in pairs {
        assert_eq!(migrate(old, "1.7.1", "1.8.0"), Ok(block(new)));
        assert_eq!(migrate(new, "1.14.7", "1.6.0"), Ok(block(old)));
    }
}

#[test]
fn rewrites_one_way() {
    let cases = [
        (
            "1.7.1",
            "1.8.0",
            "file db {|transfer to ::1|transfer to ::2|}",
            "file db|transfer {|to ::1 ::2|}",
        ),
        (
            "1.7.1",
            "1.8.0",
            "file db {|transfer to *|}|transfer {|to *|}",
            "file db|transfer {|to *|}",
        ),
        (
            "1.8.0",
            "1.7.1",
            "transfer {|to *|}|file db a.test|file db b.test",
            "file db a.test {|transfer to *|}|file db b.test {|transfer to *|}",
        ),
        (
            "1.3.1",
            "1.6.0",
            "file db {|upstream 192.0.2.1|no_reload|}",
            "file db {|reload 0|}",
        ),
        (
            "1.6.0",
            "1.2.2",
            "file db {|reload 0|}",
            "file db {|no_reload|upstream|}",
        ),
    ];
    for (from, to, before, after) in cases {
        assert_eq!(migrate(before, from, to), Ok(block(after)));
    }
}

#[test]
fn never_hands_out_another_zone() {
    let cases = [
        (
            "1.7.1",
            "1.8.0",
            "file db {|transfer to *|}|file db inner.test",
            "inner.test.",
        ),
        (
            "1.7.1",
            "1.8.0",
            "file db {|transfer to *|}|transfer {|to ::1|}",
            "already lists",
        ),
        (
            "1.8.0",
            "1.7.1",
            "file db a.test b.test|transfer a.test {|to *|}",
            "b.test.",
        ),
        ("1.8.0", "1.7.1", "auto|transfer a.test {|to *|}", "`auto`"),
        (
            "1.8.0",
            "1.7.1",
            "import zones|transfer {|to *|}",
            "`import`",
        ),
    ];
    for (from, to, lines, words) in cases {
        let reason = migrate(lines, from, to).unwrap_err();
        assert!(reason.contains(words), "{reason}");
    }
}

#[test]
fn kubernetes_options_move() {
    for (before, from, to, after) in [
        (
            "kubernetes a {|ttl 9|transfer to *|}",
            "1.7.1",
            "1.8.0",
            "kubernetes a {|ttl 9|}|transfer a {|to *|}",
        ),
        (
            "kubernetes a {|ttl 9|resyncperiod 5m|}",
            "1.5.2",
            "1.6.0",
            "kubernetes a {|ttl 9|}",
        ),
        (
            "kubernetes a",
            "1.14.7",
            "1.5.1",
            "kubernetes a {|upstream|}",
        ),
    ] {
        assert_eq!(migrate(before, from, to), Ok(block(after)));
    }
}
