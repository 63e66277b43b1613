//! What `rewrite`, `cache` and `header` offer to rules, `diff`, `merge` and `migrate`. Recordings cover their replies.

use std::sync::Arc;

use coreplan_coredns::dns::{RecordType, ResponseCode, name, zonefile};
use coreplan_coredns::plugin::Plugin;
use coreplan_coredns::plugins::cache::Cache;
use coreplan_coredns::plugins::rewrite::Rewrite;
use coreplan_coredns::plugins::{header, rewrite};
use coreplan_coredns::release::{Change, Direction};
use coreplan_coredns::server::{Act, Outcome, Query, Reply, Request};
use coreplan_coredns::spec::Repeat;
use coreplan_coredns::{Release, Servers, World, load};
use coreplan_syntax::{Hole, MemoryHost, Need, Shape, Text, Tree, edit};

/// One block, in which `UNKNOWN` is a placeholder.
fn servers(release: &str, lines: &str) -> Servers {
    let content = format!(". {{\n{lines}\nforward . 192.0.2.1\n}}\n");
    let hole = |(at, word): (usize, &str)| Hole {
        range: at..at + word.len(),
        need: Need::remote(word),
    };
    let text = Text {
        holes: content.match_indices("UNKNOWN").map(hole).collect(),
        content: content.into(),
    };
    load(
        "Corefile",
        &text,
        Release::parse(release).unwrap(),
        &World::new(Arc::new(MemoryHost::default())),
    )
}

fn plugin<P: Plugin>(servers: &Servers) -> &P {
    assert_eq!(servers.diagnostics, []);
    servers.blocks[0].plugin().unwrap()
}

fn ask(servers: &Servers, name: &str) -> Reply {
    servers.ask(&Query::new(name::parse(name).unwrap(), RecordType::A))
}

#[test]
fn preimages_lead_to_the_name() {
    let cases: &[(&str, &str, &[&str])] = &[
        ("name a.lan b.lan", "b.lan.", &["a.lan."]),
        ("name a.lan b.lan", "x.b.lan.", &[]),
        ("name suffix .old .new", "x.y.new.", &["x.y.old."]),
        ("name prefix old new", "new.x.", &["old.x."]),
        (
            "name substring old new",
            "new.new.",
            &["old.new.", "new.old.", "old.old."],
        ),
        (
            r"name regex ^(\w+)-(\w+)\.lan\.$ {2}.{1}.svc",
            "web.shop.svc.",
            &["shop-web.lan."],
        ),
        (
            r"name regex (.*).(?:dev|qa).lan {1}.svc",
            "a.b.svc.",
            &["a.b.dev.lan.", "a.b.qa.lan."],
        ),
        (
            r"name regex \.apps\.lan ingress.svc",
            "ingress.svc.",
            &["x.apps.lan."],
        ),
        (r"name regex ^(\d+)\.lan {1}.svc", "web.svc.", &[]),
        ("continue name a b\nrewrite name b c", "c.", &["b.", "a."]),
        ("name a b\nrewrite name b c", "c.", &["b."]),
    ];
    for (rules, target, expected) in cases {
        let servers = servers("1.14.7", &format!("rewrite {rules}"));
        assert_eq!(
            plugin::<Rewrite>(&servers).preimages(target),
            *expected,
            "{rules}"
        );
        for source in expected.iter() {
            assert_eq!(ask(&servers, source).hops[0].name, *target);
        }
    }
}

#[test]
fn a_rule_knows_whether_it_leaves_the_new_name_in_the_answer() {
    let rules = [
        ("a.lan b.lan", false),
        ("suffix a.lan b.lan", true),
        ("suffix a.lan b.lan answer auto", false),
        ("regex a.lan b.lan answer name b.lan a.lan", false),
        ("regex a.lan b.lan answer value b.lan a.lan", true),
    ];
    for (rule, leaves) in rules {
        let servers = servers("1.14.7", &format!("rewrite name {rule}"));
        let said = plugin::<Rewrite>(&servers).rules[0]
            .rename()
            .unwrap()
            .leaves_new_name(servers.release);
        let owner = name::text(&ask(&servers, "a.lan").message.unwrap().answers[0].name);
        assert_eq!((said, owner == "b.lan."), (leaves, leaves), "{rule}");
    }
}

#[test]
fn only_rules_whose_text_is_in_the_name_are_tried() {
    let rule = |n| format!("rewrite name regex ^(.*)\\.team{n}\\.lan\\.$ {{1}}.ns{n}.svc\n");
    let servers = servers("1.14.7", &(0..2_000).map(rule).collect::<String>());
    assert_eq!(
        plugin::<Rewrite>(&servers).candidates("web.team1500.lan."),
        [1500]
    );
    let reply = ask(&servers, "web.team1500.lan");
    assert_eq!(reply.hops[0].name, "web.ns1500.svc.");
    let skips = reply
        .trace
        .iter()
        .filter(|step| step.act == Act::Skipped)
        .map(|step| step.text.as_str());
    assert_eq!(
        Vec::from_iter(skips),
        ["1500 rules, from this one on, do not match the name"]
    );
}

#[test]
fn a_placeholder_makes_unknown_only_the_queries_that_it_could_change() {
    let servers = servers(
        "1.14.7",
        "rewrite name a b\nrewrite name c UNKNOWN\nrewrite name d e\nrewrite name UNKNOWN f",
    );
    let is_unknown = |name| ask(&servers, name).outcome == Outcome::Unknown;
    assert_eq!(
        ["a", "c", "d", "z"].map(is_unknown),
        [false, true, false, true]
    );
}

#[test]
fn a_rule_that_was_not_understood_makes_any_query_unknown() {
    for rule in [
        "name suffix UNKNOWN".to_string(),
        format!("name regex {} b", "a{1000}".repeat(1_000)),
    ] {
        assert_eq!(
            ask(&servers("1.14.7", &format!("rewrite {rule}")), "z").outcome,
            Outcome::Unknown
        );
    }
}

#[test]
fn spellings_of_one_rule_share_an_identity() {
    let Repeat::Each(identity) = rewrite::SPEC.repeat else {
        panic!("rules stand alone")
    };
    let of = |text: &str| {
        let (line, block) = text.split_once('{').unwrap_or((text, ""));
        identity(
            &Vec::from_iter(line.split_whitespace()),
            &Vec::from_iter(block.split_whitespace()),
        )
    };
    assert_eq!(
        of("name A.lan b"),
        of("stop { name exact a.lan. c answer auto")
    );
    assert_eq!(
        of("edns0 local set 0xffee a"),
        of("continue edns0 local append 0xFFEE b")
    );
    let distinct = [
        "name a b",
        "name suffix a b",
        "ttl a 5",
        "rcode a 2 0",
        "rcode a 3 0",
        "type A ANY",
        "type MX A",
    ];
    assert_eq!(
        std::collections::BTreeSet::from(distinct.map(of)).len(),
        distinct.len()
    );
}

#[test]
fn the_cache_says_how_long_it_keeps_a_reply() {
    use ResponseCode::{NXDomain, NoError, Refused, ServFail};
    let address = "a. 7200 A 10.0.0.1";
    let alias = "a. 60 CNAME b.";
    let soa = ". 900 SOA ns. admin. 1 1 1 1 1";
    let cases = [
        ("1.14.3", "cache 86400", NoError, address, "", Some(3600)),
        ("1.14.4", "cache 86400", NoError, address, "", Some(7200)),
        ("1.14.7", "cache 30s", NoError, address, "", None),
        ("1.14.7", "cache 30", NXDomain, "", soa, Some(30)),
        ("1.14.7", "cache 30", NXDomain, "", "", None),
        (
            "1.14.7",
            "cache {\ndisable denial a\n}",
            NXDomain,
            "",
            soa,
            None,
        ),
        ("1.14.4", "cache", NXDomain, alias, soa, Some(60)),
        ("1.14.5", "cache", NXDomain, alias, soa, None),
        ("1.14.6", "cache", NoError, alias, "", Some(60)),
        ("1.14.7", "cache", NoError, alias, "", None),
        ("1.14.7", "cache", ServFail, "", "", Some(5)),
        ("1.14.7", "cache {\nservfail 0\n}", ServFail, "", "", None),
        ("1.14.7", "cache", Refused, "", "", None),
    ];
    for (release, lines, rcode, answer, authority, expected) in cases {
        let mut reply = Request::new(name::parse("a").unwrap(), RecordType::A).reply_with(rcode);
        [reply.answers, reply.authorities] =
            [answer, authority].map(|text| zonefile::records(text).unwrap());
        let servers = servers(release, lines);
        assert_eq!(
            plugin::<Cache>(&servers).lifetime(&reply, servers.release),
            expected,
            "{release} {lines} {rcode}"
        );
    }
}

fn migrated(change: &Change, direction: Direction, directive: &str) -> Result<String, String> {
    let tree = Tree::parse(&directive.into(), Shape::Lines);
    let edits = change.migrate.unwrap()(&tree, &tree.nodes[0], direction)?;
    Ok(edit::apply(directive, &edits).unwrap())
}

#[test]
fn header_lines_gain_and_lose_their_selector() {
    let bare = "header {\n set ra\n Clear aa\n}";
    let full = "header {\n response set ra\n response Clear aa\n}";
    assert_eq!(
        migrated(&header::SELECTORS_REQUIRED, Direction::Into, bare).unwrap(),
        full
    );
    assert_eq!(
        migrated(&header::SELECTORS_REQUIRED, Direction::Into, full).unwrap(),
        full
    );
    assert_eq!(
        migrated(&header::SELECTORS, Direction::OutOf, full).unwrap(),
        bare
    );
    assert!(
        migrated(
            &header::SELECTORS,
            Direction::OutOf,
            "header {\n query set rd\n}"
        )
        .is_err()
    );
}

#[test]
fn an_exact_cname_rule_gets_final_dots_for_older_releases() {
    let down = |rule| migrated(&rewrite::CNAME_ADDS_DOTS, Direction::OutOf, rule).unwrap();
    assert_eq!(
        down("rewrite cname a.lan \"b.lan\""),
        "rewrite cname a.lan. \"b.lan.\""
    );
    assert_eq!(
        down("rewrite stop {\n cname exact a. b\n}"),
        "rewrite stop {\n cname exact a. b.\n}"
    );
    assert_eq!(down("rewrite cname suffix a b"), "rewrite cname suffix a b");
}
