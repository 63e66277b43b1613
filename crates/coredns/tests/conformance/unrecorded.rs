//! Behaviour that the recordings cannot hold: other classes, the client's port, chance, and `proxy`, whose releases are too old.

use std::sync::Arc;

use coreplan_coredns::dns::{DNSClass, RecordType, name, record};
use coreplan_coredns::server::{Outcome, Query, Reply, Starts};
use coreplan_coredns::{Release, Servers, World, load};
use coreplan_syntax::MemoryHost;

fn start(corefile: &str, release: &str) -> Servers {
    load(
        "/Corefile",
        &corefile.into(),
        Release::parse(release).unwrap(),
        &World::new(Arc::new(MemoryHost::default())),
    )
}

fn block(lines: &str, release: &str) -> Servers {
    start(&format!(". {{\n{lines}\n}}"), release)
}

fn ask(servers: &Servers, asked: &str, class: DNSClass) -> Reply {
    let mut query = Query::new(name::parse(asked).unwrap(), RecordType::TXT);
    query.request.set_class(class);
    servers.ask(&query)
}

fn records(reply: &Reply) -> Vec<String> {
    reply
        .message
        .iter()
        .flat_map(|message| message.all_sections())
        .map(record::text)
        .collect()
}

#[test]
fn a_corefile_without_blocks_serves_whoami() {
    for corefile in ["", "import *.server", "{\nerrors\n}"] {
        let reply = ask(&start(corefile, "1.14.7"), "a.test.", DNSClass::IN);
        assert_eq!(
            records(&reply),
            [
                "a.test. 0 IN A 10.244.1.10",
                "_udp.a.test. 0 IN SRV 0 0 0 ."
            ],
            "{corefile:?}"
        );
    }
}

#[test]
fn chaos_describes_the_server() {
    for (lines, asked, expected) in [
        (
            "chaos",
            "version.bind.",
            vec!["version.bind. 0 CH TXT \"CoreDNS-1.14.7\""],
        ),
        (
            "chaos v1 b a b",
            "version.server.",
            vec!["version.server. 0 CH TXT \"v1\""],
        ),
        (
            "chaos v1 b a b",
            "authors.bind.",
            vec![
                "authors.bind. 0 CH TXT \"a\"",
                "authors.bind. 0 CH TXT \"b\"",
            ],
        ),
    ] {
        assert_eq!(
            records(&ask(&block(lines, "1.14.7"), asked, DNSClass::CH)),
            expected
        );
    }
}

#[test]
fn two_sockets_on_every_address_leave_the_block_to_chance() {
    for (corefile, outcome) in [
        (". {\nwhoami\n}\ntest {\nbind 0.0.0.0\n}", Outcome::Unknown),
        (
            ". {\nwhoami\n}\nother {\nbind 127.0.0.1\n}",
            Outcome::Answered,
        ),
        (". {\nwhoami\nbind 0.0.0.0 ::\n}", Outcome::Answered),
    ] {
        assert_eq!(
            ask(&start(corefile, "1.14.7"), "a.test.", DNSClass::IN).outcome,
            outcome,
            "{corefile:?}"
        );
    }
}

/// The expectations for `proxy` were read from its source.
#[test]
fn proxy_takes_the_longest_zone() {
    let servers = block(
        "proxy . 10.0.0.1\nproxy corp 10.0.0.2 {\nexcept eu.corp\n}\nproxy corp. 10.0.0.3",
        "1.3.1",
    );
    for (asked, upstream) in [
        ("a.test.", "10.0.0.1:53"),
        ("a.corp.", "10.0.0.2:53"),
        ("a.eu.corp.", "10.0.0.3:53"),
    ] {
        assert_eq!(ask(&servers, asked, DNSClass::IN).hops[0].to, [upstream]);
    }
}

#[test]
fn proxy_checks_its_options() {
    for (option, release, starts) in [
        ("policy least_conn spray", "1.4.0", Starts::Yes),
        ("health_check /health:8080 5s", "1.4.0", Starts::Yes),
        ("health_check 5s", "1.4.0", Starts::No),
        ("protocol dns force_tcp", "1.4.0", Starts::Yes),
        ("protocol dns tcp", "1.4.0", Starts::No),
        ("protocol grpc insecure", "1.4.0", Starts::Yes),
        ("protocol https_google", "1.1.4", Starts::Yes),
        ("protocol https_google", "1.2.0", Starts::No),
        ("force_tcp", "1.4.0", Starts::No),
    ] {
        assert_eq!(
            block(&format!("proxy . 10.0.0.1 {{\n{option}\n}}"), release).starts(),
            starts,
            "{option}"
        );
    }
}

#[test]
fn loop_sees_a_proxy_to_itself() {
    let servers = block("loop\nproxy . 127.0.0.53", "1.2.6");
    assert_eq!(
        servers
            .diagnostics
            .iter()
            .map(|it| it.code)
            .collect::<Vec<_>>(),
        [coreplan_syntax::Code::ForwardLoop]
    );
}

#[test]
fn no_real_address_or_ttl_stands_for_an_unknown_answer() {
    let lines = "hosts {\n192.0.0.8 real.test\nttl 3599\nfallthrough\n}\nforward . 10.0.0.1";
    let servers = block(lines, "1.14.7");
    let only_record = |asked| {
        let reply = servers.ask(&Query::new(name::parse(asked).unwrap(), RecordType::A));
        reply.message.unwrap().answers.remove(0)
    };
    let real = only_record("real.test.");
    assert!(!real.is_stand_in());
    assert_eq!(record::text(&real), "real.test. 3599 IN A 192.0.0.8");
    let unknown = only_record("other.test.");
    assert!(unknown.is_stand_in());
    assert_eq!(record::text(&unknown), "other.test. ? IN A ?");
}
