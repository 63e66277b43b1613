"""Charts in the repository, as coreplan renders them and as the real Helm does."""

import base64
import json
import random
import re
import shutil

import pytest
import yaml
from conftest import ROOT

FIXTURES = ROOT / "tests/e2e/helm"
HELMS = ["helm3", "helm4"]
CHART = "apiVersion: v2\nname: dns\nversion: 0.1.0\nappVersion: 1.12.1\n"
COMMIT = "git init -q -b main && git add -A && git commit -qm old"


def config_map(corefile):
    lines = "".join(f"    {line}\n" for line in corefile.splitlines())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: coredns\ndata:\n  Corefile: |\n{lines}"


def chart(folder, corefile, values=""):
    return folder.write({"Chart.yaml": CHART, "values.yaml": values, "templates/map.yaml": config_map(corefile)})


def report(folder, command, status=None):
    return json.loads(folder.run(f"coreplan {command} --format json", status=status).stdout)


def printed_values(text):
    """The Base64 between each pair of angle brackets, decoded. Helm deletes `<no value>` only at the very end."""
    return [base64.b64decode(found).decode().replace("<no value>", "") for found in re.findall("<(.*)>", text)]


@pytest.mark.parametrize("helm", HELMS)
def test_functions_give_what_helms_do(folder, helm):
    lines = (FIXTURES / "expressions.txt").read_text().splitlines()
    expressions = [line for line in lines if line and not line.startswith("#")]
    logs = "".join(f'    log . <{{{{ include "e{at}" . | b64enc }}}}>\n' for at in range(len(expressions)))
    chart(folder, ". {\n" + logs + "}", (FIXTURES / "expressions.yaml").read_text())
    definitions = [f'{{{{ define "e{at}" }}}}{text}{{{{ end }}}}' for at, text in enumerate(expressions)]
    folder.write({"templates/_expressions.tpl": "\n".join(definitions)})
    real = printed_values(folder.run(f"{helm} template dns .").stdout)
    ours = printed_values(folder.run("coreplan render --values values.yaml").stdout)
    assert dict(zip(expressions, ours, strict=True)) == dict(zip(expressions, real, strict=True))


def varied_values(seed):
    chance = random.Random(seed)
    address = lambda: f"10.{chance.randrange(3)}.0.{chance.randrange(1, 9)}"  # noqa: E731
    choices = {
        "global": [{"domain": "k8s.test"}],
        "image": [{"tag": "1.8.4"}, {"repository": "registry.k8s.io/coredns/coredns", "tag": "v1.11.3"}],
        "replicas": [1, 3],
        "port": [5353, "1053"],
        "tcp": [False],
        "upstreams": [[address(), address()], ["/etc/resolv.conf"], []],
        "forward": [None, {"max_concurrent": None}, {"force_tcp": True, "expire": "5s"}, {"max_concurrent": 2000000}],
        "cache": [None, {"seconds": 0}, {"stale": True}, {"seconds": "soon"}],
        "stubs": [{"corp.test.": [address()]}, {"b.test": [address()], "a.test": [address(), address()]}],
        "hosts": [[{"address": address(), "names": ["db.test", "db.test", "sql.test"]}]],
        "zones": [True],
        "extra": ["lab.test:{{ .Values.port }} {\n    whoami\n}\n", "x.test {\n\tcahce\n}"],
        "labels": [{"tier": "no", "team": "a: b"}],
        "edge": [{"enabled": True}, {"enabled": True, "upstream": address(), "cache": {"stale": None}}],
    }
    return {key: chance.choice(options) for key, options in choices.items() if chance.random() < 0.4}


@pytest.mark.parametrize("seed", range(12))
def test_a_chart_gives_what_helm_renders(folder, seed):
    shutil.copytree(FIXTURES / "dns", folder.path / "dns")
    folder.write({"site.yaml": yaml.dump(varied_values(seed))})
    helm = HELMS[seed % 2]
    folder.run(f"{helm} template release-name dns -f site.yaml > rendered.yaml")

    def derived(arguments):
        checked = report(folder, f"check {arguments}")
        corefiles = [
            folder.run(f"coreplan render {arguments} --select '{configuration['name']}'", status=None).stdout
            for configuration in checked["configurations"]
        ]
        return {
            "corefiles": sorted(corefiles),
            "releases": sorted(configuration["coredns"] for configuration in checked["configurations"]),
            "findings": sorted((finding["rule"], finding["severity"]) for finding in checked["findings"]),
        }

    assert derived("dns --values site.yaml") == derived("rendered.yaml")


SERVER = ".:53 {\n    forward . {{ .Values.upstream }}\n    cache 30\n}"


def places(found, severity):
    return [(finding["file"], finding["line"]) for finding in found["findings"] if finding["severity"] == severity]


def names(folder, arguments=""):
    return [configuration["name"] for configuration in report(folder, f"list {arguments}")["configurations"]]


def upstreams(folder, arguments=""):
    answer = report(folder, f"query www.example.test {arguments}", status=0)
    return [address for forward in answer["forwarded"] for address in forward["to"]]


def classes_after(folder, files):
    """The classes of `diff` for one edit to a committed folder, which is then undone."""
    folder.write(files)
    found = report(folder, "diff --base main")
    folder.run("git checkout -q . && git clean -qfd")
    return {change["class"] for change in found["changes"]}


def test_findings_point_at_the_template_or_the_value_and_are_reported_once(folder):
    chart(folder, SERVER.replace("cache", "cahce"), "upstream: 192.0.2.1\n")
    folder.write({"values-a.yaml": "other: 1\n", "values-b.yaml": "\nupstream: 192.0.2.999\n"})
    assert names(folder) == ["values-a.yaml", "values-b.yaml"]
    assert places(report(folder, "check", status=1), "error") == [("templates/map.yaml", 9), ("values-b.yaml", 2)]
    assert names(folder, "values-b.yaml") == ["values-b.yaml"]
    assert names(folder, "templates/map.yaml") == ["values-a.yaml", "values-b.yaml"]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_edits_reach_literal_text_and_values(folder, saved):
    helpers = '{{ define "cache" -}}\ncahce 30\n{{- end }}\n'
    template = config_map('. {\n    {{- include "cache" . | nindent 8 }}\n    {{ .Values.plugin }}\n    whoami\n}')
    files = {
        "Chart.yaml": CHART,
        "templates/_a.tpl": helpers,
        "templates/map.yaml": template,
        "values.yaml": "plugin: erors\n",
    }
    folder.write({name: saved(text) for name, text in files.items()})
    folder.run("coreplan check --fix --unsafe-fixes")
    assert folder.read("templates/_a.tpl") == saved(helpers.replace("cahce", "cache"))
    assert folder.read("values.yaml") == saved("plugin: errors\n")
    assert folder.read("templates/map.yaml") == saved(template)


def test_merge_adds_lines_to_the_template_and_refuses_computed_text(folder):
    chart(folder, SERVER, "upstream: 192.0.2.1\n")
    folder.write({"corp.overlay": "corp.test:53 {\n    forward . 10.0.0.53\n}\n"})
    folder.run("coreplan merge . --overlay corp.overlay --write")
    corefile = yaml.safe_load(folder.run("helm template dns .").stdout)["data"]["Corefile"]
    assert "corp.test:53 {\n    forward . 10.0.0.53\n}" in corefile
    assert "{{ .Values.upstream }}" in folder.read("templates/map.yaml")

    chart(folder, ". {\n    {{ .Values.plugin | lower }}\n    whoami\n}", "plugin: ERORS\n")
    folder.run("coreplan check --fix --unsafe-fixes", status=1)
    assert folder.read("values.yaml") == "plugin: ERORS\n"


def test_a_new_block_goes_outside_the_loop_that_prints_the_last(folder):
    stubs = "\n{{- range .Values.stubs }}\n{{ . }} {\n    whoami\n}\n{{- end }}"
    chart(folder, SERVER + stubs, "upstream: 192.0.2.1\nstubs: [a.test]\n")
    folder.write({"corp.overlay": "corp.test {\n    forward . 10.0.0.53\n}\n"})
    folder.run("coreplan merge . --overlay corp.overlay --write")
    for stubs in ["null", "{a.test,b.test}"]:
        assert folder.run(f"helm template dns . --set 'stubs={stubs}'").stdout.count("corp.test {") == 1


def test_an_unknown_condition_hides_only_its_own_lines(folder):
    condition = (
        '\n{{- if lookup "v1" "Namespace" "" "corp" }}\ncorp.test {\n    forward . {{ .Values.corp }}\n}\n{{- end }}'
    )
    chart(folder, SERVER + condition, "upstream: 192.0.2.1\ncorp: 10.0.0.1\n")
    folder.run(COMMIT)
    assert not places(report(folder, "check", status=0), "error")
    assert classes_after(folder, {"values.yaml": "upstream: 192.0.2.1\ncorp: 10.0.0.2\n"}) == {"unverified"}
    assert classes_after(folder, {"values.yaml": "# Ours.\nupstream: 192.0.2.1\ncorp: 10.0.0.1\nowner: us\n"}) == set()


def test_a_newly_required_value_counts_wherever_it_is_printed(folder):
    chart(folder, SERVER, "upstream: 192.0.2.1\n")
    folder.run("git init -qb main && git add . && git commit -qm chart")
    labelled = config_map(SERVER) + '# {{ required "give it" .Values.owner }}\n'
    assert classes_after(folder, {"templates/map.yaml": labelled}) == {"unverified"}


@pytest.mark.parametrize(("name", "classes"), [("site-coredns", {"unverified"}), ("coredns-dashboards", set())])
def test_a_new_version_of_a_chart_that_is_not_here(folder, name, classes):
    umbrella = f"name: site\nversion: 1.0.0\ndependencies:\n  - {{name: {name}, version: 2.0.0}}\n"
    folder.write({"site/Chart.yaml": umbrella, "Corefile": ". {\n    whoami\n}\n"})
    folder.run("git init -qb main && git add . && git commit -qm chart")
    assert classes_after(folder, {"site/Chart.yaml": umbrella.replace("2.0.0", "3.0.0")}) == classes


@pytest.mark.parametrize(
    "upstream",
    [
        '{{ required "give it" .Values.missing }}',
        "{{ .Values.missing }}",
        "{{ .Values.missing.deeper }}",
        "{{ getHostByName .Values.upstream }}",
        '{{ include "remote.library" . }}',
        "{{ .Release.Namespace }}",
        '{{ $to := "192.0.2.2" }}{{ if .Capabilities.APIVersions.Has "x" }}{{ $to = "192.0.2.3" }}{{ end }}{{ $to }}',
    ],
)
def test_what_is_not_known_is_no_error_and_no_guess(folder, upstream):
    chart(folder, SERVER.replace("{{ .Values.upstream }}", upstream), "upstream: 192.0.2.1\n")
    found = report(folder, "check", status=0)
    assert "unchecked" in [finding["rule"] for finding in found["findings"]]
    assert not any(address[0].isdigit() for address in upstreams(folder))


@pytest.mark.parametrize(
    "action",
    [
        "{{ range until 1000000000 }}x{{ end }}",
        '{{ define "again" }}{{ include "again" . }}{{ end }}{{ include "again" . }}',
        '{{ $s := "x" }}{{ range until 64 }}{{ $s = print $s $s }}{{ end }}',
        '{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ toYaml $d }}',
        "{{ $l := list }}{{ range until 64 }}{{ $l = list $l $l }}{{ end }}{{ toJson $l }}",
        '{{ repeat 9000000000000 "x" }}',
    ],
)
def test_a_template_past_the_limits_is_unchecked(folder, action):
    chart(folder, f"{action}\n{SERVER}")
    assert {finding["rule"] for finding in report(folder, "check", status=0)["findings"]} == {"unchecked"}


def test_a_value_that_the_environments_file_lacks_is_printed_as_nothing(folder):
    chart(folder, SERVER).write({"values-a.yaml": "upstrem: 192.0.2.1\n"})
    assert places(report(folder, "check", status=1), "error") == [("templates/map.yaml", 8)]
    assert upstreams(folder, "--var Values.upstream=192.0.2.4") == ["192.0.2.4:53"]


def test_a_template_that_helm_cannot_read_is_an_error(folder):
    chart(folder, SERVER + "\n{{ end }}", "upstream: 192.0.2.1\n")
    folder.run("helm template dns .", status=1)
    assert places(report(folder, "check", status=1), "error") == [("templates/map.yaml", 11)]


def test_values_or_output_that_are_no_yaml_are_errors(folder):
    chart(folder, SERVER).write({"Chart.yaml": "name: [\n"})
    assert [file for file, _ in places(report(folder, "check", status=1), "error")] == ["Chart.yaml"]
    chart(folder, SERVER).write({"values-a.yaml": "upstream: [\n"})
    assert [file for file, _ in places(report(folder, "check", status=1), "error")] == ["values-a.yaml"]
    folder.write({"values-a.yaml": "upstream: |\n  192.0.2.1\n  192.0.2.2\n"})
    folder.run("helm template dns . -f values-a.yaml", status=1)
    assert "invalid-file" in [finding["rule"] for finding in report(folder, "check", status=1)["findings"]]


def test_a_separator_may_be_joined_to_the_next_line(folder):
    first = "apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n---\n{{- if true -}}\n"
    chart(folder, SERVER, "upstream: 192.0.2.1\n")
    folder.write({"templates/map.yaml": first + config_map(SERVER) + "{{- end }}\n"})
    assert "forward . 192.0.2.1" in folder.run("helm3 template dns .").stdout
    assert upstreams(folder) == ["192.0.2.1:53"]


def test_recursion_that_an_unknown_value_ends_hides_only_what_it_prints(folder):
    again = '{{ define "again" }}{{ if lookup "v1" "Node" "" . }}{{ include "again" . }}{{ end }}{{ end }}'
    chart(folder, SERVER, "upstream: 192.0.2.1\n")
    folder.write({"templates/other.yaml": again + 'kind: Secret\nmetadata: {name: a{{ include "again" "x" }}}\n'})
    assert upstreams(folder) == ["192.0.2.1:53"]


INSTALLERS = {
    "flux": {
        "release.yaml": "kind: HelmRelease\nmetadata: {name: a}\nspec:\n"
        "  chart: {spec: {chart: ./charts/dns, sourceRef: {kind: GitRepository, name: ops}}}\n"
        "  values: {upstream: 192.0.2.2}\n"
    },
    "argo": {
        "apps/a.yaml": "kind: Application\nmetadata: {name: a}\nspec:\n"
        "  source: {path: charts/dns, helm: {parameters: [{name: upstream, value: 192.0.2.2}]}}\n"
    },
    "argo-set": {
        "apps/a.yaml": "kind: ApplicationSet\nspec:\n  generators: [{list: {elements: [{site: east}]}}]\n"
        "  template:\n    spec: {source: {path: charts/dns, helm: {valueFiles: ['/sites/{{site}}.yaml']}}}\n",
        "sites/east.yaml": "upstream: 192.0.2.2\n",
    },
    "kustomize": {"kustomization.yaml": "helmCharts: [{name: dns, valuesInline: {upstream: 192.0.2.2}}]\n"},
    "helmfile-1": {
        "helmfile.yaml": "releases:\n  - {name: east, chart: ./charts/dns, values: ['{{ .Release.Name }}.yaml']}\n",
        "east.yaml": "upstream: 192.0.2.2\n",
    },
    "terraform": {
        "main.tf": 'resource "helm_release" "coredns" {\n  chart = "${path.module}/charts/dns"\n'
        '  set = [{ name = "upstream", value = "192.0.2.2" }]\n}\n'
    },
    "nested-helmfile": {
        "helmfile.yaml": "helmfiles: [{path: parts/*.yaml, values: [{last: 2}]}]\n",
        "parts/a.yaml": "values: [{last: 3}]\n---\nreleases:\n"
        "  - {name: a, chart: ../charts/dns, set: [{name: upstream, value: '192.0.2.{{ .Values.last }}'}]}\n",
    },
    "helmfile": {
        "helmfile.yaml": "environments:\n  east: {values: [{last: 2}]}\n---\nbases: [parts/all.yaml]\n",
        "parts/all.yaml": "templates:\n  ours: {chart: ./charts/dns, values: ['{{`{{ .Release.Name }}`}}.yaml.gotmpl']}\n"
        "releases:\n  - {name: a, inherit: [{template: ours}]}\n  - {name: b, chart: ./charts/dns, installed: false}\n",
        "a.yaml.gotmpl": "upstream: 192.0.2.{{ .Values.last }}\n",
    },
}


@pytest.mark.parametrize("tool", INSTALLERS)
def test_each_tool_installs_a_chart_of_the_repository(folder, tool):
    own = {"Chart.yaml": CHART, "values.yaml": "upstream: 192.0.2.1\n", "templates/map.yaml": config_map(SERVER)}
    folder.write({f"charts/dns/{name}": text for name, text in own.items()} | INSTALLERS[tool])
    folder.run(COMMIT)
    assert len(names(folder)) == 1
    assert upstreams(folder) == ["192.0.2.2:53"]
    assert classes_after(folder, {"charts/dns/values.yaml": "upstream: 192.0.2.9\n"}) == set()
    assert "broken" in classes_after(
        folder, {"charts/dns/templates/map.yaml": config_map(SERVER.replace("cache", "cahce"))}
    )


SERVERS = {
    "servers": [{"zones": [{"zone": "."}], "port": 53, "plugins": [{"name": "forward", "parameters": ". 192.0.2.1"}]}]
}


def flux_release(version, **spec):
    template = {"spec": {"chart": "coredns", "version": version}}
    release = {
        "kind": "HelmRelease",
        "metadata": {"name": "coredns"},
        "spec": {"chart": template, "values": SERVERS} | spec,
    }
    return {"release.yaml": yaml.dump(release)}


@pytest.mark.parametrize(
    ("version", "release"),
    [
        ("1.29.0", "1.11.1"),
        ("~1.36", "1.11.4"),
        (">=1.20 <1.32", "1.11.1"),
        ("1.47.0", "1.14.6"),
        ("1.x", None),
        ("9.0.0", None),
    ],
)
def test_the_release_is_that_of_the_newest_chart_in_the_range(folder, version, release):
    summary = folder.write(flux_release(version)).run("coreplan check", status=None).stdout
    assert (f"CoreDNS {release} (that of chart" if release else "a guess") in summary


def test_a_post_renderer_patches_the_published_chart(folder):
    patch = config_map(". {\n    forward . 192.0.2.7\n}")
    folder.write(flux_release("1.46.2", postRenderers=[{"kustomize": {"patches": [{"patch": patch}]}}]))
    assert upstreams(folder) == ["192.0.2.7:53"]


def test_set_reaches_into_lists(folder):
    parameters = [{"name": "servers[0].plugins[0].parameters", "value": ". 192.0.2.8"}]
    source = {"chart": "coredns", "helm": {"valuesObject": SERVERS, "parameters": parameters}}
    folder.write({"app.yaml": yaml.dump({"kind": "Application", "spec": {"source": source}})})
    assert upstreams(folder) == ["192.0.2.8:53"]


def test_values_of_another_chart_are_no_variant(folder):
    folder.write(
        {"values.yaml": yaml.dump(SERVERS), "values-proxy.yaml": "image: {tag: 1.8.0}\ncontroller: {}\ntcp: {}\n"}
    )
    assert names(folder) == ["values.yaml"]
