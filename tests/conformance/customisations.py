"""Random customisations of a cluster Corefile. Those of one case share a zone and a few names, and so collide."""

import random
import re

PUBLIC, COMPANY = "192.0.2.53", "198.51.100.53"
CLIENTS = ["10.244.1.10", "10.244.2.20", "203.0.113.7"]
NETWORKS = ["10.244.1.0/24", "10.244.2.0/24", "10.244.0.0/16", "203.0.113.7/32"]
SVC = "svc.cluster.local"
# Rewrites and aliases lead only to later zones or to LEAVES: CoreDNS would chase a cycle without end.
ZONES = [f"legacy.{SVC}", "apps.home.lan", "home.lan", "example.com", "corp.internal"]
SERVICES = [f"{s}.{SVC}" for s in ("web.default", "cart.shop", "traefik.kube-system", "db.data", "idle.default")]
LEAVES = [*SERVICES, f"front.shop.{SVC}", f"absent.default.{SVC}", "www.example.org", "db.example.net"]
# Names that the cluster or an upstream knows, by zone.
EXITS = {f"default.{SVC}": ["web"], f"shop.{SVC}": ["cart", "pay", "front"], f"data.{SVC}": ["db", "db-0.db"]}
KNOWN = EXITS | {"example.com": ["www", "api", "mail"], "corp.internal": ["git", "wiki"]}


def stanza(head: str, *body: str) -> str:
    """A directive or server block; empty lines are left out, and so are empty braces."""
    lines = [f"    {line}" for part in body for line in part.splitlines()]
    return "\n".join([f"{head} {{", *lines, "}"]) if lines else head


def reverse(address: str) -> str:
    return ".".join(reversed(address.split("."))) + ".in-addr.arpa"


class Customisations:
    """Each customisation returns its stanza and notes the queries that reach it."""

    def __init__(self, seed: str) -> None:
        self.rng = random.Random(seed)
        self.zone = self.rng.choices(ZONES, [1, 2, 4, 4, 3])[0]
        self.labels = self.rng.sample(["web", "cart", "db", *KNOWN.get(self.zone, ["www", "api", "git"])], 3)
        self.files: dict[str, str] = {}
        self.servers: dict[str, str] = {}
        self.views: list[str] = []
        self.aims: list[tuple[str, str, str]] = []
        self.pods = "insecure"

    def pick(self, *choices: str) -> str:
        return self.rng.choice(choices)

    def maybe(self, chance: float, text: str) -> str:
        return text if self.rng.random() < chance else ""

    def aim(self, name: str, kind: str = "A", client: str = CLIENTS[0]) -> str:
        self.aims.append((name, kind, client))
        return name

    def name(self) -> str:
        return self.aim(f"{self.pick(*self.labels)}.{self.zone}")

    def later_zones(self) -> list[str]:
        return ZONES[ZONES.index(self.zone) + 1 :]

    def target(self) -> str:
        return self.pick(*LEAVES, *(f"{label}.{zone}" for zone in self.later_zones() for label in KNOWN.get(zone, [])))

    def address(self) -> str:
        return f"10.50.0.{self.rng.randint(1, 30)}"

    def rewrite(self, *parts: str, carry_on: float = 0.25) -> str:
        mode = self.maybe(carry_on, "continue") or self.maybe(0.4, "stop")
        head = f"rewrite {mode}".strip()
        return stanza(head, *parts) if self.rng.random() < 0.3 else " ".join([head, *filter(None, parts)])

    def rewrite_name(self) -> str:
        label, old, target = self.pick(*self.labels), self.zone, self.target()
        zones = [*EXITS, *self.later_zones()]
        new = self.pick(*([zone for zone in zones if label in KNOWN.get(zone, [])] or zones))
        if self.rng.random() < 0.25:  # Into the shared zone rather than out of it.
            old, new, target = "old.test", self.zone, self.name()
        name, anchor, dot = self.aim(f"{label}.{old}"), self.pick("", r"\.$"), self.pick(".", ".", "")
        rule = self.pick(
            f"{name} {target}",
            f"exact {name} {target}",
            f"prefix {label}{dot} {self.pick('web', 'www', 'git', 'cart')}{dot}",
            f"suffix {dot}{old} {dot}{new}",
            f"suffix {dot}{old}. {dot}{new}.",
            f"substring {old} {new}",
            rf"regex (.*)\.{re.escape(old)}{anchor} {{1}}.{new}",
            rf"regex ^([a-z0-9-]+)\.{re.escape(old)}{anchor} {{1}}.{new}",
            rf"regex .*\.{re.escape(old)}{anchor} {target}",
        )
        if rule.startswith(name):
            return self.rewrite(f"name {rule}")
        back = rf"(.*)\.{re.escape(new)} {{1}}.{old}"
        self.aim(f"{self.pick(*KNOWN.get(new, self.labels))}.{old}")
        answers = [[], [], ["auto"], ["auto"], [f"name {back}"], [f"name {back}", f"value {back}"], [f"value {back}"]]
        return self.rewrite(f"name {rule}", *(f"answer {answer}" for answer in self.rng.choice(answers)))

    def rewrite_other(self) -> str:
        name = self.name()
        scope = self.pick(name, f"suffix .{self.zone}", f"prefix {name.split('.')[0]}.", "regex .*")
        match self.pick("ttl", "ttl", "ttl", "type", "rcode", "cname"):
            case "ttl":
                rule = f"ttl {scope} {self.pick('0', '3', '15', '45', '600', '10-40', '-20', '90-')}"
            case "type":
                old = self.pick("AAAA", "ANY", "HTTPS")
                self.aim(name, old)
                rule = f"type {old} A"
            case "rcode":
                self.aim(f"absent.{self.zone}")
                rule = f"rcode {scope} {self.pick('NXDOMAIN NOERROR', 'SERVFAIL NXDOMAIN', 'NOERROR REFUSED')}"
            case _:
                alias, old = self.pick("api.example.com edge.example.net.", f"pay.shop.{SVC} api.example.com.").split()
                self.aim(alias)
                rule = f"cname {self.pick('', 'exact ', 'suffix ')}{old} {self.pick(*LEAVES[-2:])}."
        return self.rewrite(rule, carry_on=0.6)

    def hosts(self) -> str:
        first = self.address()
        self.aim(reverse(first), "PTR")
        entries = [f"{first} {self.name()}", self.maybe(0.5, f"{self.address()} {self.name()} {self.name()}")]
        entries += [self.maybe(0.3, f"fd00:50::7 {self.name()}"), self.maybe(0.15, f"10.50.1.1 *.{self.zone}")]
        entries += [self.maybe(0.2, f"10.50.1.2 {self.aim(self.target())}")]
        source = "/etc/coredns/NodeHosts" if "NodeHosts" in self.files else self.maybe(0.5, "extra.hosts")
        if source == "extra.hosts":
            self.files[source] = self.files.get(source, "") + entries.pop(0) + "\n"
        zones = self.maybe(0.4 if source else 0, f" {self.zone}")
        onward = self.pick("fallthrough", "fallthrough", "fallthrough", f"fallthrough {self.zone} cluster.local", "")
        return stanza(f"hosts {source}{zones}".strip(), *entries, self.maybe(0.3, "ttl 20"), onward)

    def template(self) -> str:
        name, zone = self.name(), re.escape(self.zone)
        pattern = self.pick("", "", rf"^{re.escape(name)}\.$", rf"^[a-z]+\.{zone}\.$", rf"\.{zone}")
        own = f"{{{{ .Name }}}} {self.pick('10', '60', '7200')} IN"
        soa = f'authority "{self.zone}. 120 IN SOA ns.{self.zone}. ops.{self.zone}. 1 60 60 60 15"'
        kind, *body = self.rng.choice(
            [
                ["IN A", f'answer "{own} A {self.address()}"'],
                ["IN A", f'answer "{own} A {self.address()}"', f'answer "{own} A 10.50.2.2"'],
                ["IN ANY", f'answer "{own} A {self.address()}"'],
                [self.pick("IN A", "ANY ANY"), f'answer "{own} CNAME {self.target()}."'],
                [self.pick("IN AAAA", "ANY AAAA"), self.pick("rcode NOERROR", "rcode NXDOMAIN"), self.maybe(0.4, soa)],
                ["ANY ANY", self.pick("rcode NXDOMAIN", "rcode NXDOMAIN", "rcode SERVFAIL"), self.maybe(0.5, soa)],
            ]
        )
        self.aim(name, "AAAA")
        everywhere = "AAAA" in kind or pattern
        scope = self.pick(self.zone, self.zone, "." if everywhere else self.zone)
        onward = self.maybe(0.9 if pattern else 0.3, "fallthrough")
        return stanza(f"template {kind} {scope}", pattern and f"match {pattern}", *body, onward)

    def file(self) -> str:
        first, second, third = self.labels
        records = [f"$ORIGIN {self.zone}.", f"$TTL {self.pick('15', '300', '1h')}", "@ SOA ns ops 5 2h 30m 1d 45"]
        records += ["@ NS ns", "ns A 10.50.3.53", f"{first} A {self.address()}", self.maybe(0.4, "* A 10.50.3.1")]
        records += [f"{second} CNAME {self.pick(first, 'absent', self.target() + '.')}"]
        records += [self.pick(f"{third} AAAA fd00:50::3", f"a.{third} A 10.50.3.3", f"{third} NS ns.example.org.", "")]
        for label in self.labels:
            self.aim(f"{label}.{self.zone}")
        self.files[f"db.{self.zone}"] = "\n".join(filter(None, records)) + "\n"
        return stanza(f"file /etc/coredns/db.{self.zone} {self.zone}", self.maybe(0.15, "fallthrough"))

    def forward(self) -> str:
        self.aim(self.pick("git.corp.internal", "wiki.corp.internal", "www.example.com", "api.example.com"))
        source = self.pick(self.zone, "corp.internal", "example.com", ".")
        to = self.pick(COMPANY, COMPANY, f"{COMPANY}:53", f"{COMPANY} {PUBLIC}", PUBLIC)
        options = [self.maybe(0.35, f"except {self.name()}"), self.maybe(0.25, "next NXDOMAIN")]
        return stanza(f"forward {source} {to}", "policy sequential" if " " in to else "", *options)

    def kubernetes(self) -> str:
        options = {
            "namespaces default kube-system": f"cart.shop.{SVC}",
            "namespace_labels team=retail": f"web.default.{SVC}",
            "labels tier=front": f"db.data.{SVC}",
            f"ttl {self.pick('0', '2', '30', '120')}": self.pick(*SERVICES),
            "endpoint_pod_names": f"{self.pick('queue-9c2d1', '10-244-3-7')}.queue.data.{SVC}",
            "ignore empty_service": f"idle.default.{SVC}",
            "noendpoints": f"db-0.db.data.{SVC}",
        }
        chosen = self.rng.sample(list(options), self.rng.randint(1, 3))
        if "namespaces default kube-system" in chosen:
            chosen = [option for option in chosen if not option.startswith("namespace_labels")]
        for option in chosen:
            self.aim(options[option])
        self.aim(self.pick("10-244-1-10.default", "10-244-1-10.shop", "10-9-9-9.shop") + ".pod.cluster.local")
        self.aim(reverse(self.pick("10.96.0.50", "10.244.3.1", "10.244.3.7", "203.0.113.10")), "PTR")
        pods = self.pods if self.pods == "verified" else self.pick("insecure", "verified", "disabled")
        onward = self.pick("fallthrough in-addr.arpa ip6.arpa", "fallthrough in-addr.arpa ip6.arpa", "fallthrough", "")
        return stanza("kubernetes cluster.local in-addr.arpa ip6.arpa", f"pods {pods}", *chosen, onward)

    def k8s_external(self) -> str:
        self.name()
        self.aim(f"traefik.kube-system.{self.zone}")
        self.aim(f"{self.pick('web.default', 'kube-system', 'db.data')}.{self.zone}")
        return stanza(f"k8s_external {self.zone}", self.maybe(0.3, "ttl 40"), self.maybe(0.3, "fallthrough"))

    def autopath(self) -> str:
        for name in (self.name(), self.pick("cart.shop", "www.example.com", "api.example.com", "web.default")):
            self.aim(f"{name}.default.{SVC}")
        self.aim(f"{self.name()}.shop.{SVC}", client=CLIENTS[1])
        return "autopath @kubernetes"

    def acl(self) -> str:
        name, network = self.name(), self.pick(*NETWORKS)
        for client in CLIENTS[1:]:
            self.aim(name, self.pick("A", "A", "AAAA"), client)
        deny = self.pick("block", "block", "filter") + self.pick("", "", " type A", " type AAAA ANY")
        rules = self.rng.choice([[f"{deny} net {network}"], [f"allow net {network}", deny]])
        return stanza(f"acl {self.pick('', self.zone, name, 'cluster.local')}".strip(), *rules)

    def cache(self) -> str:
        self.aim(self.pick("mail.example.com", "brief.example.com", "api.example.com", "absent.example.net"))
        head = f"cache {self.pick('', '3', '10', '60', '600', '9000', f'20 {self.zone}')}".strip()
        success = self.maybe(0.3, f"success 4096 {self.pick('15', '200', '90 45')}")
        return stanza(head, success, self.maybe(0.3, f"denial 1024 {self.pick('4', '50', '100 70')}"))

    def small_plugin(self) -> str:
        flags = stanza("header", f"response {self.pick('set aa', 'clear aa', 'set ra')}")
        text, name, kind = self.rng.choice(
            [
                ("any", self.name(), "ANY"),
                ("minimal", f"_http._tcp.web.default.{SVC}", "SRV"),
                ("local", self.pick("localhost", f"localhost.{self.zone}", "app.localhost"), "A"),
                (flags, self.pick("www.example.org", *SERVICES), "A"),
            ]
        )
        self.aim(name, kind)
        return text

    def side_block(self, key: str, *first: str) -> str:
        makers = [self.hosts, self.template, self.file, self.rewrite_name, self.rewrite_other, self.acl, self.cache]
        body = [make() for make in self.rng.sample(makers, self.rng.randint(0, 2))]
        body += [self.maybe(0.2, "kubernetes cluster.local"), self.maybe(0.5, "errors")]
        body += [self.maybe(0.85, f"forward . {self.pick(COMPANY, COMPANY, '/etc/resolv.conf')}")]
        self.rng.shuffle(body)
        return stanza(key, *first, *(body if any(body) else ["errors"]))

    def stub_zone(self) -> str:
        zone = self.pick(self.zone, self.zone, self.zone, self.name(), "corp.internal", "example.com")
        self.aim(self.pick("git.corp.internal", "www.example.com", f"pay.shop.{SVC}"))
        self.servers[zone] = self.side_block(zone + self.pick(":53", ":53", ".:53", ""))
        return ""

    def view(self) -> str:
        name = self.name()
        for client in CLIENTS[1:]:
            self.aim(name, self.pick("A", "A", "AAAA"), client)
        inside = f"incidr(client_ip(), '{self.pick(*NETWORKS)}')"
        test = self.pick(inside, inside, f"not {inside}", f"{inside} && type() == 'A'", f"name() == '{name}.'")
        rule = stanza(f"view v{len(self.views)}", f"expr {test}")
        self.views.append(self.side_block(f"{self.pick(self.zone, self.zone, '.')}:53", rule))
        return ""
