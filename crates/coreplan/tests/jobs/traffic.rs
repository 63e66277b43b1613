//! Reading logs, and weighing changes by them.

use std::io::Write;
use std::sync::Arc;

use coreplan::Project;
use coreplan::diff::{Diff, DiffOptions};
use coreplan::text::Color;
use coreplan::traffic::{LogReader, Traffic};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use crate::open;

const MESSAGE: &str =
    r#"10.244.1.5:40000 - 7 "A IN db.corp.test. udp 30 false 512" NOERROR qr,rd,ra 64 0.0012s"#;

pub fn project(corefile: &str) -> Project {
    open(&[("Corefile", corefile)], json!({}))
}

/// A log in the default format, from entries such as `10.0.0.1 A db.test NOERROR`. The protocol may follow.
pub fn log(entries: &[&str]) -> String {
    let line = |entry: &&str| {
        let words: Vec<&str> = entry.split(' ').collect();
        let (client, record_type, name) = (words[0], words[1], words[2]);
        let code = words.get(3).unwrap_or(&"NOERROR");
        let protocol = words.get(4).unwrap_or(&"udp");
        format!(
            "[INFO] {client}:4000 - 1 \"{record_type} IN {name}. {protocol} 30 false 512\" {code} qr,rd 64 0.1s\n"
        )
    };
    entries.iter().map(line).collect()
}

fn weigh_log(old: &str, new: &str, log: &str) -> Diff {
    let (old, new) = (project(old), project(new));
    let mut options = DiffOptions::default();
    options.traffic = Some(Arc::new(
        Traffic::from_text("log", log, &[&old, &new]).unwrap(),
    ));
    old.diff(&new, &options).unwrap()
}

fn weigh(old: &str, new: &str, entries: &[&str]) -> Diff {
    weigh_log(old, new, &log(entries))
}

/// Each change as `CLASS FIRST-NAME QUERIES/CLIENTS`.
fn gists(diff: &Diff) -> Vec<String> {
    let mut gists = Vec::new();
    for change in &diff.changes {
        let weight = change.traffic.as_ref().unwrap();
        let name = change.names.first().map_or("-", String::as_str);
        gists.push(format!(
            "{} {name} {}/{}",
            change.class.name(),
            weight.queries,
            weight.clients
        ));
    }
    gists
}

/// The name of the one query in `line`, as a server with this `log` directive writes it, and how many clients it has.
fn read(directive: &str, line: &str) -> (String, usize) {
    let corefile = |upstream| format!(". {{\n{directive}\nforward . {upstream}\n}}");
    let diff = weigh_log(&corefile("10.0.0.1"), &corefile("10.0.0.2"), line);
    let weight = diff.changes[0].traffic.as_ref().unwrap();
    assert_eq!(weight.queries, 1, "{line}");
    (weight.busiest[0].name.clone(), weight.clients)
}

#[test]
fn lines_of_every_release_and_collector_are_read() {
    let own_json = r#"{"time":"2026-09-15T08:00:00Z","level":"INFO","msg":"x","plugin":"log","client_ip":"fd00::1","qname":"db.corp.test.","qtype":"A","qclass":"IN","protocol":"udp","dnssec_ok":false,"bufsize":512,"rcode":null}"#;
    let question = r#""A IN db.corp.test. udp 30 false 4096" NOERROR qr,rd,ra 64"#;
    let lines = [
        format!("[INFO] {MESSAGE}"),
        format!("\u{feff}[INFO] {MESSAGE} \"0\"\r\n"),
        format!("2019-03-04T10:15:00.123Z [INFO] {MESSAGE}"),
        format!("10.0.0.1 - [04/Mar/2018:10:15:00 +0000] {question} 120.5µs"),
        format!("fd00::1 - [04/Mar/2018:10:15:00 +0000] 7 {question} 1.2ms"),
        format!(
            "Mar  4 10:15:00 ns1 coredns[7]: [::1]:53000 - [04/Mar/2018:10:15:00 +0000] 7 {question} 0.1s"
        ),
        format!("[INFO] [fe80::1%eth0]:53000 - 7 {question} 0.1s"),
        format!(
            "[pod/coredns-7db6d8ff4d-m4qzt/coredns] 2026-03-04T10:15:00.123456789Z [INFO] {MESSAGE}"
        ),
        format!("2026-03-04T10:15:00.123456789Z stdout F [INFO] {MESSAGE}"),
        format!("\u{1b}[36mdns-1  | \u{1b}[0m[INFO] {MESSAGE}"),
        format!("2026-03-04T10:15:00Z {{app=\"coredns\"}} [INFO] {MESSAGE}"),
        json!({"log": format!("[INFO] {MESSAGE}\n"), "stream": "stdout"}).to_string(),
        json!({"MESSAGE": format!("[INFO] {MESSAGE}"), "_PID": "7"}).to_string(),
        format!("[INFO] supervisor: dns said [INFO] {MESSAGE}"),
        own_json.into(),
        format!("2026-03-04T10:15:00.123456789Z stdout F {own_json}"),
        json!({"log": format!("{own_json}\n")}).to_string(),
    ];
    for line in lines {
        assert_eq!(read("log", &line), ("db.corp.test.".into(), 1), "{line}");
    }
}

#[test]
fn escapes_in_names_are_kept() {
    for name in [
        r"my\ printer._ipp._tcp.lan.",
        r#"a\"\ b.lan."#,
        r"a\.b\\.lan.",
        r"caf\195\169.lan.",
        ".",
    ] {
        let line = format!("[INFO] {}", MESSAGE.replace("db.corp.test.", name));
        assert_eq!(read("log", &line).0, name);
    }
}

#[test]
fn a_corefile_s_own_format_is_read() {
    let cases = [
        (
            r#""{proto} Request: {name} {type} {>id}""#,
            "udp Request: db.test. AAAA 7",
            0,
        ),
        (
            "{remote}:{port}/{name}{type}",
            "10.0.0.1:53/db.test.TYPE999",
            1,
        ),
        (
            r#""{/a/b} {type} {name} {/c/d} {remote}""#,
            "two words A db.test. - [::1]",
            1,
        ),
        (
            r#""{\"q\": \"{name}\", \"t\": \"{type}\", \"x\": \"{x}\"}""#,
            r#"{"q": "db.test.", "t": "A", "x": "{x}"}"#,
            0,
        ),
    ];
    for (format, message, clients) in cases {
        let line = format!("[INFO] Reloading complete\n[INFO] {message}");
        assert_eq!(
            read(&format!("log . {format}"), &line),
            ("db.test.".into(), clients)
        );
    }
}

#[test]
fn other_lines_are_counted_and_alone_are_an_error() {
    let others = [
        "CoreDNS-1.14.7",
        "[ERROR] plugin/errors: 2 db.corp.test. A: read udp 10.244.0.2:51234->10.0.0.53:53: i/o timeout",
        r#"{"level":"ERROR","msg":"2 db.corp.test. A: timeout","plugin":"errors"}"#,
        &format!("[INFO] {}", &MESSAGE[..62]),
        &format!("[INFO] {}", MESSAGE.replace("db.", "db..")),
        &format!("[INFO] {}", MESSAGE.replace("10.244", "10.999")),
    ]
    .join("\n\n");
    let error = Traffic::from_text("dns.log", &others, &[]).unwrap_err();
    assert_eq!(error.message(), "dns.log holds no query");
    let traffic =
        Traffic::from_text("dns.log", &format!("{others}\n[INFO] {MESSAGE}"), &[]).unwrap();
    assert_eq!(
        (traffic.totals().queries, traffic.totals().other_lines),
        (1, 6)
    );
}

#[test]
fn gzip_is_read_to_its_last_member_and_must_be_whole() {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    writeln!(encoder, "[INFO] {MESSAGE}").unwrap();
    let twice = encoder.finish().unwrap().repeat(2);
    let mut reader = LogReader::new(&[]);
    reader.read("whole.gz", twice.as_slice()).unwrap();
    assert_eq!(reader.finish().totals().queries, 2);
    let error = LogReader::new(&[])
        .read("cut.gz", &twice[..twice.len() - 20])
        .unwrap_err();
    assert!(error.message().starts_with("cannot read cut.gz"), "{error}");
}

const STUBS: &str = "a.test {\nlog\nforward . 10.0.1.1\n}\nb.test {\nlog\nforward . 10.0.2.1\n}\n. {\nlog\nforward . 10.0.0.2\n}";

#[test]
fn changes_are_counted_and_the_busiest_is_first() {
    let entries = [
        "10.0.0.1 A x.b.test",
        "10.0.0.1 AAAA x.b.test",
        "10.0.0.2 A y.b.test",
        "10.0.0.3 A notb.test",
    ];
    let diff = weigh(STUBS, &STUBS.replace(".1\n", ".9\n"), &entries);
    assert_eq!(
        gists(&diff),
        ["rerouted *.b.test 3/2", "rerouted *.a.test 0/0"]
    );
    let text = diff.to_text(Color::Off);
    assert!(
        text.contains("3 queries from 2 clients: x.b.test (2), y.b.test (1)"),
        "{text}"
    );
    let markdown = diff.to_markdown();
    assert!(
        markdown.contains("| 3 (75%) | 2 | `x.b.test (2), y.b.test (1)` |"),
        "{markdown}"
    );
}

#[test]
fn a_query_counts_only_if_its_own_replies_differ() {
    let with = |lines: &str| format!(". {{\n{lines}\nforward . 10.0.0.2\n}}");
    let rewrite = with(r"rewrite name regex ^web-([0-9]+)\.test\.$ w{1}.corp.test answer auto");
    let diff = weigh(
        &rewrite,
        &with(""),
        &["10.0.0.1 A web-47.test", "10.0.0.2 A web-x.test"],
    );
    assert_eq!(diff.changes.len(), 1);
    assert!(gists(&diff)[0].ends_with(" 1/1"));

    let acl = with("acl {\nblock net 10.9.0.0/16\n}");
    let diff = weigh(
        &with(""),
        &acl,
        &[
            "10.0.0.1 A a.test",
            "10.9.3.3 A a.test",
            "10.9.3.4 A a.test",
        ],
    );
    assert_eq!(gists(&diff), ["lost * 2/2"]);
}

#[test]
fn other_types_of_a_new_name_count_for_its_row() {
    let hosts = ". {\nhosts {\n10.0.0.9 nas.lan\nfallthrough\n}\nforward . 10.0.0.2\n}";
    let diff = weigh(
        ". {\nforward . 10.0.0.2\n}",
        hosts,
        &["10.0.0.1 A nas.lan", "10.0.0.1 AAAA nas.lan"],
    );
    assert_eq!(gists(&diff)[0], "gained nas.lan 2/1");
    assert!(
        diff.changes
            .iter()
            .all(|change| change.class.name() == "gained")
    );
}

#[test]
fn a_change_that_only_the_log_shows_becomes_a_row() {
    let old = ". {\nforward . 10.0.0.2\n}";
    let new =
        format!(". {{\nview big {{\nexpr proto() == 'tcp'\n}}\nforward . 10.0.0.3\n}}\n{old}");
    let diff = weigh(
        old,
        &new,
        &["10.0.0.1 A a.test NOERROR tcp", "10.0.0.1 A b.test"],
    );
    assert_eq!(gists(&diff), ["rerouted a.test 1/1"]);
    assert_eq!(diff.changes[0].expect, ["a.test"]);
    assert!(diff.changes[0].cause.notes.concat().contains("over TCP"));
}

#[test]
fn an_outage_has_the_queries_that_it_would_meet() {
    let entries = [
        "10.0.0.1 A x.a.test",
        "10.0.0.2 A x.a.test",
        "10.0.0.1 A x.b.test",
    ];
    assert_eq!(
        gists(&weigh(STUBS, "a.test {\nforwad\n}", &entries)),
        ["broken - 3/2"]
    );
    let with_cache =
        |line: &str| STUBS.replacen("log\n", &format!("log\ncache {{\n{line}\n}}\n"), 1);
    let diff = weigh(&with_cache("serve_stale"), &with_cache(""), &entries);
    assert!(
        gists(&diff).contains(&"resilience *.a.test 2/2".into()),
        "{:?}",
        gists(&diff)
    );
}

#[test]
fn a_block_that_does_not_log_is_not_called_idle() {
    let old = STUBS.replacen("log\n", "", 1);
    let diff = weigh(
        &old,
        &old.replace(".1\n", ".9\n"),
        &["10.0.0.1 A www.example.org"],
    );
    let unlogged = diff.changes.iter().map(|change| change.unlogged);
    assert_eq!(Vec::from_iter(unlogged), [true, false]);
    assert!(diff.to_markdown().contains("| not logged | not logged |"));
}
