"""The language server, driven over standard input and output as an editor drives it."""

import json
import subprocess
import threading

import pytest
from conftest import BINARY

SHADOWED = ". {\n    forward . 10.0.0.53\n    hosts {\n        10.0.0.9 nas.lan\n    }\n}\n"
MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {}\ndata:\n  {}: |\n"


class Editor:
    def __init__(self, root, *flags, has_root=True):
        self.root, self.texts, self.version, self.published = root, {}, 0, {}
        pipe = subprocess.PIPE
        self.server = subprocess.Popen([BINARY, "lsp", *flags], stdin=pipe, stdout=pipe, cwd=root.anchor)
        self.watchdog = threading.Timer(120, self.server.kill)
        self.watchdog.start()
        self.hello = self.ask("initialize", {"rootUri": root.as_uri() if has_root else None, "capabilities": {}})
        self.send(method="initialized", params={})

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self):
        length = int(self.server.stdout.readline().split(b":")[1])
        self.server.stdout.readline()
        message = json.loads(self.server.stdout.read(length))
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        return message

    def ask(self, method, params):
        self.send(id=1, method=method, params=params)
        while "id" not in (message := self.receive()):
            pass
        return message.get("result", message.get("error"))

    def uri(self, name):
        return (self.root / name).as_uri()

    def about(self, name, method, **params):
        return self.ask(f"textDocument/{method}", {"textDocument": {"uri": self.uri(name)}, **params})

    def type(self, name, text):
        """Opens or changes a buffer, and returns its errors and warnings."""
        self.version += 1
        document = {"uri": self.uri(name), "version": self.version}
        if name in self.texts:
            params = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.send(method="textDocument/didChange", params=params)
        else:
            self.send(method="textDocument/didOpen", params={"textDocument": document | {"text": text}})
        self.texts[name] = text
        while self.published.get(self.uri(name), {}).get("version") != self.version:
            self.receive()
        return self.findings(name)

    def findings(self, name):
        # The reply comes after all the diagnostics of the round that has begun.
        self.ask("nothing", {})
        return [it for it in self.published[self.uri(name)]["diagnostics"] if it["severity"] < 3]

    def close(self):
        assert self.ask("shutdown", None) is None
        self.send(method="exit")
        self.server.communicate()
        assert self.server.returncode == 0


@pytest.fixture
def start(folder):
    editors = []

    def start(*flags, **options):
        editors.append(Editor(folder.path, *flags, **options))
        return editors[-1]

    yield start
    for editor in editors:
        try:
            editor.close()
        finally:
            editor.watchdog.cancel()
            editor.server.kill()


def at(line, character):
    return {"line": line, "character": character}


def places(diagnostics):
    return [(it.get("code"), *it["range"]["start"].values()) for it in diagnostics]


def edited(text, edits):
    def offset(position):
        before = "".join(text.splitlines(keepends=True)[: position["line"]])
        return len(before.encode("utf-16-le")) + 2 * position["character"]

    [edit] = edits
    units = text.encode("utf-16-le")
    head, tail = units[: offset(edit["range"]["start"])], units[offset(edit["range"]["end"]) :]
    return head.decode("utf-16-le") + edit["newText"] + tail.decode("utf-16-le")


def carried(corefile, name="coredns", key="Corefile"):
    return MAP.format(name, key) + "".join(f"    {line}" for line in corefile.splitlines(keepends=True))


def test_the_buffer_counts_and_the_disk_is_left_alone(folder, start):
    folder.write({"my dns é/Corefile": ". {\n    lgo\n}\n"})
    editor = start()
    assert editor.type("my dns é/Corefile", ". {\n    log\n    whoami\n}\n") == []
    assert places(editor.type("my dns é/Corefile", SHADOWED)) == [("shadowed-backend", 2, 4)]
    editor.send(method="textDocument/didClose", params={"textDocument": {"uri": editor.uri("my dns é/Corefile")}})
    assert editor.findings("my dns é/Corefile") == []
    assert folder.read("my dns é/Corefile") == ". {\n    lgo\n}\n"


@pytest.mark.parametrize("has_root", [True, False])
def test_a_fragment_is_checked_in_the_corefile_that_imports_it(folder, start, has_root):
    folder.write({"dns/Corefile": ". {\n    cache\n    import parts/*\n    whoami\n}\n", "dns/parts/old": "log\n"})
    editor = start(has_root=has_root)
    [finding] = editor.type("dns/parts/unsaved.conf", "cache 5\n")
    assert finding["code"] == "once-only"
    assert finding["relatedInformation"][0]["location"]["uri"] == editor.uri("dns/Corefile")
    editor.type("dns/Corefile", ". {\n    import parts/*\n    whoami\n}\n")
    assert editor.findings("dns/parts/unsaved.conf") == []


def test_a_coredns_custom_is_checked_over_the_base_beside_it(folder, start):
    base = ". {\n    cache\n    import /etc/coredns/custom/*.override\n    forward . 10.0.0.53\n}\n"
    folder.write({"k8s/coredns.yaml": carried(base)})
    [finding] = start().type("k8s/custom.yaml", carried("log\ncache 5\n", "coredns-custom", "a.override"))
    assert places([finding]) == [("once-only", 7, 4)]
    assert finding["relatedInformation"][0]["location"]["uri"] == (folder.path / "k8s/coredns.yaml").as_uri()


def test_a_patch_is_checked_in_its_kustomization(folder, start):
    kustomization = "resources: [../base]\npatches:\n- path: patches/dns.yaml\n"
    base = carried(". {\n    import extra\n}\n") + "  extra: cache\n"
    folder.write({"base/kustomization.yaml": "resources: [dns.yaml]\n", "base/dns.yaml": base})
    folder.write({"prod/kustomization.yaml": kustomization, "prod/patches/dns.yaml": carried(". {\n}\n")})
    found = start().type("prod/patches/dns.yaml", carried(". {\n    import extra\n    cache\n    whoami\n}\n"))
    assert places(found) == [("once-only", 8, 8)]


def test_settings_come_from_flags_and_from_the_settings_file(folder, start):
    corefile = ". {\n    proxy . 10.0.0.53\n}\n"
    assert places(start().type("Corefile", corefile)) == [("not-in-release", 1, 4)]
    assert start("--coredns", "1.3.1").type("Corefile", corefile) == []
    folder.write({"coreplan.toml": 'coredns = "1.3.1"\n'})
    assert start().type("Corefile", corefile) == []


def test_other_yaml_gets_no_word_and_a_broken_carrier_gets_its_place(start):
    editor = start()
    assert editor.type("other.yaml", "a: [1\n") == editor.type("other.yaml", "a: 1\n") == []
    assert editor.type("loose.override", "log\n") == []
    assert editor.about("other.yaml", "completion", position=at(0, 1)) is None
    [finding] = editor.type("dns.yaml", carried(SHADOWED) + "  bad: a: b\n")
    assert finding["range"]["start"]["line"] == 12


def test_fix_all_applies_the_safe_fixes(start):
    editor = start("--coredns=1.6.7")
    idle = ". {\n    kubernetes {\n        ttl 5\n        upstream\n    }\n    forward . 10.0.0.53\n}\n"
    finding, *_ = editor.type("Corefile", idle)
    only_safe = {"diagnostics": [], "only": ["source.fixAll"]}
    [every] = editor.about("Corefile", "codeAction", range=finding["range"], context=only_safe)
    assert every["kind"] == "source.fixAll.coreplan"
    assert edited(idle, every["edit"]["changes"][editor.uri("Corefile")]) == idle.replace("        upstream\n", "")


def test_positions_count_utf16_units(start):
    editor = start()
    text = '\ufeff{"kind": "ConfigMap", "x": "😀😀é", "data": {"Corefile": ". {\\n cahce\\n whoami\\n}"}}\r\n'
    column = len(text[: text.index("cahce")].encode("utf-16-le")) // 2
    [finding] = editor.type("a.json", text)
    assert finding["range"] == {"start": at(0, column), "end": at(0, column + 5)}
    items = editor.about("a.json", "completion", position=at(0, column + 2))
    [cache] = [it["textEdit"] for it in items if it["label"] == "cache"]
    assert edited(text, [cache]) == text.replace("cahce", "cache")
    assert editor.about("a.json", "hover", position=at(0, column + 8))["range"]["start"] == at(0, column + 8)


@pytest.mark.parametrize("name, wrap", [("Corefile", str), ("dns.yaml", carried)])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_fixes_hover_completion_and_formatting(start, name, wrap, ending):
    def written(corefile):
        return wrap(corefile).replace("\n", ending)

    editor = start()
    [finding] = editor.type(name, written(SHADOWED))
    [action] = editor.about(name, "codeAction", range=finding["range"], context={"diagnostics": [finding]})
    fixed = edited(written(SHADOWED), action["edit"]["changes"][editor.uri(name)])
    assert fixed == written(SHADOWED.replace("nas.lan\n", "nas.lan\n        fallthrough\n"))
    only_safe = {"diagnostics": [], "only": ["source.fixAll"]}
    assert editor.about(name, "codeAction", range=finding["range"], context=only_safe) == []
    assert editor.type(name, fixed) == []

    hosts = finding["range"]["start"]
    assert "hosts [FILE [ZONE…]]" in editor.about(name, "hover", position=hosts)["contents"]["value"]
    option = at(hosts["line"] + 2, hosts["character"] + 5)
    assert "no_reverse" in [it["label"] for it in editor.about(name, "completion", position=option)]
    kinds = editor.hello["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"]
    tokens = editor.about(name, "semanticTokens/full")["data"]
    assert tokens[5:10] == [1, hosts["character"], len("forward"), kinds.index("function"), 0]

    messy = written(SHADOWED.replace("    hosts {", "hosts    {"))
    editor.type(name, messy)
    assert edited(messy, editor.about(name, "formatting", options={})) == written(SHADOWED)


def test_bad_requests_get_answers(start):
    editor = start()
    assert editor.ask("textDocument/rename", {})["code"] == -32601
    assert editor.ask("textDocument/hover", {"textDocument": 5})["code"] == -32602
    assert editor.about("never-opened", "hover", position=at(0, 0)) is None
    editor.type("Corefile", "")
    for position in [at(10**12, 10**12), at(-1, 0), None]:
        assert editor.about("Corefile", "hover", position=position) is None


def test_input_that_is_not_the_protocol_is_an_error(folder):
    assert "an editor starts this command" in folder.run("coreplan lsp", stdin="hello\n", status=2).stderr
