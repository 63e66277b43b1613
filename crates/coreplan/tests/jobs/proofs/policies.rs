//! Policies on configurations that leak in one particular way, or only seem to.

use std::sync::Arc;

use coreplan::expect::{self, TestResult};
use coreplan::{Error, MemoryFiles, Settings};

const INSIDE: &str = "{name: '*.corp.test', never_forwarded_to: public}";

fn run_among(files: &[(&str, &str)], test: &str) -> Result<TestResult, Error> {
    let suite = format!("tests:\n  - {test}\n");
    let files = MemoryFiles::from_iter(
        files
            .iter()
            .copied()
            .chain([("coreplan-test.yaml", &suite[..])]),
    );
    let mut report = expect::test(Arc::new(files), &[".".into()], &Settings::default())?;
    Ok(report.results.remove(0))
}

pub fn run(corefile: &str, test: &str) -> Result<TestResult, Error> {
    run_among(&[("Corefile", corefile)], test)
}

/// The first line of what is reported.
fn gist(result: Result<TestResult, Error>) -> String {
    match result {
        Ok(result) => result.failures.first().cloned().unwrap_or("passes".into()),
        Err(error) => error.message().into(),
    }
}

/// A root block with `lines` in front of a stub zone and a public resolver.
fn root(lines: &str) -> String {
    format!(". {{\n{lines}\nforward corp.test 10.0.0.53\nforward . 9.9.9.9\n}}\n")
}

#[test]
fn leaks_are_found_wherever_they_hide() {
    let template = |lines: &str| {
        root(&format!(
            "template IN A corp.test {{\n{lines}\nfallthrough\n}}"
        ))
    };
    let into_cluster = |service: &str, falling: &str| {
        root(&format!(
            "rewrite name regex ^([a-z]+)\\.corp\\.test\\.$ {service}.shop.svc.cluster.local
            kubernetes cluster.local {{\nfallthrough {falling}\n}}"
        ))
    };
    let before = |block: &str| format!("{block}\n{}", root(""));
    let cases = [
        (root(""), "passes"),
        (
            root("forward lab.corp.test 9.9.9.9"),
            "counter-example: lab.corp.test. A",
        ),
        (
            root(r"rewrite name regex ^x(\d\d)\.corp\.test\.$ {1}.net"),
            "counter-example: x11.corp.test. A",
        ),
        (
            root(r"rewrite name regex ^(.+)\.(.+)\.old\.corp\.test\.$ {2}.{1}.corp.test"),
            "passes",
        ),
        // Only one name of all that the pattern takes is led to the zone that leaks.
        (
            root(
                "rewrite name regex ^(.+)-(.+)\\.corp\\.test\\.$ {2}.{1}.test\nforward db.lab.test 9.9.9.9\nforward test 10.0.0.54",
            ),
            "counter-example: lab-db.corp.test. A",
        ),
        (
            root("rewrite name substring corp.test corp.test.net"),
            "counter-example: corp.test. A",
        ),
        (
            root("forward corp.test 10.0.0.54 {\nnext NXDOMAIN\n}"),
            "passes",
        ),
        (
            ". {\nforward corp.test 10.0.0.54 {\nnext NXDOMAIN\n}\nforward . 9.9.9.9\n}".into(),
            "counter-example: corp.test. A from 10.244.1.10 to :53, if 10.0.0.54:53 answers NXDOMAIN",
        ),
        (
            before(".:5353 {\nforward . 9.9.9.9\n}"),
            "counter-example: corp.test. A from 10.244.1.10 to :5353",
        ),
        (
            before(
                "corp.test {\nview v6 {\nexpr incidr(client_ip(), 'fd00::/8')\n}\nforward . 9.9.9.9\n}",
            ),
            "counter-example: corp.test. A from fd00::a",
        ),
        (
            before("corp.test {\nview tcp {\nexpr proto() == 'tcp'\n}\nforward . 9.9.9.9\n}"),
            "undecided: Corefile:3: the search cannot cover a test of `proto()`",
        ),
        (
            before("lab.test {\nview tcp {\nexpr proto() == 'tcp'\n}\nforward . 9.9.9.9\n}"),
            "passes",
        ),
        (
            template("match ^www\\.\nanswer \"{{ .Name }} 60 IN CNAME cdn.example.net.\""),
            "counter-example: www.corp.test. A",
        ),
        (
            template(
                "match ^(?P<app>[^.]+)\\.old\\.\nanswer \"{{ .Name }} 60 IN CNAME {{ .Group.app }}.corp.test.\"",
            ),
            "passes",
        ),
        (
            template(
                "match ^(?P<app>.+)\\.old\\.corp\\.test\\.$\nanswer \"{{ .Name }} 60 IN CNAME {{ .Group.app }}.test.\"",
            ),
            "counter-example: a.old.corp.test. A",
        ),
        (
            template(
                "match ^old\nanswer \"{{ .Name }} 60 IN CNAME {{ printf `%.1s` .Name }}.x.corp.test.\"",
            ),
            "undecided: Corefile:3: the search cannot cover a CNAME target",
        ),
        (
            before(
                "corp.test {\nview one {\nexpr server_ip() == '10.1.1.1'\n}\nforward . 9.9.9.9\n}",
            ),
            "undecided: Corefile:3: the search cannot cover a test of `server_ip()`",
        ),
        (into_cluster("{1}", "in-addr.arpa"), "passes"),
        (into_cluster("web", ""), "passes"),
        // Not every name has a Service, and the others fall through.
        (into_cluster("{1}", ""), "counter-example: a.corp.test. A"),
        (
            ". {\nforward . /etc/resolv.conf\n}".into(),
            "undecided: corp.test. A",
        ),
        (
            root("forward lab.corp.test {$LAB}"),
            "undecided: lab.corp.test. A",
        ),
    ];
    for (corefile, expected) in cases {
        let found = gist(run(&corefile, INSIDE));
        assert!(found.starts_with(expected), "{found}\n{corefile}");
    }
}

#[test]
fn tests_are_read_strictly() {
    let cases = [
        ("{name: '*.corp.test', forwarded_to: private}", "passes"),
        (
            "{name: '*.corp.test', forwarded_to: 10.0.0.0/24, client: 10.0.0.0/8}",
            "passes",
        ),
        (
            "{name: '*', except: corp.test, forwarded_to: public}",
            "passes",
        ),
        (
            "{name: '*', forwarded_to: public}",
            "counter-example: corp.test. A",
        ),
        ("{name: '*.corp.test', rcode: NOERROR}", "undecided"),
        (
            "{name: '*.corp.test', outage: 10.0.0.53, never_forwarded_to: public}",
            "passes",
        ),
        (
            "{name: '*.corp.test', namespace: shop, never_forwarded_to: public}",
            "undecided: a whole zone cannot",
        ),
        (
            r"{name: '\*.corp.test', forwarded_to: '10.0.0.53:53'}",
            "passes",
        ),
        (
            "{name: db.corp.test, never_forwarded_to: [Public, /etc/resolv.conf]}",
            "passes",
        ),
        (
            "{name: db.corp.test, never_forwarded_to: '*'}",
            "db.corp.test. is forwarded to",
        ),
        (
            "{name: db.corp.test, never_forwarded_to: pubilc}",
            "`pubilc` is no address",
        ),
        (
            "{name: db.corp.test, never_forwarded_to: /etc/resolve.conf}",
            "`/etc/resolve.conf` is no address",
        ),
        (
            "{name: db.corp.test, except: a.test, rcode: NOERROR}",
            "`except` needs a zone",
        ),
        (
            "{name: db.corp.test, client: 10.0.0.0/8, rcode: NOERROR}",
            "one name is asked from one address",
        ),
        (
            "{name: '*.corp.test', except: lab.crop.test, rcode: NOERROR}",
            "`lab.crop.test` is not a zone below",
        ),
        (
            "{name: '*.corp..test', rcode: NOERROR}",
            "`corp..test` is not a zone",
        ),
    ];
    for (test, expected) in cases {
        let found = gist(run(&root(""), test));
        assert!(found.contains(expected), "{test}: {found}");
    }
}

#[test]
fn a_node_cache_is_asked_too() {
    let map = |name: &str, corefile: &str| {
        let object = serde_json::json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": name, "namespace": "kube-system"},
            "data": {"Corefile": corefile},
        });
        object.to_string()
    };
    let cluster = map("coredns", &root("kubernetes cluster.local"));
    for (rest, expected) in [
        ("10.96.0.10", "passes"),
        (
            "9.9.9.9",
            "counter-example: corp.test. A from 10.244.1.10 to 169.254.20.10:53 of",
        ),
    ] {
        let block = |zone: &str, upstream: &str| {
            format!("{zone} {{\nbind 169.254.20.10\nforward . {upstream}\n}}\n")
        };
        let cache = map(
            "node-local-dns",
            &(block("cluster.local", "10.96.0.10") + &block(".", rest)),
        );
        let found = gist(run_among(
            &[("coredns.json", &cluster), ("cache.json", &cache)],
            INSIDE,
        ));
        assert!(found.starts_with(expected), "{found}");
    }
}

#[test]
fn one_alias_among_many_records_is_found() {
    let records: String = (0..500)
        .map(|number| format!("h{number} 60 IN A 10.1.0.{}\n", number % 250))
        .collect();
    let zone = |last: &str| format!("@ 60 IN SOA ns admin 1 1 1 1 1\n{records}{last}\n");
    let corefile = root("file db.corp corp.test");
    for (last, expected) in [
        ("zz 60 IN CNAME h1", "passes"),
        (
            "zz 60 IN CNAME cdn.example.net.",
            "counter-example: zz.corp.test. A",
        ),
        (
            "zz 60 IN DNAME example.net.",
            "counter-example: a.zz.corp.test. A",
        ),
    ] {
        let result = run_among(&[("Corefile", &corefile), ("db.corp", &zone(last))], INSIDE);
        assert!(result.as_ref().unwrap().proof.as_ref().unwrap().queries < 1_000);
        let found = gist(result);
        assert!(found.starts_with(expected), "{found}");
    }
}

#[test]
fn a_proof_assumes_only_the_services_that_are_written_out() {
    for (service, expected) in [("{1}", 0), ("web", 1)] {
        let corefile = root(&format!(
            "rewrite name regex ^([a-z]+)\\.corp\\.test\\.$ {service}.shop.svc.cluster.local
            kubernetes cluster.local"
        ));
        let assumptions = run(&corefile, INSIDE).unwrap().proof.unwrap().assumptions;
        let about_shop = assumptions
            .iter()
            .filter(|text| text.starts_with("Service shop/"));
        assert_eq!(about_shop.count(), expected, "{assumptions:?}");
    }
}

#[test]
fn many_rules_may_lead_to_the_same_names() {
    let rule =
        |team| format!("rewrite name suffix .t{team}.corp.test .svc.cluster.local answer auto\n");
    let lines = (0..80).map(rule).collect::<String>() + "kubernetes cluster.local";
    let policy = "{name: '*.corp.test', type: A, never_forwarded_to: public}";
    assert_eq!(gist(run(&root(&lines), policy)), "passes");
}

#[test]
fn too_many_states_are_never_a_pass() {
    // Read from the end, this pattern must remember the last twenty characters.
    let found = gist(run(
        &root(r"rewrite name regex ^.{20}a.*\.corp\.test\.$ a.corp.test"),
        INSIDE,
    ));
    assert!(found.starts_with("undecided"), "{found}");
}
