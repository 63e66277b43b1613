"""What coreplan makes of Ansible's templates, beside what Ansible makes of them."""

import json
import random
import shutil

import pytest
from conftest import ROOT

# A merge of nothing prints the Corefile byte for byte.
COREFILE = "coreplan merge . --overlay /dev/null --emit corefile"
FIXTURE = ROOT / "tests/e2e/ansible"
TEMPLATE = "roles/coredns/templates/Corefile.j2"


@pytest.fixture
def site(folder):
    shutil.copytree(FIXTURE, folder.path, dirs_exist_ok=True)
    folder.env |= {"ANSIBLE_HOME": str(folder.path), "ANSIBLE_REMOTE_TMP": str(folder.path), "LC_ALL": "C.UTF-8"}
    return folder


def compare(site, inventory, hosts, extra=None):
    site.run(f"ansible-playbook -i {inventory} --connection local site.yml {f'-e @{extra}' if extra else ''}")
    for host in hosts:
        select = f"--select {TEMPLATE}:{host}" if len(hosts) > 1 else ""
        ours = site.run(f"{COREFILE} {select} {f'--values {extra}' if extra else ''}").stdout
        assert ours.split("\n") == site.read(f"{host}.out").split("\n")


def test_seeded_values_give_the_same_corefile(site):
    chance = random.Random(1)

    def addresses():
        return [f"10.{chance.randrange(12)}.0.53" for _ in range(chance.randrange(3))]

    def some(entries):
        return dict(chance.sample(sorted(entries.items()), chance.randint(0, len(entries))))

    hosts = [f"ns{number:02}.test" for number in range(1, 7)]
    for number, host in enumerate(hosts):
        values = {
            "dns_zones": [
                {"name": name, "servers": addresses()} | some({"port": 5353}) for name in ("a.test", "b.test")
            ],
            "dns_log": chance.choice([True, "yes", "no", 0]),
            "dns_options": some({"prefer_udp": "", "max_concurrent": 1000}),
            "dns_cache": "cache {\n    success 100\n}" + chance.choice(["", "\n"]),
            "dns": some({"reverse": False}),
            "cluster_name": "k8s.test",
            "upstreams": addresses(),
        }
        site.write({f"host_vars/{host}.yml": json.dumps(some(values) | {"address": f"10.0.0.{number}"})})
    site.write({"inventory.ini": "[east]\nns[01:04].test\n\n[west]\nns[05:06].test:22\n\n[dns:children]\neast\nwest\n"})
    compare(site, "inventory.ini", hosts)


@pytest.mark.parametrize("inventory", ["hosts.ini", "hosts.yml"])
def test_seeded_definitions_have_the_same_precedence(site, inventory):
    chance = random.Random(inventory)
    names = [f"v{number}" for number in range(400)]

    def level(place):
        return {name: place for name in names if chance.random() < 0.09}

    groups = ["all", "dns", "east", "zone_a"]
    files = {
        f"{folder}group_vars/{group}.yml": level(folder + group) for folder in ("", "inventory/") for group in groups
    }
    files |= {
        f"{folder}host_vars/ns1/{file}.yml": level(folder + file) for folder in ("", "inventory/") for file in "ab"
    }
    files["group_vars/all.yml"]["ansible_python_interpreter"] = "{{ ansible_playbook_python }}"
    for role in ("base", "coredns", "later"):
        files |= {f"roles/{role}/{kind}/main.yml": level(f"{role}/{kind}") for kind in ("defaults", "vars")}
    files |= {file: level(file) for file in ("extra.yml", "play.yml", "roles/coredns/vars/included.yml")}
    write = {"template": "src=Corefile.j2 dest={{ playbook_dir }}/{{ inventory_hostname }}.out", "vars": level("task")}
    files["roles/coredns/tasks/write.yml"] = [{"block": [write], "vars": level("block")}]
    files["roles/coredns/tasks/main.yml"] = [
        {"set_fact": level("fact")},
        {"set_fact": level("fact-of-ns1"), "when": "inventory_hostname == 'ns1'"},
        {"include_vars": "included.yml"},
        {"include_tasks": "write.yml", "vars": level("include")},
        {"set_fact": level("too-late")},
    ]
    roles = [{"role": "coredns", "vars": level("entry")} | level("parameter"), "later"]
    files["site.yml"] = [
        {"hosts": "dns", "gather_facts": False, "vars": level("play"), "vars_files": ["play.yml"], "roles": roles}
    ]
    inline, own = {group: level(f"inline-{group}") for group in groups}, level("inline-host")
    if inventory.endswith(".yml"):
        east = {"hosts": {"ns1": own, "ns2": None}, "vars": inline["east"]}
        children = {
            "dns": {"children": {"east": east}, "vars": inline["dns"]},
            "zone_a": {"hosts": {"ns1": None}, "vars": inline["zone_a"]},
        }
        text = json.dumps({"all": {"children": children, "vars": inline["all"]}})
    else:
        text = f"[east]\nns1 {' '.join(f'{name}={value}' for name, value in own.items())}\nns2\n[zone_a]\nns1\n[dns:children]\neast\n"
        for group, values in inline.items():
            text += f"[{group}:vars]\n" + "".join(f"{name} = {value}\n" for name, value in values.items())
    lines = "".join(f"# {name} {{{{ {name} | default('unset') }}}}\n" for name in names)
    site.write(
        {
            file: json.dumps(value, indent=1).replace('"hosts":', "hosts:").replace('"roles":', "roles:")
            for file, value in files.items()
        }
    )
    site.write({f"inventory/{inventory}": text, TEMPLATE: lines + ". {\n}\n"})
    compare(site, f"inventory/{inventory}", ["ns1", "ns2"], "extra.yml")


VARIABLES = r"""
truth: on
octal: 010
fraction: 1.50
quoted: "010"
table: {b: [1, two], a: {x: 1}}
listed: "{{ table.b + [3] }}"
escaped: '{{ "a.b" | regex_replace("(\w)\.", "\1-") }}'
"""


def test_expressions_and_white_space_are_the_same(site):
    expressions = (FIXTURE / "expressions.txt").read_text().splitlines()
    lines = "".join(f"# {number} {{{{ {expression} }}}}\n" for number, expression in enumerate(expressions, 1))
    chance = random.Random(2)

    def tag(code):
        return f"{chance.choice(['', ' ', '  '])}{{%{chance.choice(['', '-', '+'])} {code} {chance.choice(['', '-', '+'])}%}}{chance.choice(['', ' '])}"

    regions = "".join(f"# a\n{tag('for x in [1, 2]')}\n# b\n{tag('endfor')}\n" for _ in range(40))
    text = f"#jinja2: lstrip_blocks: True\n{lines}{regions}\n# end\n. {{\n}}{{% if true %}}{{% endif %}}\n"
    site.write({"inventory.ini": "[dns]\nns1\n", "group_vars/dns.yml": VARIABLES, TEMPLATE: text})
    compare(site, "inventory.ini", ["ns1"])


ROLE = {
    "site.yml": "- hosts: dns\n  roles: [coredns]\n",
    "inventory.ini": "[dns]\nns1\nns2\n\n[web]\nwww\n",
    "group_vars/all.yml": "upstream: 192.0.2.53\nnic: eth0\nmotd: hello\n",
    "host_vars/ns2.yml": "other: 1\n",
    "host_vars/www.yml": "upstream: 192.0.2.80\n",
    "roles/coredns/defaults/main.yml": "coredns_version: 1.11.1\nupstream: 198.51.100.53\nresolver: '{{ ansible_facts[nic].gateway }}'\n",
    "roles/coredns/tasks/main.yml": "- template: {src: Corefile.j2, dest: /etc/coredns/Corefile}\n",
    TEMPLATE: ". {\n    forward . {{ upstream }}\n}\na.test {\n    forward . {{ resolver }}\n{% if ansible_os_family == 'Debian' %}\n    cache 5\n{% endif %}\n}\n",
}


@pytest.mark.parametrize(
    ("file", "old", "new", "classes"),
    [
        ("group_vars/all.yml", "eth0", "eth1", {"unverified"}),
        (TEMPLATE, "cache 5", "cache 6", {"unverified"}),
        ("roles/coredns/tasks/main.yml", "/etc/coredns", "/etc/dns", {"unverified"}),
        ("roles/coredns/tasks/main.yml", "}\n", "}\n- service: {name: coredns, state: stopped}\n", {"unverified"}),
        ("group_vars/all.yml", "hello", "welcome", set()),
        ("host_vars/www.yml", ".80", ".81", set()),
        ("inventory.ini", "ns2", "ns2\nns3", set()),
        ("roles/coredns/defaults/main.yml", "198.51.100.53", "198.51.100.54", set()),
        # The two hosts had one configuration, and now have two.
        ("host_vars/ns2.yml", "other: 1", "upstream: 192.0.2.54", {"rerouted"}),
    ],
)
def test_an_edit_counts_if_the_corefile_depends_on_it(folder, file, old, new, classes):
    folder.write({f"old/{name}": text for name, text in ROLE.items()})
    folder.write({f"new/{name}": text for name, text in (ROLE | {file: ROLE[file].replace(old, new)}).items()})
    for sides in ("old new", "new old"):
        changes = json.loads(folder.run(f"coreplan diff {sides} --format json", status=int(bool(classes))).stdout)[
            "changes"
        ]
        assert {change["class"] for change in changes} == classes
