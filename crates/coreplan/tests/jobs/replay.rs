//! Replaying logs.

use coreplan::replay::Replay;
use coreplan::traffic::Traffic;
use serde_json::{Value, json};

use crate::open;
use crate::traffic::log;

const CLUSTER: &str = ". {\nlog\nkubernetes cluster.local\nforward . 10.0.0.2\n}";

fn replay_in(files: &[(&str, &str)], settings: Value, log: &str) -> Replay {
    let project = open(files, settings);
    let traffic = Traffic::from_text("log", log, &[&project]).unwrap();
    project.replay(&traffic).unwrap()
}

fn replay(corefile: &str, entries: &[&str]) -> Replay {
    replay_in(&[("Corefile", corefile)], json!({}), &log(entries))
}

/// How many codes agree, and then each group that differs or is unchecked with its number of queries.
fn verdicts(replay: &Replay) -> Vec<String> {
    let mut verdicts = vec![format!("{} agree", replay.agreeing)];
    for group in &replay.disagreements {
        let [logged, simulated] = [group.logged, group.simulated]
            .map(|code| code.map_or("-".into(), |code| code.to_string()));
        verdicts.push(format!(
            "{} {logged}/{simulated} {}",
            group.traffic.queries, group.witness.name
        ));
    }
    verdicts.extend(
        replay
            .unchecked
            .iter()
            .map(|group| format!("{} {:?}", group.queries, group.reason)),
    );
    verdicts
}

fn unused(replay: &Replay) -> Vec<&str> {
    let blocks = replay
        .unused_blocks
        .iter()
        .map(|unused| unused.block.as_str());
    blocks
        .chain(replay.unused_rules.iter().map(|rule| rule.text.as_str()))
        .collect()
}

#[test]
fn each_query_has_one_destination() {
    let corefile = ". {\nrewrite name exact git.lan nas.lan\nhosts {\n10.0.0.9 nas.lan\n10.0.0.8 tv.lan\nfallthrough\n}\nforward . 10.0.0.2\n}";
    let found = replay(
        corefile,
        &[
            "10.0.0.1 A git.lan",
            "10.0.0.2 A tv.lan",
            "10.0.0.1 A a.test",
        ],
    );
    let rows = found.destinations.iter().map(|row| {
        let line = row.location.as_ref().unwrap().line;
        format!(
            "{} {line} {:?} {}/{}",
            row.plugin, row.upstreams, row.traffic.queries, row.traffic.clients
        )
    });
    assert_eq!(
        Vec::from_iter(rows),
        ["hosts 3 [] 2/2", r#"forward 8 ["10.0.0.2:53"] 1/1"#]
    );
}

#[test]
fn drift_is_named_with_its_client() {
    let corefile = ". {\nacl {\nblock net 10.9.0.0/16\n}\nhosts {\n10.0.0.9 nas.lan\n}\n}";
    let found = replay(
        corefile,
        &[
            "10.0.0.1 A nas.lan",
            "10.9.0.1 A nas.lan",
            "10.9.0.2 A nas.lan REFUSED",
        ],
    );
    assert_eq!(verdicts(&found), ["2 agree", "1 NOERROR/REFUSED nas.lan."]);
    assert_eq!(
        found.disagreements[0].witness.client,
        "10.9.0.1".parse().ok()
    );
}

/// CoreDNS 1.8.4, 1.11.4 and 1.14.7 wrote these lines for this Corefile. They were asked for `A.test AAAA`, which shows
/// as `a.test. A`, and the first two sent SERVFAIL where they log none.
#[test]
fn each_release_s_way_to_log_a_failure_agrees() {
    let corefile = ". {\nlog\nrewrite continue type AAAA A\nrewrite name exact a.test b.test\nacl {\ndrop type SRV\n}\nhosts {\n10.0.0.1 b.test\n}\n}";
    let lines = r#"
[INFO] 127.0.0.1:51282 - 30222 "A IN a.test. udp 40 false 4096" NOERROR qr,aa,rd 46 0.002765367s
[INFO] 127.0.0.1:51080 - 48640 "A IN c.test. udp 40 false 4096" NOERROR - 0 0.001136985s
[INFO] 127.0.0.1:35194 - 43205 "A IN c.test. udp 40 false 4096" - - 0 0.000066312s
[INFO] 127.0.0.1:51696 - 57607 "A IN c.test. udp 40 false 4096" SERVFAIL qr,rd 24 0.000087739s
[INFO] 127.0.0.1:39805 - 30254 "SRV IN c.test. udp 40 false 4096" - - 0 0.000049487s"#;
    let found = replay_in(&[("Corefile", corefile)], json!({}), lines);
    assert_eq!(verdicts(&found), ["5 agree"]);
    assert!(unused(&found).is_empty());
}

#[test]
fn a_code_that_proves_nothing_is_no_disagreement() {
    let hosts = "hosts {\n10.0.0.9 nas.lan\n}";
    let cases: [(&str, &[&str], &[&str]); 9] = [
        (
            "hosts",
            &["10.0.0.1 A nas.lan"],
            &["0 agree", "1 Unsupplied"],
        ),
        (
            "hosts NodeHosts {\n10.0.0.8 tv.lan\n}",
            &["10.0.0.1 A nas.lan"],
            &["0 agree", "1 Unsupplied"],
        ),
        (
            "forward . 10.0.0.2",
            &["10.0.0.1 A a.test NXDOMAIN"],
            &["0 agree", "1 Upstream"],
        ),
        (
            "kubernetes cluster.local",
            &[
                "10.0.0.1 A web.shop.svc.cluster.local NXDOMAIN",
                "10.0.0.1 A web.shop.svc.cluster.local",
            ],
            &["1 agree", "1 Unsupplied"],
        ),
        (
            "file db.lan",
            &["10.0.0.1 A nas.lan"],
            &["0 agree", "1 Unsupplied"],
        ),
        (
            &format!("cache\n{hosts}"),
            &["10.0.0.1 A tv.lan", "10.0.0.2 A tv.lan SERVFAIL"],
            &["1 agree", "1 Cache"],
        ),
        (
            &format!("cache\n{hosts}"),
            &["10.0.0.1 A tv.lan"],
            &["0 agree", "1 NOERROR/SERVFAIL tv.lan."],
        ),
        (
            &format!("tsig {{\nsecret k. YQ==\nrequire all\n}}\n{hosts}"),
            &["10.0.0.1 A nas.lan"],
            &["0 agree", "1 NotInLog"],
        ),
        (
            &format!("rewrite stop type MX A\nrewrite name exact nas.lan tv.lan\n{hosts}"),
            &["10.0.0.1 A nas.lan"],
            &["0 agree", "1 NotInLog"],
        ),
    ];
    for (lines, entries, expected) in cases {
        assert_eq!(
            verdicts(&replay(&format!(". {{\n{lines}\n}}"), entries)),
            expected,
            "{lines}"
        );
    }
}

#[test]
fn a_supplied_upstream_is_compared_unless_it_failed() {
    let files = [
        ("Corefile", CLUSTER),
        ("up.zone", "a.test. 60 IN A 10.1.0.5"),
    ];
    let entries = [
        "10.0.0.1 A a.test",
        "10.0.0.1 A a.test SERVFAIL",
        "10.0.0.1 A b.test",
    ];
    let found = replay_in(
        &files,
        json!({"upstream": {"10.0.0.2": "up.zone"}}),
        &log(&entries),
    );
    assert_eq!(
        verdicts(&found),
        ["1 agree", "1 NOERROR/NXDOMAIN b.test.", "1 UpstreamFailure"]
    );
}

#[test]
fn a_query_may_have_come_to_any_listener_that_logs_it() {
    let corefile = |log| {
        format!(".:53 {{\n{log}\nhosts {{\n10.0.0.9 nas.lan\n}}\n}}\n.:5353 {{\nlog\nwhoami\n}}")
    };
    for log in ["log", ""] {
        let found = replay(&corefile(log), &["10.0.0.1 A a.test"]);
        assert_eq!(verdicts(&found), ["1 agree"]);
        assert_eq!(found.destinations[0].plugin, "whoami");
    }
}

#[test]
fn search_path_misses_need_a_shape_or_another_step_of_the_walk() {
    let misses = [
        "www.example.org.shop.svc.cluster.local",
        "www.example.org.svc.cluster.local",
        "www.example.org.cluster.local",
        "www.example.org.ec2.internal",
        "db.data.shop.svc.cluster.local",
    ];
    let others = [
        "gone.shop.svc.cluster.local",
        "gone.example.org",
        "db.data.svc.cluster.local",
        "www.example.org",
    ];
    let entry = |name: &&str| {
        let exists = others[2..].contains(name);
        format!(
            "10.0.0.1 A {name} {}",
            if exists { "NOERROR" } else { "NXDOMAIN" }
        )
    };
    let entries: Vec<String> = misses.iter().chain(&others).map(entry).collect();
    let found = replay(CLUSTER, &Vec::from_iter(entries.iter().map(String::as_str)));
    let counted = found
        .search_misses
        .busiest
        .iter()
        .map(|busy| busy.name.trim_end_matches('.'));
    let mut expected = misses;
    expected.sort_unstable();
    assert_eq!(Vec::from_iter(counted), expected);
}

#[test]
fn only_what_the_log_would_show_is_called_unused() {
    let corefile = "idle.test {\nlog\nwhoami\n}
        quiet.test {\nwhoami\n}
        errors.test {\nlog . {\nclass error\n}\nwhoami\n}
        nameless.test {\nlog . {remote}\nwhoami\n}
        . {
            log
            rewrite name exact used.test a.one.test
            rewrite name exact old.test a.two.test
            rewrite type ANY HINFO
            acl {\nblock net 10.9.0.0/16\nallow\n}
            hosts {\n10.0.0.9 nas.lan\nfallthrough\n}
            file db one.test
            file db2 two.test
            forward . 10.0.0.2 {\nnext NXDOMAIN\n}
            forward . 10.0.0.3
        }";
    let zone = "@ 60 SOA ns admin 1 1 1 1 1\na 60 A 10.0.0.1";
    let files = [("Corefile", corefile), ("db", zone), ("db2", zone)];
    let found = replay_in(
        &files,
        json!({}),
        &log(&["10.0.0.1 A used.test", "10.0.0.1 A www.example.org"]),
    );
    assert_eq!(
        unused(&found),
        [
            "idle.test",
            "rewrite name exact old.test a.two.test",
            "block net 10.9.0.0/16",
            "hosts",
            "file db2 two.test"
        ]
    );
    let unlogged = found
        .unlogged_blocks
        .iter()
        .map(|block| block.block.as_str());
    assert_eq!(
        Vec::from_iter(unlogged),
        ["quiet.test", "errors.test", "nameless.test"]
    );
}

#[test]
fn nothing_is_called_unused_behind_an_unknown_reply() {
    let found = replay(
        ". {\nlog\nfile db.lan\nforward . 10.0.0.2\n}",
        &["10.0.0.1 A a.test"],
    );
    assert!(unused(&found).is_empty());
}

#[test]
fn a_service_that_the_log_denies_is_not_assumed() {
    let corefile = CLUSTER.replace("cluster.local", "cluster.local {\nfallthrough\n}");
    let found = replay(
        &corefile,
        &["10.0.0.1 A gone.shop.svc.cluster.local NXDOMAIN"],
    );
    assert_eq!(found.destinations[0].plugin, "forward");
}
