//! Plugins that reach other services, which are never recorded. What is expected here was read from CoreDNS's source.

use std::sync::Arc;

use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::server::{Outcome, Query, Starts};
use coreplan_coredns::{Release, Servers, World, load};
use coreplan_syntax::MemoryHost;

const FILES: &[(&str, &str)] = &[
    ("/account.json", r#"{"type": "service_account"}"#),
    ("/other.json", r#"{"type": "gdch_service_account"}"#),
    ("/text", "words"),
];

/// In `body`, a `;` ends a line.
fn block(release: &str, body: &str) -> Servers {
    let files = FILES
        .iter()
        .map(|(path, text)| (path.to_string(), (*text).into()))
        .collect();
    let world = World::new(Arc::new(MemoryHost {
        files,
        working_directory: "/".into(),
        ..MemoryHost::default()
    }));
    let corefile = format!(". {{\n{}\n}}\n", body.replace(';', "\n"));
    load(
        "/Corefile",
        &corefile.as_str().into(),
        Release::parse(release).unwrap(),
        &world,
    )
}

#[test]
fn checks_start_up() {
    use Starts::{No, Unknown, Yes};
    let cases = [
        (
            "1.14.7",
            "route53 a.test.:Z1 a.test.:Z2 {; credentials dev /file; refresh 30; }",
            Unknown,
        ),
        ("1.14.7", "route53 a.test.:Z1 a.test.:Z1", No),
        ("1.14.7", "route53 a.test.:", No),
        ("1.14.7", "route53 a.test.:Z1 {; refresh 0; }", No),
        ("1.14.7", "route53 a.test.:Z1 {; aws_access_key ID; }", No),
        (
            "1.8.6",
            "route53 a.test.:Z1 {; aws_endpoint http://api.test; }",
            No,
        ),
        (
            "1.8.7",
            "route53 a.test.:Z1 {; aws_endpoint http://api.test; }",
            Unknown,
        ),
        ("1.14.7", "azure group:a.test; azure group:a.test", No),
        ("1.6.7", "azure ab:c.test a:bc.test", Unknown),
        ("1.6.8", "azure ab:c.test a:bc.test", No),
        (
            "1.9.1",
            "azure group:a.test {; environment AZURECLOUD; }",
            No,
        ),
        (
            "1.9.2",
            "azure group:a.test {; environment AZURECLOUD; }",
            Unknown,
        ),
        ("1.14.7", "clouddns a.test:project", No),
        (
            "1.14.7",
            "clouddns a.test:project:zone {; credentials /account.json; }",
            Unknown,
        ),
        (
            "1.14.0",
            "clouddns a.test:project:zone {; credentials /other.json; }",
            No,
        ),
        (
            "1.6.3",
            "clouddns a.test:project:zone {; credentials /text; }",
            No,
        ),
        (
            "1.6.3",
            "clouddns a.test:project:zone {; credentials /absent; }",
            No,
        ),
        (
            "1.13.0",
            "nomad a.test more {; ADDRESS http://127.0.0.1:4646 agent.test:4646; TTL 0; }; nomad {; x; }",
            Yes,
        ),
        ("1.13.0", "nomad {; address 127.0.0.1:4646; }", No),
        ("1.13.1", "nomad {; filter x; }", No),
        ("1.13.2", "nomad {; filter x; }", Yes),
        ("1.14.7", "etcd {; credentials user password; }", Unknown),
        (
            "1.12.4",
            "etcd {; min-lease-ttl 30; max-lease-ttl \" 2h30m\"; }",
            Yes,
        ),
        ("1.12.4", "etcd {; min-lease-ttl +30; }", No),
        ("1.12.4", "etcd {; max-lease-ttl 4294967296; }", No),
        (
            "1.14.7",
            "tls {; acme a.test *.B.test.; ca https://ca.test/directory; resolver ns.test:53; }",
            Yes,
        ),
        ("1.14.6", "tls {; acme a.test; }", No),
        ("1.14.7", "tls {; email me@a.test; }", No),
        ("1.14.7", "tls {; acme a.test; acme b.test; }", No),
        ("1.14.7", "tls {; acme 192.0.2.1; }", No),
        ("1.14.7", "tls {; acme a.*.test; }", No),
        ("1.14.7", "tls {; acme a.test; ca ca.test; }", No),
        ("1.14.7", "tls {; acme a.test; resolver 192.0.2.1; }", No),
        ("1.14.7", "tls {; acme a.test; ca_root /text; }", No),
        ("1.14.7", "tls {; acme a.test; client_auth request; }", No),
        (
            "1.14.7",
            "tls {; acme a.test b.test; }; }; b.test {; tls {; acme b.test A.test; }",
            Yes,
        ),
        (
            "1.14.7",
            "tls {; acme a.test b.test; }; }; b.test {; tls {; acme b.test; }",
            No,
        ),
        ("1.0.6", "startup true; shutdown true &", Yes),
        ("1.1.0", "shutdown true", No),
        (
            "1.1.3",
            "reverse 10.0.0.0/8 {; hostname ip-{ip}.a.test; }",
            Yes,
        ),
        ("1.1.3", "reverse 10.0.0.0/8 {; hostname ip-{ip}; }", No),
        (
            "1.1.4",
            "reverse 10.0.0.0/8 {; hostname ip-{ip}.a.test; }",
            No,
        ),
        ("1.6.5", "pprof :8080; health", No),
        ("1.6.6", "pprof :8080; health", Yes),
    ];
    for (release, body, expected) in cases {
        let servers = block(release, body);
        assert_eq!(
            servers.starts(),
            expected,
            "{release}: {body}\n{:#?}",
            servers.diagnostics
        );
    }
}

#[test]
fn only_queries_that_reach_the_backend_are_unknown() {
    let cases = [
        ("route53 A.test.:Z1 {; fallthrough; }", "x.a.test.", true),
        ("route53 a.test.:Z1", "b.test.", false),
        ("route53 a.test:Z1", "x.a.test.", false),
        ("route53 a.test.:Z1; route53 b.test.:Z2", "b.test.", true),
        ("azure group:a.test; azure group:b.test", "x.b.test.", true),
        ("azure group:a.test", "group.", false),
        ("clouddns a.test:project:zone", "a.test.", true),
        ("clouddns a.test:project:zone", "xa.test.", false),
        ("etcd", "a.test.", true),
        ("etcd a.test; etcd b.test", "b.test.", false),
    ];
    for (body, asked, is_unknown) in cases {
        let expected = if is_unknown {
            Outcome::Unknown
        } else {
            Outcome::Forwarded
        };
        assert_eq!(
            outcome(&format!("{body}; forward . 192.0.2.53"), asked),
            expected,
            "{body}: {asked}"
        );
    }
}

/// These come after `forward`, so a query that they pass on gets SERVFAIL.
#[test]
fn the_last_backends_take_only_their_names() {
    let cases = [
        ("nomad", "web.default.service.nomad.", Outcome::Unknown),
        ("nomad", "any.name.this.long.", Outcome::Unknown),
        ("nomad", "default.service.nomad.", Outcome::Answered),
        (
            "grpc a.test 192.0.2.1 {; except x.a.test; }",
            "y.a.test.",
            Outcome::Unknown,
        ),
        (
            "grpc a.test 192.0.2.1 {; except x.a.test; }",
            "x.a.test.",
            Outcome::Answered,
        ),
    ];
    for (body, asked, expected) in cases {
        assert_eq!(outcome(body, asked), expected, "{body}: {asked}");
    }
}

fn outcome(body: &str, asked: &str) -> Outcome {
    block("1.14.7", body)
        .ask(&Query::new(name::parse(asked).unwrap(), RecordType::A))
        .outcome
}

#[test]
fn secrets_are_marked_and_kept_out_of_messages() {
    let lines = [
        ("route53 a.test.:Z1", "aws_access_key hush hush"),
        ("azure group:a.test", "secret hush"),
        ("nomad", "TOKEN hush"),
        ("etcd", "credentials user hush"),
        ("tsig", "secret a.key. hush"),
    ];
    for (head, option) in lines {
        for extra in ["", " hush"] {
            let servers = block("1.14.7", &format!("{head} {{; {option}{extra}; }}"));
            let block = &servers.blocks[0];
            let line = format!("{option}{extra}");
            let marked = block.plugins[0]
                .spec
                .secrets(&block.written.directives[0].tokens);
            assert_eq!(
                marked.iter().map(|word| &word.text).collect::<Vec<_>>(),
                Vec::from_iter(line.matches("hush"))
            );
            assert!(
                !format!("{:?}", servers.diagnostics).contains("hush"),
                "{:#?}",
                servers.diagnostics
            );
        }
    }
}
