"""What each command prints with `--format json` follows its published schema, and has no field that the schema lacks."""

import json
import shutil

import jsonschema
import pytest
from conftest import ROOT

FILES = {
    "old/Corefile": ". {\n  proxy . 10.0.0.53\n}\n",
    "a/Corefile": ". {\n  forward . 10.0.0.53\n  hosts {\n  10.0.0.9 nas.lan\n  }\n}\n",
    "b/Corefile": ". {\n  cache\n  forward . 10.0.0.54\n}\n",
    "b/coreplan-test.yaml": "tests:\n  - {name: a.test, forwarded_to: 10.0.0.54}\n",
    "dns.log": '[INFO] 10.0.0.7:1 - 1 "A IN nas.lan. udp 30 false 512" NXDOMAIN qr,rd 64 0.1s\n',
    "corp.overlay": "forward corp.internal 10.9.0.53\n",
}
COMMANDS = [
    ("check", "check"),
    ("check-diff", "check a --diff"),
    ("diff", "diff a b"),
    ("diff", "diff b old"),
    ("diff", "diff a b --traffic dns.log"),
    ("explain", "explain"),
    ("explain", "explain forward"),
    ("explain", "explain shadowed-backend"),
    ("fmt", "fmt a"),
    ("init", "init a"),
    ("list", "list"),
    ("merge", "merge b/Corefile --overlay corp.overlay"),
    ("migrate", "migrate old --coredns 1.3.1 --to 1.11.1"),
    ("query", "query nas.lan -f a"),
    ("query", "query web --namespace shop --platform k3s"),
    ("render", "render a"),
    ("replay", "replay dns.log -f a"),
    ("replay", "replay dns.log -f b"),
    ("test", "test b"),
]


def closed(schema):
    """The schemas leave room for later fields. This copy does not."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    copy = {key: closed(value) for key, value in schema.items()}
    extends_another = "allOf" in schema or "$ref" in schema
    if schema.get("type") == "object" and "properties" in schema and not extends_another:
        copy.setdefault("additionalProperties", False)
    return copy


@pytest.mark.parametrize(("name", "command"), COMMANDS)
def test_output_follows_its_schema(name, command, folder):
    shutil.copytree(ROOT / "examples/gitops", folder.path / "gitops")
    printed = json.loads(folder.write(FILES).run(f"coreplan {command} --format json", status=None).stdout)
    schema = json.loads((ROOT / f"schemas/output/{name}.schema.json").read_text())
    # `explain` adds `kind` to a shape that is defined elsewhere, which a closed schema cannot express.
    jsonschema.validate(printed, schema if name == "explain" else closed(schema))
    assert not jsonschema.Draft7Validator(schema).is_valid({})


def test_every_schema_is_tried():
    published = {path.name.removesuffix(".schema.json") for path in (ROOT / "schemas/output").iterdir()}
    assert published == {name for name, _ in COMMANDS}
