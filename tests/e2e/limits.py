"""An input past each of the limits in docs/reference/limits.md, and the message that it must get.

Run as `python limits.py BINARY [CASE…]`, it measures them, and fails if one takes over a second of CPU or 256 MB.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

MIB = 1 << 20
SOA = "@ 60 SOA ns admin 1 1 1 1 1\n"
QUERY = "query a.lan -f ."


class Case(NamedTuple):
    # Each file's text, or the size of a file of zeros.
    files: Callable[[], dict[str, str | int]]
    # A pattern for the output.
    message: str
    status: int = 2
    command: str = "check ."


def block(*lines):
    return {"Corefile": "lan {\n" + "\n".join(lines) + "\n}\n"}


def zone(text, **others):
    return block("file db") | {"db": SOA + text} | others


def template(answer):
    return block("template IN A {", f'answer "{answer}"', "}")


def view(expression):
    return block("view a {", f"expr {expression}", "}", "whoami")


def manifest(rest):
    return {"dns.yaml": 'kind: ConfigMap\nmetadata: {name: coredns}\ndata: {Corefile: ". {\\n whoami\\n}"}\n' + rest}


def terraform(corefile, *definitions):
    resource = 'resource "kubernetes_config_map" "a" {\n metadata { name = "coredns" }\n data = { Corefile = %s }\n}\n'
    return {"main.tf": resource % corefile + "locals {\n" + "\n".join(definitions) + "\n}\n"}


def chain(count, name, text):
    """Files of which each leads to the next."""
    return {name.format(n): text.format(n + 1) for n in range(count)}


def aliases(first, levels):
    return f"l0: &l0 {first}\n" + "".join(f"l{n + 1}: &l{n + 1} [*l{n}, *l{n}, *l{n}]\n" for n in range(levels))


def generated(lines, record="A 10.0.0.1"):
    return "".join(f"$GENERATE 0-65535 h{n}-$ {record}\n" for n in range(lines))


def chart(code, values="", **others):
    config_map = "kind: ConfigMap\napiVersion: v1\nmetadata: {name: coredns}\ndata:\n  Corefile: |\n"
    return others | {
        "Chart.yaml": "apiVersion: v2\nname: dns\nversion: 0.1.0\n",
        "values.yaml": values,
        "templates/map.yaml": config_map + f"    . {{\n      log {code}\n    }}\n",
    }


def aliased_subchart(count):
    entries = "".join(f"- {{name: part, alias: a{n}, repository: 'file://part'}}\n" for n in range(count))
    files = chart("a", **{"part/Chart.yaml": "name: part\nversion: 0.1.0\n", "part/values.yaml": "a: " + "a" * MIB})
    return files | {"Chart.yaml": files["Chart.yaml"] + "dependencies:\n" + entries}


def jinja(code, hosts="ns1"):
    task = "    - template: {src: Corefile.j2, dest: /etc/coredns/Corefile}\n"
    return {
        "site.yml": "- hosts: dns\n  tasks:\n" + task,
        "inventory.ini": f"[dns]\n{hosts}\n",
        "templates/Corefile.j2": f". {{\n    log {code}\n}}\n",
    }


def kustomization(objects, rest):
    pods = "".join(f"---\nkind: Pod\nmetadata: {{name: a{n}}}\n" for n in range(objects))
    return manifest(pods) | {"kustomization.yaml": "resources: [dns.yaml]\n" + rest}


def compose(variables):
    service = "services:\n  dns:\n    image: coredns/coredns:$TAG\n    volumes: [./Corefile:/Corefile]\n"
    return block("whoami") | {"compose.yaml": service, ".env": variables + "VERSION=1.11.1\nTAG=$VERSION\n"}


def unchecked(files, message):
    """Past a limit of Helm or Ansible, only that template is left unchecked."""
    return Case(files, rf"note\[unchecked\]: not checked: .*{message}", status=0)


RUNS_LONG = "a template that runs so long"
JINJA_STEPS = "more than 200000 steps"
JINJA_UNKNOWN = r"what the template renders here.*\n.*Corefile.j2:2:"
MILLION = '(repeat 1000000 "a")'
# A list that holds another twice, forty levels deep.
DOUBLED = "{% set ns = namespace(a=[1]) %}{% for i in range(40) %}{% set ns.a = [ns.a, ns.a] %}{% endfor %}"
SELF_COPY = """- source: {{kind: ConfigMap, fieldPath: metadata}}
  targets: [{{select: {{kind: ConfigMap}}, fieldPaths: [metadata.copy{}], options: {{create: true}}}}]
"""
YAML, HCL, KUSTOMIZE = "check dns.yaml", "check main.tf", "check kustomization.yaml"
CASES = {
    "file size": Case(lambda: {"Corefile": 129 * MIB}, r"Corefile is larger than 128 MiB", command="check Corefile"),
    "stream size": Case(lambda: {"big": 129 * MIB}, r"- is larger than 128 MiB", command="check - <big"),
    "Corefile size": Case(lambda: block("log ${A}\n" * MIB), r"Corefile:1:1: .* 8 MiB"),
    "Corefile words": Case(lambda: block("a\n" * 500_000), r"Corefile:1:1: .* 500000 words"),
    "overlay size": Case(
        lambda: block("log") | {"big": "a\n" * 500_001}, r"big:1:1: .* words", command="merge Corefile --overlay big"
    ),
    "wrong words": Case(lambda: block("a\n" * 30_000), r"Corefile:10002:1: more than 10000 words are wrong"),
    "hosts words": Case(lambda: block("hosts big") | {"big": "::1 a\n" * 2_000_001}, r"big:1:1: .* 4000000 words"),
    "import depth": Case(lambda: block("import 0") | chain(101, "{}", "import {}"), r"99:1:1: .* 100 deep"),
    "import count": Case(
        lambda: block("import 0") | chain(17, "{}", "import {0}\nimport {0}") | {"17": "#"},
        r"\d+:\d:1: .* 100000 imports",
    ),
    "imported words": Case(lambda: block("import a\n" * 999) | {"a": "log\n" * 2000}, r"Corefile:\d+:8: .* words"),
    "imported bytes": Case(lambda: block("import a\n" * 99) | {"a": "log . " + "a" * MIB}, r"Corefile:\d+:8: .* MiB"),
    "import cycle": Case(lambda: block("import a") | {"a": "import a"}, r"leads back to itself.*\n.* a:1:1", 1),
    "variable loop": Case(
        lambda: block("log {$A}"), r"`A` refers to itself.*\n.* Corefile:2:5", 1, "check . --env 'A={$A}{$A}'"
    ),
    "YAML nesting": Case(lambda: manifest("a: " + "[" * MIB), r"dns.yaml:4:\d+: ", command=YAML),
    "YAML block nesting": Case(
        lambda: manifest("a:\n" + "- " * 101 + "a"), r"dns.yaml:5:\d+: .* 100 deep", command=YAML
    ),
    "YAML values": Case(lambda: manifest("a: [" + "a," * (10 * MIB) + "]"), r"dns.yaml:1:1: .* values", command=YAML),
    "aliased values": Case(lambda: manifest(aliases("a", 30)), r"dns.yaml:\d+:\d+: aliases expand", command=YAML),
    "aliased bytes": Case(lambda: manifest(aliases("a" * MIB, 5)), r"dns.yaml:\d+:\d+: aliases expand", command=YAML),
    "HCL size": Case(lambda: terraform("[" + "1," * MIB + "]"), r"main.tf:1:1: .* 2 MiB", command=HCL),
    "HCL nesting": Case(lambda: terraform("[" * 100_000), r"main.tf:3:\d+: invalid HCL", command=HCL),
    "HCL steps": Case(
        lambda: terraform("local.l0", *(f"l{n} = [local.l{n + 1}, local.l{n + 1}]" for n in range(25))),
        r"main.tf:1:1: .* 500000 steps",
        command=HCL,
    ),
    "Kustomize depth": Case(
        lambda: manifest("") | chain(51, "{}/kustomization.yaml", "resources: [../{}, ../dns.yaml]"),
        r"kustomization.yaml:1:\d+: .* 50 levels",
        command="check 0/kustomization.yaml",
    ),
    "HCL instances": Case(
        lambda: {"main.tf": terraform('". {}"')["main.tf"].replace("{", "{\n count = 999999999", 1)},
        r"main.tf:1:1: .* 500000 steps",
        command=HCL,
    ),
    "HCL aliases": Case(
        lambda: terraform('length(yamldecode(file("a")))') | {"a": aliases("a", 11)},
        r"main.tf:1:1: .* 500000 steps",
        command=HCL,
    ),
    "HCL replacement": Case(
        lambda: terraform(f'replace(indent(50000, "\\n"), "/( +)/", "{"$1" * 50_000}")'),
        r"main.tf:1:1: .* 500000 steps",
        command=HCL,
    ),
    "Helm steps": unchecked(lambda: chart("{{ range 99999999 }}{{ end }}"), RUNS_LONG),
    "Helm depth": unchecked(lambda: chart("{{ tpl .Values.a . }}", 'a: "{{ tpl .Values.a . }}"'), RUNS_LONG),
    "Helm output": unchecked(lambda: chart('{{ repeat 9999999 "a" }}'), RUNS_LONG),
    "Helm parts": unchecked(lambda: chart(f'{{{{ splitList "" {MILLION} | len }}}}'), RUNS_LONG),
    "Helm matches": unchecked(lambda: chart(f'{{{{ regexFindAll "a" {MILLION} -1 | len }}}}'), RUNS_LONG),
    "Helm replacement": unchecked(
        lambda: chart('{{ regexReplaceAll ".*" (repeat 50000 "a") (repeat 50000 "$0") }}'), RUNS_LONG
    ),
    "Helm aliases": unchecked(
        lambda: chart("{{ fromYaml .Values.a | len }}", "a: " + json.dumps(aliases("a", 11))),
        RUNS_LONG,
    ),
    "Helm objects": unchecked(
        lambda: chart("a", **{"templates/b.yaml": "{{ range 2001 }}\n---\nkind: ConfigMap\n{{ end }}"}), "2000 objects"
    ),
    "Helm files": unchecked(lambda: chart("a", **{f"files/{n}": "" for n in range(10_000)}), "10000 files"),
    "Helm subcharts": unchecked(lambda: aliased_subchart(5000), "64 MiB"),
    "Jinja steps": unchecked(
        lambda: jinja("{% for a in range(999) %}{{ range(999) | sum }}{% endfor %}" * 99), JINJA_STEPS
    ),
    "Jinja output": unchecked(lambda: jinja("{{ 'a' * 99999999 }}"), JINJA_STEPS),
    "Jinja size": unchecked(lambda: jinja("# {{ 1 }}" + "a" * MIB), "more than 1 MiB"),
    "Jinja tag": unchecked(lambda: jinja("# {{ " + "1 + " * 5000 + "1 }}"), "a tag of more than 8 KiB"),
    "Jinja unknown parts": unchecked(lambda: jinja(" ".join(f"{{{{ a{n} }}}}" for n in range(201))), "200 parts"),
    "Jinja JSON": unchecked(lambda: jinja(DOUBLED + "{{ ns.a | to_json }}"), JINJA_STEPS),
    "Jinja YAML": unchecked(lambda: jinja(DOUBLED + "{{ ns.a | to_yaml }}"), JINJA_STEPS),
    "Jinja cycle": unchecked(
        lambda: jinja("{% set a = namespace() %}{% set a.a = a %}{{ a | to_json }}"), JINJA_UNKNOWN
    ),
    "Jinja repeated list": unchecked(lambda: jinja("{{ ([1] * 99999999) | flatten | length }}"), JINJA_STEPS),
    "Jinja width": unchecked(lambda: jinja("{{ '{:2999999999}'.format('a') }}"), JINJA_UNKNOWN),
    "Jinja replacement": unchecked(
        lambda: jinja("{{ ('a' * 50000) | regex_replace('^(a+)', '\\\\1' * 9999) }}"), JINJA_STEPS
    ),
    "Ansible hosts": unchecked(lambda: jinja("{{ 1 }}", hosts="ns1\n[web]\nwww[1:10000]"), "more than 10000 hosts"),
    "Kustomize objects": Case(
        lambda: kustomization(500, "") | {"all/kustomization.yaml": "resources: [" + "..," * 100 + "]"},
        r"all/kustomization.yaml:1:\d+: .* 50000 objects",
        command="check all/kustomization.yaml",
    ),
    "Kustomize changes": Case(
        lambda: kustomization(500, "patches:\n- target: {name: a.*}\n  patch: |\n" + "    - {op: none}\n" * 500),
        r"kustomization.yaml:3:\d+: .* 200000 changes",
        command=KUSTOMIZE,
    ),
    "Kustomize copies": unchecked(
        lambda: kustomization(0, "replacements:\n" + "".join(map(SELF_COPY.format, range(60)))), "this replacement"
    ),
    "Compose variables": Case(
        lambda: compose(f"A={'a' * 100_000}\n" + "".join(f"A{n}=$A\n" for n in range(9999))), r"\(a guess", status=0
    ),
    "timeline steps": Case(
        lambda: block("whoami") | {"steps": '{"at": 0, "name": "a.lan"}\n' * 100_001},
        r"steps:1: .* 100000 steps",
        command="query --batch steps -f Corefile",
    ),
    "regex size": Case(lambda: block(f"rewrite name regex {'a{1000}' * 201} b"), r"Corefile:2:20: .* 200000 char"),
    "regex nesting": Case(lambda: block(f"rewrite name regex {'(' * 51}{')' * 51} b"), r"Corefile:2:20: .* 50 deep"),
    "regex in errors": Case(
        lambda: block("errors {", "consolidate 5m " + "a{1000}" * 201, "}"), r"Corefile:3:16: .* 200000 char"
    ),
    "template nesting": Case(lambda: template("{{if 1}}" * 101 + "{{end}}" * 101), r"Corefile:3:8: .* 100 deep"),
    "template output": Case(
        lambda: template("{{range 999}}{{printf `%999s` 1}}{{end}}"), r"Corefile:3 .* so much text", 0, QUERY
    ),
    "template steps": Case(lambda: template("{{range 999999999}}{{end}}"), r"Corefile:3 .* runs so long", 0, QUERY),
    "expression nesting": Case(lambda: view("(" * 65 + "true" + ")" * 65), r"64 deep.*\n.* Corefile:3:", 0),
    "expression steps": Case(lambda: view('"all(1..9999, all(1..9999, # > 0))"'), r"runs so long", 0, QUERY),
    "$GENERATE lines": Case(lambda: zone("$GENERATE 0-65536 h$ A 10.0.0.1\n"), r"65536 lines.*\n.* db:2:", 1),
    "zone records": Case(lambda: zone(generated(8)), r"db:5:\d+: .* 250000 records"),
    "zone size": Case(lambda: zone("\n" * (32 * MIB)), r"db:1:1: .* 32 MiB in a file"),
    "record size": Case(lambda: zone("x TXT " + "a " * (9 * MIB)), r"db:2:1: .* 1 MiB in a record"),
    "zone expansion": Case(lambda: zone(generated(1, "TXT " + "a" * 999)), r"db:2:\d+: .* 32 MiB"),
    "zone includes": Case(lambda: zone("$INCLUDE part\n" * 2001, part="\n"), r"db:2002:\d+: .* 2000 included"),
    "records in all": Case(
        lambda: block("file db " + " ".join(f"z{n}.lan" for n in range(99))) | {"db": SOA + generated(1)},
        r"Corefile:2:\d+: .* records in all",
    ),
    "$INCLUDE cycle": Case(lambda: zone("$INCLUDE db\n"), r"\$INCLUDE.*\n.* db:2:", 1),
    "CNAME loop": Case(lambda: zone("a CNAME b\nb CNAME a\n"), r"db:3 .* alias for a.lan", 0, QUERY),
    "query re-entry": Case(
        lambda: template("{{.Name}} 60 IN CNAME a.lan."), r"(?s)Corefile:3.*goes round in a loop", 0, QUERY
    ),
}


def write(case, folder):
    for name, content in case.files().items():
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        with path.open("w") as file:
            file.truncate(content) if isinstance(content, int) else file.write(content)


def measure(binary, case):
    """Seconds of CPU, megabytes resident, and whether it ended as it should. It needs GNU time."""
    with tempfile.TemporaryDirectory() as folder:
        write(case, Path(folder))
        command = ["bash", "-c", f"command time -q -f '[%U, %S, %M]' \"$0\" {case.command} 2>&1", binary]
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    user, system, kilobytes = json.loads(done.stdout.splitlines()[-1])
    return user + system, kilobytes / 1000, done.returncode == case.status and re.search(case.message, done.stdout)


if __name__ == "__main__":
    failed = False
    for name in sys.argv[2:] or CASES:
        seconds, megabytes, is_right = measure(Path(sys.argv[1]).resolve(), CASES[name])
        fault = "wrong ending" if not is_right else "over" if seconds > 1 or megabytes > 256 else ""
        failed |= bool(fault)
        print(f"{name:20} {seconds:5.2f} s {megabytes:5.0f} MB  {fault}", flush=True)
    sys.exit(failed)
