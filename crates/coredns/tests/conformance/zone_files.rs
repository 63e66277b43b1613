//! What recordings of CoreDNS cannot show about zone files: coreplan's limits, its messages, and odd input.

use std::sync::Arc;

use coreplan_coredns::dns::zonefile::{self, MAX_INCLUDES, MAX_RECORDS, ZoneError};
use coreplan_coredns::dns::{RecordType, name, record, wire};
use coreplan_coredns::server::{Outcome, Query, Request, Starts};
use coreplan_coredns::{Release, Servers, World, load};
use coreplan_syntax::{Entry, Host, Lookup, MemoryHost, Need};

const APEX: &str = "$TTL 300\n@ SOA ns admin 1 2 3 4 5\n";

/// As dig prints them.
const RECORDS: &[&str] = &[
    r#"a.test. 1 IN TXT "a\"b" "" "\255;""#,
    r"a\032b\.c.test. 1 IN A 10.0.0.1",
    r"a.test. 1 CH TYPE65280 \# 2 abcd",
    r#"a.test. 1 IN CAA 0 issue "ca.test; a=b""#,
    r#"a.test. 1 IN NAPTR 1 2 "u" "E2U+sip" "!^.*$!sip:a@b!" ."#,
    r#"a.test. 1 IN HTTPS 1 . alpn="h2,h3" port="8443" ipv4hint="10.0.0.1""#,
    "a.test. 1 IN LOC 52 22 23.000 N 4 53 32.000 E -2.00m",
    "a.test. 1 IN APL 1:10.0.0.0/8 !2:fd00::/8",
    "a.test. 1 IN NSEC b.test. A TXT TYPE1234",
    "a.test. 1 IN RRSIG A 13 2 300 20300101000000 20200229120000 1 test. AAAA",
    "a.test. 1 IN SOA ns.test. admin.test. 4294967295 2 3 4 5",
    "a.test. 1 IN SRV 1 2 3 Host.test.",
];

/// Reads `text`, in which every `$INCLUDE` gives `included`.
fn read(release: &str, text: &str, included: &str) -> (usize, Option<ZoneError>) {
    let release = Release::parse(release).unwrap();
    let (entries, error) =
        zonefile::read(text, "z.test.", release, &mut |_, _| Ok(included.into()));
    (entries.len(), error)
}

/// A container of which only some files were supplied.
struct Partial(MemoryHost);

impl Host for Partial {
    fn read(&self, path: &str) -> Lookup<Entry> {
        match self.0.read(path) {
            Lookup::Absent => Lookup::Unknown(Need::new(path, "--mount")),
            found => found,
        }
    }

    fn glob(&self, pattern: &str) -> Lookup<Vec<String>> {
        self.0.glob(pattern)
    }

    fn env(&self, name: &str) -> Lookup<String> {
        Lookup::Unknown(Need::new(name, "--env"))
    }

    fn working_directory(&self) -> &str {
        "/"
    }
}

fn servers(directive: &str, zone: &str) -> Servers {
    let mut host = MemoryHost::default();
    host.files.insert("/db".into(), zone.into());
    let corefile = format!(". {{\n{directive}\n}}\n");
    load(
        "/Corefile",
        &corefile.as_str().into(),
        Release::newest(),
        &World::new(Arc::new(Partial(host))),
    )
}

#[test]
fn prints_records_as_they_were_written() {
    for text in RECORDS {
        assert_eq!(
            record::text(&zonefile::record(text).unwrap().unwrap()),
            *text
        );
    }
}

#[test]
fn refuses_what_passes_a_limit() {
    let wide = "x".repeat(1000);
    let lines = |count: usize| "$INCLUDE f\n".repeat(count);
    let cases = [
        (
            "1.14.7",
            lines(MAX_INCLUDES + 1),
            String::new(),
            "included files",
        ),
        (
            "1.14.7",
            "$GENERATE 1-65536 $$INCLUDE f\n".into(),
            String::new(),
            "included files",
        ),
        (
            "1.14.7",
            lines(40),
            format!(";{}", wide.repeat(1000)),
            "MiB",
        ),
        (
            "1.14.7",
            format!("$GENERATE 1-65536 a TXT {}\n", "${0,255}".repeat(4)),
            String::new(),
            "MiB",
        ),
        (
            "1.6.0",
            format!(
                "$GENERATE 0-{} a TXT {}\n",
                i64::MAX,
                "$".to_string() + &"x$".repeat(9)
            ),
            String::new(),
            "MiB",
        ),
        (
            "1.14.7",
            "$GENERATE 1-65536 a UID 1\n".repeat(MAX_RECORDS / 65_536 + 1),
            String::new(),
            "records",
        ),
        (
            "1.14.7",
            "$ORIGIN f\n".repeat(1000),
            String::new(),
            "origin",
        ),
    ];
    for (release, text, included, limit) in cases {
        let error = read(release, &text, &included).1.expect(limit);
        assert!(
            error.is_too_large && error.message.contains(limit),
            "{limit}: {error:?}"
        );
    }
    assert_eq!(
        read("1.14.7", &lines(MAX_INCLUDES), "a 1 A 10.0.0.1\n"),
        (MAX_INCLUDES, None)
    );
}

#[test]
fn reads_each_form_from_the_release_that_added_it() {
    let long = format!("a 1 TXT {}\n", "x".repeat(2048));
    let cases = [
        ("a 1 APL 1:10.0.0.0/8\n", "1.6.6", "1.6.7"),
        ("a 1 HTTPS 1 .\n", "1.7.1", "1.8.0"),
        ("a 1 A \\# 4 0a000001\n", "1.8.1", "1.8.2"),
        (&long, "1.10.1", "1.11.0"),
        ("a 1 RESINFO qnamemin\n", "1.12.0", "1.12.1"),
        ("a 4294967296 A 10.0.0.1\n", "1.14.1", "1.14.0"),
    ];
    for (text, refusing, reading) in cases {
        assert!(read(refusing, text, "").1.is_some(), "{refusing} {text}");
        assert_eq!(read(reading, text, ""), (1, None), "{reading} {text}");
    }
}

#[test]
fn points_at_the_fault() {
    let cases = [
        ("a A 10.0.0\n", "10.0.0", "address (IPv4)"),
        ("a MX mail\n", "mail", "preference"),
        ("a A\u{a0}10.0.0.1\n", "A\u{a0}10.0.0.1", "no-break space"),
        (" nas A 10.0.0.1\n", "nas", "first column"),
        ("a TXT ( b\n", "(", "never closed"),
        (
            "$GENERATE 254-256 a A 10.0.0.$\n",
            "$GENERATE 254-256 a A 10.0.0.$",
            "`10.0.0.256`",
        ),
        ("$INCLUDE db\n", "db", "nested more than 7 deep"),
        ("@ NSEC3PARAM 1 0 0 -\n", "@ NSEC3PARAM 1 0 0 -", "NSEC3"),
    ];
    for (line, place, words) in cases {
        let servers = servers("file db a.test b.test", &format!("{APEX}{line}"));
        let error = &servers.diagnostics[0];
        assert_eq!(
            (servers.sources.slice(error.span), servers.diagnostics.len()),
            (place, 1),
            "{error:?}"
        );
        assert!(error.message.contains(words), "{error:?}");
    }
}

#[test]
fn what_was_not_supplied_affects_only_its_zone() {
    let cases = [
        ("file other a.test", Starts::Unknown),
        ("file {$FILE} a.test", Starts::Unknown),
        ("file db a.test", Starts::Unknown),
        ("auto a.test {\ndirectory /zones\n}", Starts::Yes),
        (
            "secondary a.test {\ntransfer from 192.0.2.1\n}",
            Starts::Yes,
        ),
    ];
    for (directive, starts) in cases {
        let servers = servers(directive, &format!("{APEX}$INCLUDE other\n"));
        let outcome = |text| {
            servers
                .ask(&Query::new(name::parse(text).unwrap(), RecordType::A))
                .outcome
        };
        let found = (servers.starts(), outcome("x.a.test"), outcome("x.b.test"));
        assert_eq!(
            found,
            (starts, Outcome::Unknown, Outcome::Answered),
            "{directive}"
        );
    }
}

#[test]
fn mangled_zones_give_records_or_a_placed_error() {
    let zone = format!(
        "{APEX}$GENERATE 1-3 h${{0,2,x}} CNAME *.$\n* DNAME test.\n{}\n",
        RECORDS.join("\n")
    );
    let pieces = [
        "\\",
        "\"",
        "(",
        ")",
        ";",
        "\n",
        "\r\n",
        " ",
        "é",
        "$",
        "@",
        ".",
        "9999999999",
        "\\#",
        "\\25",
        "=",
        "",
    ];
    let mut seed = 1_u64;
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % bound
    };
    for _ in 0..1000 {
        let mut text = zone.clone();
        for _ in 0..=below(3) {
            let start = text.floor_char_boundary(below(text.len()));
            text.replace_range(
                start..text.floor_char_boundary(start + below(4)),
                pieces[below(pieces.len())],
            );
        }
        let servers = servers("file db test", &text);
        for error in &servers.diagnostics {
            assert!(
                servers.sources[error.span.source]
                    .text
                    .content
                    .get(error.span.range())
                    .is_some(),
                "{text}"
            );
        }
        let entries = zonefile::read(&text, "test.", Release::newest(), &mut |_, _| {
            Err(String::new())
        })
        .0;
        for entry in entries {
            let reply = servers.ask(&Query::new(
                entry.record.name.clone(),
                entry.record.record_type(),
            ));
            assert!(
                reply.outcome != Outcome::Unknown && !record::text(&entry.record).contains('\n'),
                "{text}"
            );
        }
    }
}

#[test]
fn keeps_as_many_records_as_fit() {
    // After 12 + 12 bytes of header and question, each record takes 16 with its owner compressed.
    let owner = name::parse("a.test").unwrap();
    for (size, count, kept) in [
        (512, 30, 30),
        (512, 31, 30),
        (0, 31, 30),
        (519, 40, 30),
        (520, 40, 31),
        (520, 31, 31),
    ] {
        let mut reply = Request::new(owner.clone(), RecordType::A).reply();
        reply.answers = (0..count)
            .map(|host| record::address(owner.clone(), 1, [10, 0, 0, host].into()))
            .collect();
        wire::truncate(&mut reply, size);
        assert_eq!(
            (reply.answers.len(), reply.metadata.truncation),
            (usize::from(kept), kept < count),
            "{size} {count}"
        );
        let mut sent = hickory_proto::op::Message::response(0, hickory_proto::op::OpCode::Query);
        sent.queries = reply.queries;
        for record in reply.answers {
            let data = record.data.ip_addr().unwrap().into();
            sent.add_answer(hickory_proto::rr::Record::from_rdata(record.name, 1, data));
        }
        assert!(sent.to_vec().unwrap().len() <= size.max(512));
    }
}
