"""`--outage` and timelines, through the command line. The waits are those that real CoreDNS was recorded to take."""

import json

import pytest

RECORD = "db.corp.test. 60 IN A 10.1.0.5"
SETTINGS = 'coredns = "1.14.7"\nupstream = { "10.0.0.53" = "corp.zone", "10.0.0.54" = "corp.zone" }\n'


def corefile(*options, cache=""):
    return ". {\n" + cache + "\nforward . 10.0.0.53 10.0.0.54 {\n" + "\n".join(options) + "\n}\n}\n"


def with_upstreams(folder, files):
    return folder.write({"coreplan.toml": SETTINGS, "corp.zone": RECORD, **files})


def play(folder, steps, flags=""):
    batch = "".join(json.dumps(step) + "\n" for step in steps)
    return [json.loads(line) for line in folder.run(f"coreplan query --batch - {flags}", batch).stdout.splitlines()]


@pytest.mark.parametrize(
    ("option", "outages", "rcode", "waited"),
    [
        ("", ["10.0.0.53"], "NOERROR", 2),
        ("", ["10.0.0.53:53=refuses"], "NOERROR", 0),
        ("", ["10.0.0.53", "10.0.0.54"], "SERVFAIL", 6),
        ("", ["10.0.0.53=servfail"], "SERVFAIL", 0),
        ("failover SERVFAIL", ["10.0.0.53=SERVFAIL"], "NOERROR", 0),
        ("force_tcp", ["10.0.0.53=no-tcp", "10.0.0.54=no-tcp"], "SERVFAIL", 0),
    ],
)
def test_an_outage_changes_the_reply_and_the_wait(folder, option, outages, rcode, waited):
    with_upstreams(folder, {"Corefile": corefile("policy sequential", option)})
    flags = " ".join(f"--outage {outage}" for outage in outages)
    reply = json.loads(folder.run(f"coreplan query db.corp.test --format json {flags}").stdout)
    assert (reply["rcode"], reply["waited"]) == (rcode, waited)


@pytest.mark.parametrize("policy", ["random", "round_robin"])
def test_each_result_of_chance_has_its_share(folder, policy):
    with_upstreams(folder, {"Corefile": corefile(f"policy {policy}")})
    reply = json.loads(folder.run("coreplan query db.corp.test --format json --outage 10.0.0.54=SERVFAIL").stdout)
    assert {each["reply"]["rcode"]: each["share"] for each in reply["chances"]} == {"NOERROR": 0.5, "SERVFAIL": 0.5}


@pytest.mark.parametrize("command", ["query db.corp.test", "test"])
@pytest.mark.parametrize(
    ("outage", "complaint"), [("10.0.0.5", "not an upstream"), ("10.0.0.53=sleepy", "not a state")]
)
def test_an_outage_that_means_nothing_is_refused(folder, command, outage, complaint):
    tests = "tests:\n  - {name: db.corp.test, answer: 10.1.0.5}\n"
    with_upstreams(folder, {"Corefile": corefile(), "coreplan-test.yaml": tests})
    assert complaint in folder.run(f"coreplan {command} --outage {outage}", status=2).stderr


def test_an_upstream_that_was_not_supplied_can_fail(folder):
    folder.write({"Corefile": ". {\nforward . /etc/resolv.conf\n}\n"})
    text = folder.run("coreplan query a.test --coredns 1.11.4 --outage /etc/resolv.conf").stdout
    assert "the reply takes 6s: glibc has timed out" in text


def test_queries_in_flight_overlap_and_see_later_events(folder):
    with_upstreams(folder, {"Corefile": ". {\nforward . 10.0.0.53 {\nmax_concurrent 1\n}\n}\n"})
    steps = [
        {"at": 0, "upstream": "10.0.0.53", "state": "drops"},
        {"at": 0, "name": "db.corp.test"},
        {"at": 1, "name": "db.corp.test"},
        {"at": 1.5, "upstream": "10.0.0.53", "state": "up"},
    ]
    assert [(reply["rcode"], reply["waited"]) for reply in play(folder, steps)] == [("NOERROR", 2), ("REFUSED", 0)]


def test_years_of_failed_probes_are_not_simulated_one_by_one(folder):
    with_upstreams(folder, {"Corefile": corefile("policy sequential", "health_check 1ms")})
    steps = [{"at": at, "name": "db.corp.test"} for at in (0, 1e9)]
    assert [reply["waited"] for reply in play(folder, steps, "--outage 10.0.0.53")] == [2, 0]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('{"upstream": "10.0.0.53", "state": "up"}', "needs `at`"),
        ('{"at": -1, "name": "a.test"}', "needs `at`"),
        ('{"at": 1, "upstream": "10.0.0.53"}', "an event has"),
        ('{"at": 1, "upstream": "10.0.0.53", "records": ["nonsense"]}', "cannot be read"),
        ('{"at": 1, "name": "a..test"}', "not a domain name"),
    ],
)
def test_a_timeline_stops_at_its_first_bad_line(folder, line, complaint):
    with_upstreams(folder, {"Corefile": corefile()})
    done = folder.run("coreplan query --batch -", '{"at": 0, "name": "db.corp.test"}\n' + line, status=2)
    assert len(done.stdout.splitlines()) == 1
    assert "-:2: " in done.stderr
    assert complaint in done.stderr


def test_a_node_cache_outlives_the_clusters_dns(folder):
    node = "cluster.local {\nbind 169.254.20.10\ncache 30 {\nserve_stale\n}\nforward . 10.96.0.10\n}\n"
    cluster = ". {\ncache 30\nkubernetes cluster.local\n}\n"
    objects = [
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"Corefile": text}}
        for name, text in [("coredns", cluster), ("node-local-dns", node)]
    ]
    folder.write({"dns.yaml": "\n---\n".join(map(json.dumps, objects))})
    question = {"name": "web.shop.svc.cluster.local.", "namespace": "shop"}
    steps = [{"at": 0, **question}, {"at": 1, "upstream": "10.96.0.10", "state": "drops"}, {"at": 600, **question}]
    fresh, stale = play(folder, steps)
    assert [(reply["cache"], reply["rcode"]) for reply in (fresh, stale)] == [("miss", "NOERROR"), ("stale", "NOERROR")]
    # The Service's TTL of 5, the node cache's minimum of 5, and the hour of `serve_stale`.
    assert fresh["outlives"]["answer"] == 3610


def test_a_test_must_hold_whichever_upstream_is_picked(folder):
    tests = """tests:
  - {name: db.corp.test, outage: 10.0.0.54, answer: 10.1.0.5, within: 3s}
  - {name: db.corp.test, outage: 10.0.0.54, within: 1s}
  - steps:
      - {at: 0, name: db.corp.test}
      - {at: 1, upstream: 10.0.0.54, state: SERVFAIL}
      - {at: 2, name: db.corp.test, answer: 10.1.0.5}
      - {at: 3, reload: true}
      - {at: 4, name: db.corp.test, rcode: NOERROR}
"""
    with_upstreams(folder, {"Corefile": corefile(cache="cache 30"), "coreplan-test.yaml": tests})
    results = json.loads(folder.run("coreplan test --format json", status=1).stdout)["results"]
    half = "chance picks the upstream, and this fails 50% of the time"
    assert [result["failures"] for result in results] == [
        [],
        ["expected a reply within 1s, but it takes 2s", half],
        ["at 4s: expected NOERROR, got SERVFAIL", half],
    ]


def test_encrypted_hops_state_their_assumption_and_grpc_is_no_loop(folder):
    folder.write(
        {"tls/Corefile": ". {\nforward . tls://10.0.0.53\n}\n", "grpc/Corefile": ". {\ngrpc . 127.0.0.1:53\n}\n"}
    )
    assert "accepts the certificate of 10.0.0.53:853" in folder.run("coreplan query a.test -f tls").stderr
    assert "forward-loop" not in folder.run("coreplan check grpc").stdout


@pytest.mark.parametrize(
    ("old", "new", "summary"),
    [
        ("failover SERVFAIL", "", "worse while 10.0.0.53:53 answers SERVFAIL: an answer at once → a failure at once"),
        ("", "failover SERVFAIL", "better while 10.0.0.53:53 answers SERVFAIL: a failure at once → an answer at once"),
        (
            "",
            "max_fails 0",
            "worse while 10.0.0.53:53 is silent, after the first queries: an answer at once → an answer after 2s",
        ),
        ("", "policy random", "worse while 10.0.0.54:53 answers SERVFAIL: an answer at once → 50% fail at once"),
        ("", "force_tcp", "worse while each of 2 upstreams takes no TCP: an answer at once → a failure at once"),
    ],
)
def test_diff_fails_each_upstream_by_itself(folder, old, new, summary):
    folder.write(
        {"old/Corefile": corefile("policy sequential", old), "new/Corefile": corefile("policy sequential", new)}
    )
    [change] = json.loads(folder.run("coreplan diff old new --coredns 1.14.7 --format json", status=1).stdout)[
        "changes"
    ]
    assert (change["class"], change["summary"]) == ("resilience", summary)
    assert (old or new) in change["cause"]["text"]


@pytest.mark.parametrize(
    ("old", "new", "summary"),
    [
        ("cache 900 {\ndenial 9984 30\n}", "cache 900", "an old NXDOMAIN lives up to 30s → 900s"),
        ("cache 30", "cache 30 {\nkeepttl\n}", "an old answer lives up to 30s → 60s"),
        ("cache 30", "cache 30 {\nserve_stale 2h verify\n}", "30s → 2h 30s while its source fails"),
    ],
)
def test_diff_reports_longer_lives(folder, old, new, summary):
    folder.write({"old/Corefile": corefile(cache=old), "new/Corefile": corefile(cache=new)})
    changes = json.loads(folder.run("coreplan diff old new --format json", status=1).stdout)["changes"]
    [change] = [change for change in changes if change["class"] == "ttl"]
    assert summary in change["summary"]


@pytest.mark.parametrize("option", ["expire 30s", "max_concurrent 1000", "max_fails 3"])
def test_diff_is_quiet_about_options_that_no_outage_shows(folder, option):
    folder.write({"old/Corefile": corefile(cache="cache 30"), "new/Corefile": corefile(option, cache="cache 30")})
    folder.run("coreplan diff old new")


@pytest.mark.parametrize(
    ("old", "new", "delivery"),
    [
        ("reload", "reload\nlog", {"by": "reload", "within": 37.5, "after_kubelet": False}),
        ("reload 10s", "log", {"by": "reload", "within": 12.5, "after_kubelet": False}),
        ("log", "reload", {"by": "restart"}),
        ("reload", "reload # a comment", None),
    ],
)
def test_diff_says_how_a_change_reaches_the_server(folder, old, new, delivery):
    folder.write({"old/Corefile": corefile(cache=old), "new/Corefile": corefile(cache=new)})
    [compared] = json.loads(folder.run("coreplan diff old new --format json").stdout)["configurations"]
    assert compared["delivery"] == delivery


def test_diff_compares_replies_during_an_outage(folder):
    versions = {
        "old/Corefile": corefile("policy sequential", "failover SERVFAIL"),
        "new/Corefile": corefile("policy sequential"),
    }
    with_upstreams(folder, versions)
    assert (
        "--outage 10.0.0.53=SERVFAIL"
        in folder.run("coreplan diff old new --outage 10.0.0.53=SERVFAIL --fail-on lost", status=1).stdout
    )
    folder.run("coreplan diff old new --outage 10.0.0.54")
    folder.run("coreplan diff old new --outage 10.0.0.55", status=2)
