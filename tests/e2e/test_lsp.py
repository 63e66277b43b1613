"""The language server, driven over standard input and output as an editor drives it."""

import json
import os
import subprocess
import threading

import pytest
from conftest import BINARY

SHADOWED = ". {\n    forward . 10.0.0.53\n    hosts {\n        10.0.0.9 nas.lan\n    }\n}\n"
MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {}\ndata:\n  {}: |\n"


# What a current editor can do. Tests of one that can do less pass their own.
CAPABILITIES = {
    "textDocument": {
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}},
        "publishDiagnostics": {"relatedInformation": True},
    }
}
WATCHES = {"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}}}


def framed(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class Editor:
    def __init__(self, root, *flags, has_root=True, capabilities=CAPABILITIES, programs=None):
        self.root, self.texts, self.version, self.published, self.received = root, {}, 0, {}, []
        pipe = subprocess.PIPE
        env = os.environ | ({"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"} if programs else {})
        self.server = subprocess.Popen([BINARY, "lsp", *flags], stdin=pipe, stdout=pipe, cwd=root.anchor, env=env)
        self.watchdog = threading.Timer(120, self.server.kill)
        self.watchdog.start()
        params = {"rootUri": root.as_uri() if has_root else None, "capabilities": capabilities}
        self.hello = self.ask("initialize", params)
        self.send(method="initialized", params={})

    def write(self, data):
        self.server.stdin.write(data)
        self.server.stdin.flush()

    def send(self, **message):
        self.write(framed(json.dumps({"jsonrpc": "2.0", **message}).encode()))

    def receive(self):
        length = int(self.server.stdout.readline().split(b":")[1])
        self.server.stdout.readline()
        message = json.loads(self.server.stdout.read(length))
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        self.received.append(message)
        return message

    def answer(self, id):
        """The result or the error of the request with this id."""
        while not (found := [it for it in self.received if it.get("id", 0) == id and "method" not in it]):
            self.receive()
        self.received.remove(found[0])
        return found[0].get("result", found[0].get("error"))

    def ask(self, method, params):
        self.send(id=1, method=method, params=params)
        return self.answer(1)

    def sent(self, method):
        """The parameters of each such message that the server has sent so far."""
        return [it["params"] for it in self.received if it.get("method") == method]

    def uri(self, name):
        return (self.root / name).as_uri()

    def about(self, name, method, **params):
        return self.ask(f"textDocument/{method}", {"textDocument": {"uri": self.uri(name)}, **params})

    def press(self, name, text):
        """Opens or changes a buffer."""
        self.version += 1
        document = {"uri": self.uri(name), "version": self.version}
        if name in self.texts:
            params = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.send(method="textDocument/didChange", params=params)
        else:
            self.send(method="textDocument/didOpen", params={"textDocument": document | {"text": text}})
        self.texts[name] = text

    def type(self, name, text):
        """Opens or changes a buffer, and returns its errors and warnings."""
        self.press(name, text)
        return self.latest(name)

    def latest(self, name):
        while self.published.get(self.uri(name), {}).get("version") != self.version:
            self.receive()
        return self.findings(name)

    def findings(self, name):
        return [it for it in self.published[self.uri(name)]["diagnostics"] if it["severity"] < 3]

    def await_codes(self, name, *codes):
        """Returns when the document's errors and warnings are these. If they never are, the watchdog ends the test."""
        while tuple(it.get("code") for it in self.findings(name)) != codes:
            self.receive()

    def close(self):
        """The server answers `shutdown` when all its work is done, so nothing more is published after this."""
        if self.server.returncode is None:
            assert self.ask("shutdown", None) is None
            assert self.ask("textDocument/hover", {})["code"] == -32600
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
    editor.await_codes("my dns é/Corefile")
    assert folder.read("my dns é/Corefile") == ". {\n    lgo\n}\n"


@pytest.mark.parametrize("has_root", [True, False])
def test_a_fragment_is_checked_in_the_corefile_that_imports_it(folder, start, has_root):
    folder.write({"dns/Corefile": ". {\n    cache\n    import parts/*\n    whoami\n}\n", "dns/parts/old": "log\n"})
    editor = start(has_root=has_root)
    [finding] = editor.type("dns/parts/unsaved.conf", "cache 5\n")
    assert finding["code"] == "once-only"
    assert finding["relatedInformation"][0]["location"]["uri"] == editor.uri("dns/Corefile")
    editor.type("dns/Corefile", ". {\n    import parts/*\n    whoami\n}\n")
    editor.await_codes("dns/parts/unsaved.conf")


def test_an_error_in_a_closed_fragment_is_shown_in_the_corefile(folder, start):
    folder.write({"extra.override": "cach 30\n"})
    editor = start()
    [finding] = editor.type("Corefile", ". {\n    import extra.override\n    whoami\n}\n")
    assert finding["message"].startswith("extra.override:1")
    assert finding["relatedInformation"][0]["location"]["uri"] == editor.uri("extra.override")
    assert len(editor.type("extra.override", "cach 30\n")) == 1
    editor.await_codes("Corefile")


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


@pytest.mark.parametrize(
    "offered, chosen, codec, unit",
    [
        ([], "utf-16", "utf-16-le", 2),
        (["utf-7", "utf-8", "utf-16"], "utf-8", "utf-8", 1),
        (["utf-32"], "utf-32", "utf-32-le", 4),
    ],
)
def test_positions_count_in_the_agreed_units(start, offered, chosen, codec, unit):
    editor = start(capabilities={"general": {"positionEncodings": offered}})
    assert editor.hello["capabilities"]["positionEncoding"] == chosen
    text = '\ufeff{"kind": "ConfigMap", "x": "😀😀é", "data": {"Corefile": ". {\\n cahce\\n whoami\\n}"}}\r\n'
    column = len(text[: text.index("cahce")].encode(codec)) // unit
    word = {"start": at(0, column), "end": at(0, column + 5)}
    [finding] = editor.type("a.json", text)
    assert finding["range"] == word
    items = editor.about("a.json", "completion", position=at(0, column + 2))
    assert [it["textEdit"] for it in items if it["label"] == "cache"] == [{"range": word, "newText": "cache"}]
    assert editor.about("a.json", "hover", position=at(0, column + 8))["range"]["start"] == at(0, column + 8)

    editor.version += 1
    document = {"uri": editor.uri("a.json"), "version": editor.version}
    changes = [{"range": word, "text": "cache"}]
    editor.send(method="textDocument/didChange", params={"textDocument": document, "contentChanges": changes})
    assert editor.latest("a.json") == []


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
    assert editor.about("Corefile", "hover", position=at(10**9, 10**9)) is None
    for position in [at(10**12, 10**12), at(-1, 0), None]:
        assert editor.about("Corefile", "hover", position=position)["code"] == -32602


def test_input_that_is_not_the_protocol_is_an_error(folder):
    assert "an editor starts this command" in folder.run("coreplan lsp", stdin="hello\n", status=2).stderr


@pytest.mark.parametrize(
    "data, id, code",
    [
        (framed(b"{"), None, -32700),
        (framed(b"\xff\xfe"), None, -32700),
        (framed(b""), None, -32700),
        (framed(b"[" * 1000), None, -32700),
        (b'Content-Length: 5\r\n\r\n{"id": 7, "method": "shutdown"}', None, -32700),
        (framed(b"[]"), None, -32600),
        (framed(b'{"id": 7}'), 7, -32600),
        (framed(b'{"id": "seven", "method": 5}'), "seven", -32600),
        (framed(b'{"id": {}, "method": "shutdown"}'), None, -32600),
        (framed(b'{"id": 7, "method": "initialize"}'), 7, -32600),
        (b"Content-Type: a\n" + framed(b'{"id": 12345678901, "method": "a"}').lower(), 12345678901, -32601),
    ],
)
def test_a_malformed_message_gets_an_error_and_the_next_is_read(start, data, id, code):
    editor = start()
    editor.write(data)
    assert places(editor.type("Corefile", SHADOWED)) == [("shadowed-backend", 2, 4)]
    assert editor.answer(id)["code"] == code


def test_what_can_get_no_answer_is_passed_over(start):
    editor = start(capabilities={"textDocument": 5, "general": {"positionEncodings": [1]}})
    editor.write(b"hello\r\n\r\nContent-Length: -1\r\n\r\nContent-Length: 99999999999999\r\n\r\n")
    editor.send(id=5, result=None)
    for method in ["textDocument/didOpen", "textDocument/didChange", "workspace/didChangeWatchedFiles", "$/a"]:
        editor.send(method=method, params=[1])
    assert places(editor.type("Corefile", SHADOWED)) == [("shadowed-backend", 2, 4)]
    assert len(editor.received) == 1


def test_a_request_before_initialize_is_refused(folder):
    messages = framed(b'{"id": 1, "method": "shutdown"}') + framed(b'{"method": "exit"}')
    assert '"code":-32002' in folder.run("coreplan lsp", stdin=messages.decode(), status=1).stdout


def test_while_work_is_held_up_hover_is_answered_and_only_the_latest_text_is_checked(folder, start):
    """The search of the project runs git, and here that waits for a pipe, as if the repository were huge."""
    gate = folder.path / "bin/gate"
    git = f'#!/bin/sh\nif [ -p "{gate}" ]; then cat "{gate}"; rm "{gate}"; fi\n'
    folder.write({".git/HEAD": "", "bin/git": git})
    (folder.path / "bin/git").chmod(0o755)
    os.mkfifo(gate)
    editor = start(programs=folder.path / "bin")
    editor.press("Corefile", ". {\n}\n")
    document = {"textDocument": {"uri": editor.uri("Corefile")}}
    editor.send(id="outdated", method="textDocument/formatting", params=document)
    for count in range(50):
        editor.press("Corefile", "\n" * (49 - count) + SHADOWED)
    editor.send(id="cancelled", method="textDocument/formatting", params=document)
    editor.send(method="$/cancelRequest", params={"id": "cancelled"})
    assert "hosts [FILE" in editor.about("Corefile", "hover", position=at(2, 4))["contents"]["value"]
    assert (editor.answer("outdated")["code"], editor.answer("cancelled")["code"]) == (-32801, -32800)
    assert editor.published == {}

    gate.write_text("")
    editor.close()
    [published] = editor.sent("textDocument/publishDiagnostics")
    assert published["version"] == editor.version
    assert places(editor.findings("Corefile")) == [("shadowed-backend", 2, 4)]


def test_only_the_documents_that_read_an_edited_one_are_checked_again(folder, start):
    folder.write({"a/Corefile": ". {\n    import part\n    cache\n    whoami\n}\n", "b/Corefile": SHADOWED})
    editor = start()
    editor.type("b/Corefile", SHADOWED)
    editor.type("a/part", "log\n")
    editor.type("a/Corefile", folder.read("a/Corefile"))
    editor.press("a/part", "cache 5\n")
    editor.await_codes("a/Corefile", "once-only")
    editor.close()
    assert [it["uri"] for it in editor.sent("textDocument/publishDiagnostics")].count(editor.uri("b/Corefile")) == 1


@pytest.mark.parametrize("capabilities", [{}, WATCHES])
def test_a_change_on_disk_is_seen(folder, start, capabilities):
    corefile = ". {\n    import parts/*\n    cache\n    whoami\n}\n"
    folder.write({"Corefile": corefile, "parts/a": "log\n"})
    editor = start(capabilities=capabilities)
    assert editor.type("Corefile", corefile) == []
    registrations = [it["registrations"][0]["method"] for it in editor.sent("client/registerCapability")]
    assert registrations == (["workspace/didChangeWatchedFiles"] if capabilities else [])

    def changed(name, kind):
        if capabilities:
            changes = [{"uri": editor.uri(name), "type": kind}]
            editor.send(method="workspace/didChangeWatchedFiles", params={"changes": changes})

    folder.write({"parts/b": "cache 5\n"})
    changed("parts/b", 1)
    editor.await_codes("Corefile", "once-only")
    folder.write({"parts/b": "errors\n"})
    changed("parts/b", 2)
    editor.await_codes("Corefile")


def test_a_reported_change_elsewhere_can_give_a_file_a_new_reader(folder, start):
    editor = start(capabilities=WATCHES)
    assert editor.type("shared/a.override", "lgo\n") == []
    folder.write({"site/Corefile": ". {\n    import ../shared/a.override\n    whoami\n}\n"})
    changes = [{"uri": editor.uri("site/Corefile"), "type": 1}]
    editor.send(method="workspace/didChangeWatchedFiles", params={"changes": changes})
    editor.await_codes("shared/a.override", "not-in-release")


def test_an_editor_that_can_do_little_gets_plain_answers(folder, start):
    folder.write({"part": "cache 5\n"})
    editor = start("--coredns=1.6.7", capabilities={})
    assert "codeActionProvider" not in editor.hello["capabilities"]
    [finding] = editor.type("Corefile", ". {\n    import part\n    cache\n    kubernetes {\n        ttl 5\n    }\n}\n")
    assert "relatedInformation" not in finding
    assert "\npart:1: " in finding["message"]
    contents = editor.about("Corefile", "hover", position=at(2, 4))["contents"]
    assert (contents["kind"], contents["value"][:5]) == ("plaintext", "cache")
    [item] = [it for it in editor.about("Corefile", "completion", position=at(4, 8)) if it["label"] == "upstream"]
    assert isinstance(item["documentation"], str)
    assert not {"tags", "deprecated", "insertTextFormat"} & set(item)


@pytest.mark.parametrize(
    "support, mark",
    [({"tagSupport": {"valueSet": [1]}}, {"tags": [1]}), ({"deprecatedSupport": True}, {"deprecated": True})],
)
def test_an_editor_gets_the_forms_that_it_names(start, support, mark):
    formats = ["markdown", "plaintext"]
    about_documents = {
        "hover": {"contentFormat": formats},
        "completion": {"completionItem": support | {"documentationFormat": formats}},
        "codeAction": {"codeActionLiteralSupport": {}, "isPreferredSupport": True},
        "semanticTokens": {"tokenTypes": ["number", "function"]},
    }
    capabilities = {"textDocument": about_documents, "workspace": {"workspaceEdit": {"documentChanges": True}}}
    editor = start("--coredns=1.6.7", capabilities=capabilities)
    editor.type("Corefile", ". {\n    kubernetes {\n        upstream\n    }\n}\n")
    contents = editor.about("Corefile", "hover", position=at(1, 4))["contents"]
    assert (contents["kind"], contents["value"][:3]) == ("markdown", "```")
    [item] = [it for it in editor.about("Corefile", "completion", position=at(2, 8)) if it["label"] == "upstream"]
    assert item["documentation"]["kind"] == "markdown"
    assert {key: item[key] for key in ("tags", "deprecated") if key in item} == mark
    assert editor.hello["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"] == ["function", "number"]
    assert editor.about("Corefile", "semanticTokens/full")["data"] == [1, 4, len("kubernetes"), 0, 0]
    [action] = editor.about("Corefile", "codeAction", range={"start": at(2, 8), "end": at(2, 8)})
    assert action["isPreferred"]
    [change] = action["edit"]["documentChanges"]
    assert change["textDocument"] == {"uri": editor.uri("Corefile"), "version": editor.version}


def test_an_editor_without_code_action_literals_gets_a_command(start):
    editor = start(capabilities={"workspace": {"applyEdit": True}})
    [finding] = editor.type("Corefile", SHADOWED)
    [command] = editor.about("Corefile", "codeAction", range=finding["range"], context={"diagnostics": []})
    assert [command["command"]] == editor.hello["capabilities"]["executeCommandProvider"]["commands"]
    assert editor.ask("workspace/executeCommand", command) is None
    [applied] = editor.sent("workspace/applyEdit")
    assert "fallthrough" in edited(SHADOWED, applied["edit"]["changes"][editor.uri("Corefile")])
