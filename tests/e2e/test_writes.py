"""What a write keeps, and when it is refused."""

import json
import os
import shutil

import pytest

COREFILE = ". {\n    forward . 10.0.0.53\n}\n"
UNTIDY = COREFILE.replace(" 10", "   10")
OVERLAY = {"site.overlay": "forward corp.lan 10.0.0.54\n"}
MERGE = "coreplan merge --overlay site.overlay"
SIGNATURE = "sops:\n  mac: ENC[AES256_GCM,data:ZmFrZQ==]\n"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


def config_map(corefile):
    body = "".join(f"    {line}\n" for line in corefile.splitlines())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: coredns\ndata:\n  Corefile: |\n{body}"


def contents(folder):
    return {file: file.read_bytes() for file in folder.path.rglob("*") if file.is_file()}


def refused(folder, command, status=1):
    """The message of a command that must leave every file as it is."""
    before = contents(folder)
    message = folder.run(command, status=status).stderr
    assert contents(folder) == before
    return message


def test_a_file_with_a_hard_link_is_refused(folder):
    folder.write({"Corefile": COREFILE} | OVERLAY).run("ln Corefile other")
    assert "hard link" in refused(folder, f"{MERGE} Corefile --write")


@as_root
def test_root_keeps_the_owner_and_the_extended_attributes(folder):
    file = folder.write({"Corefile": COREFILE} | OVERLAY).path / "Corefile"
    folder.run("chown 998:997 Corefile && chmod 640 Corefile")
    os.setxattr(file, "user.origin", b"kept")
    assert "wrote: Corefile" in folder.run(f"{MERGE} Corefile --write").stderr
    assert folder.run("stat -c '%u:%g %a' Corefile").stdout == "998:997 640\n"
    assert os.getxattr(file, "user.origin") == b"kept"


@as_root
def test_earlier_files_are_put_back_if_a_later_one_would_lose_its_owner(folder):
    folder.write({"a/Corefile": UNTIDY, "b/Corefile": UNTIDY}).run("chown 998 b/Corefile && chmod 666 b/Corefile")
    assert "lose its owner" in refused(folder, "setpriv --bounding-set -chown coreplan fmt")


@pytest.mark.parametrize(
    "command",
    [f"{MERGE} Corefile --write", f"{MERGE} Corefile", f"{MERGE} Corefile -o out", "coreplan fmt - < Corefile"],
)
def test_a_byte_that_is_not_utf8_is_never_replaced(folder, command):
    folder.write({"Corefile": b"# caf\xe9\n" + COREFILE.encode()} | OVERLAY)
    assert "not UTF-8" in refused(folder, command)
    folder.write({"Corefile": "# \ufffd is a character too\n" + COREFILE}).run(command)


def test_a_file_that_sops_has_signed_is_left_alone(folder):
    folder.write(
        {"dns.yaml": config_map(UNTIDY.replace("}", "    lgo\n}")) + SIGNATURE, "a/Corefile": UNTIDY} | OVERLAY
    )
    assert "fixable" not in folder.run("coreplan check dns.yaml", status=1).stdout
    folder.write({"dns.yaml": config_map(UNTIDY) + SIGNATURE})
    assert "sops" in refused(folder, f"{MERGE} dns.yaml --write")
    assert "not formatted: dns.yaml" in folder.run("coreplan fmt").stderr
    assert (folder.read("dns.yaml"), folder.read("a/Corefile")) == (config_map(UNTIDY) + SIGNATURE, COREFILE)


def test_of_two_writers_none_that_succeeds_loses_its_edit(folder):
    zones = ["east", "west"]
    folder.write({zone: f"forward {zone}.lan 10.0.0.54\n" for zone in zones})
    both = " ".join(f"(coreplan merge Corefile --overlay {zone} --write && echo {zone}) &" for zone in zones)
    for _ in range(10):
        succeeded = folder.write({"Corefile": COREFILE}).run(f"{both} wait").stdout.split()
        assert succeeded and all(f"{zone}.lan" in folder.read("Corefile") for zone in succeeded)


def test_a_thousand_files_need_few_descriptors(folder):
    files = {f"conf.d/{number}": f"z{number}.lan {{\n    whoami  \n}}\n" for number in range(1000)}
    folder.write(files | {"Corefile": "import conf.d/*\n"}).run("ulimit -n 64 && coreplan fmt Corefile")
    assert all(folder.read(name) == text.replace("  \n", "\n") for name, text in files.items())


def test_an_interrupted_write_leaves_nothing_for_an_import_to_match(folder):
    folder.write({"Corefile": "import conf.d/*\n", "conf.d/root": UNTIDY}).run("mkdir tmp")
    # The limit on the size of files kills the process as it writes.
    done = folder.run("(ulimit -c 0 -f 0; TMPDIR=$PWD/tmp exec coreplan fmt Corefile)", status=None)
    assert done.returncode not in (0, 1, 2)
    assert (os.listdir(folder.path / "conf.d"), folder.read("conf.d/root")) == (["root"], UNTIDY)


@pytest.mark.parametrize("file", ["earlier", "fresh"])
def test_an_output_that_cannot_be_written_leaves_no_trace(folder, file):
    folder.write({"Corefile": COREFILE, "earlier": COREFILE} | OVERLAY)
    refused(folder, f"trap '' XFSZ; ulimit -f 0; {MERGE} Corefile -o {file}", status=2)


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        ("dns.yaml -o site.overlay", "is an overlay"),
        ("dns.yaml --emit corefile -o dns.yaml", "a part of the base"),
        ("--platform kubeadm --emit configmap -o dns.yaml", "also holds the Secret `db`"),
        ("--platform eks --emit eks -o values.json", "also holds `replicaCount`"),
    ],
)
def test_an_output_never_replaces_what_it_does_not_hold(folder, flags, why):
    both = config_map(COREFILE) + "---\nkind: Secret\nmetadata:\n  name: db\n"
    folder.write({"dns.yaml": both, "values.json": '{"replicaCount": 5}'} | OVERLAY)
    assert why in refused(folder, f"{MERGE} {flags}")


def test_an_output_that_is_the_base_is_edited_in_place(folder):
    text = "# Ours.\n" + config_map(COREFILE) + "---\nkind: Secret\nmetadata:\n  name: db\n"
    folder.write({"dns.yaml": text} | OVERLAY).run(f"{MERGE} dns.yaml --emit configmap -o dns.yaml")
    assert folder.read("dns.yaml") == text.replace("forward", "forward corp.lan 10.0.0.54\n        forward")


def test_an_earlier_result_beside_the_base_is_replaced(folder):
    folder.write({"dns.yaml": config_map(COREFILE), "log.overlay": "log\n"} | OVERLAY).run("git init -q")
    folder.run("coreplan merge dns.yaml --overlay log.overlay --emit configmap -o out.yaml")
    folder.run(f"{MERGE} dns.yaml --emit configmap -o out.yaml")
    assert "corp.lan" in folder.read("out.yaml") and folder.read("dns.yaml") == config_map(COREFILE)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("values.json", '{\n  "replicaCount": 5\n}\n'),
        ("values.yaml", "replicaCount: 5 # kept\n"),
        (
            "main.tf",
            'resource "aws_eks_addon" "dns" {\n  addon_name = "coredns"\n  configuration_values = jsonencode({\n    replicaCount = 5\n  })\n}\n',
        ),
    ],
)
def test_values_of_the_add_on_get_their_first_corefile(folder, name, text):
    folder.write({name: text} | OVERLAY)
    assert f"wrote: {name}" in folder.run(f"{MERGE} {name} --platform eks --write").stderr
    values = json.loads(folder.run(f"{MERGE} {name} --platform eks --emit eks").stdout)
    assert values["replicaCount"] == 5 and "kubernetes cluster.local" in values["corefile"]
    folder.run(f"{MERGE} {name} --platform eks --check")


@pytest.mark.parametrize(
    ("setup", "command"),
    [
        ("git init -q", f"{MERGE} staging --write"),
        ("git init -q", f"{MERGE} base/dns.yaml --write"),
        ("git init -q", "cd staging && coreplan merge . --overlay ../site.overlay --write"),
        ("true", f"{MERGE} staging --write"),
        ("true", f"{MERGE} base/dns.yaml --write"),
    ],
)
def test_a_shared_base_is_not_edited_for_one_cluster(folder, setup, command):
    overlays = {f"{name}/kustomization.yaml": "resources: [../base]\n" for name in ["staging", "prod"]}
    base = {"base/kustomization.yaml": "resources: [dns.yaml]\n", "base/dns.yaml": config_map(COREFILE)}
    folder.write(overlays | base | OVERLAY).run(setup)
    assert "prod" in refused(folder, command)
    folder.run(command.replace("--write", "--diff"))
    folder.run(f"{MERGE} staging prod --write")


def test_a_shared_import_takes_the_edits_that_change_no_answer(folder):
    sites = {f"{name}/Corefile": ". {\n    import ../shared/lines\n}\n" for name in ["staging", "prod"]}
    lines = "kubernetes {\n    ttl  5\n    upstream\n}\n"
    folder.write(sites | {"shared/lines": lines, "coreplan.toml": 'coredns = "1.6.7"\n'}).run("git init -q")
    folder.run("coreplan fmt staging && coreplan check staging --fix --fail-on error")
    assert folder.read("shared/lines") == "kubernetes {\n    ttl 5\n}\n"


def test_filter_does_not_edit_an_alias_of_the_selected_corefile(folder):
    items = [("prod", "&all " + json.dumps(COREFILE)), ("dev", "*all")]
    maps = "".join(
        f"- {{kind: ConfigMap, metadata: {{name: {name}}}, data: {{Corefile: {text} }}}}\n" for name, text in items
    )
    done = folder.write(OVERLAY).run(
        "coreplan filter --select=-:dev --overlay site.overlay", "apiVersion: v1\nkind: List\nitems:\n" + maps, 1
    )
    assert "-:prod" in done.stderr and not done.stdout


def test_a_fix_that_changes_an_answer_is_not_safe(folder):
    folder.write({"Corefile": COREFILE.replace("{", "{\n    hosts {\n        10.0.0.9 nas.lan\n    }")})
    refused(folder, "coreplan check --fix")
    folder.run("coreplan check --unsafe-fixes")


def test_a_fix_that_brings_an_error_is_not_offered(folder):
    folder.write(
        {"Corefile": ". {\n    hosts {\n        10.0.0.9 nas.lan\n    }\n    loop\n    forward . 127.0.0.1\n}\n"}
    )
    assert "fixable" not in folder.run("coreplan check", status=1).stdout
    refused(folder, "coreplan check --unsafe-fixes")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_is_read_where_kubectl_reads_it(folder, encoding):
    def saved(text):
        return ("\ufeff" + text.replace("\n", "\r\n")).encode(encoding)

    service = (
        "kind: Service\nmetadata: {name: web, namespace: shop}\nspec: {clusterIP: 10.96.0.5, ports: [{port: 80}]}\n"
    )
    folder.write({"bad/dns.yaml": saved(config_map(COREFILE.replace("forward", "foward"))), "dump": saved(service)})
    assert "foward" in folder.run("coreplan check bad", status=1).stdout
    assert "foward" in folder.run("coreplan filter < bad/dns.yaml", status=1).stderr
    query = "coreplan query web.shop.svc.cluster.local --platform kubeadm --cluster dump --short"
    assert folder.run(query).stdout == "10.96.0.5\n"
    assert "UTF-16" in refused(
        folder.write({"dns.yaml": saved(config_map(COREFILE))} | OVERLAY), f"{MERGE} dns.yaml --write"
    )

    others = [
        {"Corefile": saved(COREFILE)},
        {"Corefile": "import part\n", "part": saved(COREFILE)},
        {"values.yaml": saved("servers:\n- zones: [{zone: .}]\n  port: 53\n  plugins: [{name: whoami}]\n")},
    ]
    for files in others:
        shutil.rmtree(folder.path / "other", ignore_errors=True)
        folder.write({f"other/{name}": text for name, text in (files | {"good/Corefile": COREFILE}).items()})
        assert "UTF-16" in folder.run("coreplan check other", status=1).stdout, list(files)
