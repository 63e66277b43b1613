"""What coreplan makes of Terraform modules, beside what OpenTofu makes of them."""

import json
import random
import shutil

import pytest
from conftest import ROOT

# A merge of nothing prints the Corefile byte for byte.
COREFILE = "coreplan merge . --overlay /dev/null --emit corefile"
FIXTURE = ROOT / "tests/e2e/terraform"
CONFIG_MAP = 'resource "kubernetes_config_map_v1" "dns" {\n  metadata {\n    name = "coredns"\n  }\n  data = { Corefile = local.corefile }\n}\n'
OUTPUT = 'output "corefile" {\n  value = local.corefile\n}\n'


def compare(folder, values=None):
    """OpenTofu gets the module without the resource that would need a provider."""
    folder.run(f"rm -f dns.tf && tofu get && tofu apply -auto-approve {f'-var-file {values}' if values else ''}")
    real = folder.run("tofu output -raw corefile").stdout
    folder.write({"dns.tf": CONFIG_MAP})
    assert folder.run(f"{COREFILE} {f'--values {values}' if values else ''}").stdout.split("\n") == real.split("\n")


def test_seeded_values_give_the_same_corefile(folder):
    shutil.copytree(FIXTURE, folder.path, dirs_exist_ok=True)
    compare(folder)
    chance = random.Random(1)

    def addresses():
        return [f"10.{chance.randrange(12)}.0.53" for _ in range(chance.randrange(3))]

    def some(entries):
        return dict(chance.sample(sorted(entries.items()), chance.randint(0, len(entries))))

    for number in range(10):
        zones = {
            name: {"servers": addresses()} | some({"cache": chance.choice([0, 5, "60"]), "tcp": chance.random() < 0.5})
            for name in ("corp.test", "lab.test", "b.test")
        }
        hosts = some({"nas": "10.0.0.9", "db": "10.0.0.8"})
        values = {"zones": some(zones), "hosts": hosts, "upstreams": addresses()}
        values |= some({"log": chance.choice([True, "false"]), "domain": "k8s.test", "network": "172.16.0.0/12"})
        as_hcl = "".join(f"{name} = {json.dumps(value)}\n" for name, value in values.items())
        name, text = ("case.tfvars", as_hcl) if number % 2 else ("case.tfvars.json", json.dumps(values))
        compare(folder.write({name: text}), name)


def test_expressions_have_the_same_values(folder):
    expressions = (FIXTURE / "expressions.txt").read_text().splitlines()
    lines = "".join(f"# {number} ${{jsonencode({expression})}}\n" for number, expression in enumerate(expressions, 1))
    compare(folder.write({"main.tf": f"locals {{\n  corefile = <<EOT\n{lines}. {{\n}}\nEOT\n}}\n{OUTPUT}"}))


def test_seeded_templates_lose_the_same_white_space(folder):
    chance = random.Random(2)

    def tag(mark, code):
        return f"{mark}{{{chance.choice(['', '~'])} {code} {chance.choice(['', '~'])}}}"

    def body(depth):
        parts = []
        for _ in range(chance.randint(1, 4)):
            parts.append(chance.choice(["", " ", "\n  ", "\n    ", "\n\n  ", " \n   ", "\n"]))
            kind = chance.randrange(4 if depth else 2)
            if kind < 2:
                parts.append(["word", tag("$", '"value"')][kind])
            elif kind == 2:
                condition = tag("%", f"if {chance.choice(['true', 'false'])}")
                parts += [condition, body(depth - 1), tag("%", "else"), body(depth - 1), tag("%", "endif")]
            else:
                parts += [tag("%", "for x in [1, 2]"), body(depth - 1), tag("%", "endfor")]
        return "".join(parts) + chance.choice(["", "\n  "])

    files, values = {}, []
    for number in range(100):
        text = f"    start{body(2)}\n"
        files[f"{number}.tftpl"] = text
        values += [f"<<-EOT\n{text}  EOT\n", f"<<EOT\n{text}EOT\n", json.dumps(text).replace('\\"', '"')]
        values.append(f'templatefile("{number}.tftpl", {{}})')
    lines = ",\n".join(f'"# {number} ${{jsonencode({value})}}"' for number, value in enumerate(values))
    compare(
        folder.write(
            files | {"main.tf": f'locals {{\n  corefile = join("\\n", [{lines}, ". {{\\n}}\\n"])\n}}\n{OUTPUT}'}
        )
    )


ADDON = """\
variable "upstream" {}
variable "bucket" {}

resource "aws_instance" "resolver" {
  subnet_id = local.subnet
  tags      = { team = "network" }
}

resource "aws_s3_bucket" "logs" {
  bucket = var.bucket
}

module "eks" {
  source             = "terraform-aws-modules/eks/aws"
  name               = "east"
  kubernetes_version = "1.33"
  node_groups        = { small = 2 }
}

locals {
  subnet = "subnet-1"
}

resource "aws_eks_addon" "dns" {
  count        = data.aws_ssm_parameter.switch.value == "on" ? 1 : 0
  cluster_name = module.eks.cluster_name
  addon_name   = "coredns"
  configuration_values = jsonencode({
    corefile = <<-EOT
      .:53 {
          ready
          forward . ${var.upstream}
      }
      corp.test:53 {
          forward . ${aws_instance.resolver.private_ip}
      }
    EOT
  })
}
"""
VALUES = 'upstream = "192.0.2.53"\nbucket = "logs"\n'


@pytest.mark.parametrize(
    ("file", "old", "new", "classes"),
    [
        ("main.tf", "subnet-1", "subnet-2", {"unverified"}),
        ("main.tf", '== "on"', '== "off"', {"unverified"}),
        ("main.tf", '"network"', '"platform"', set()),
        ("main.tf", "small = 2", "small = 3", set()),
        ("prod.tfvars", "logs", "audit", set()),
        # The two files gave one configuration, and now give two.
        ("prod.tfvars", ".53", ".54", {"rerouted"}),
        ("test.tfvars", ".53", ".54", {"rerouted"}),
    ],
)
def test_an_edit_counts_if_the_corefile_depends_on_it(folder, file, old, new, classes):
    files = {"main.tf": ADDON, "prod.tfvars": VALUES, "test.tfvars": VALUES}
    folder.write({f"old/{name}": text for name, text in files.items()})
    folder.write({f"new/{name}": text for name, text in (files | {file: files[file].replace(old, new)}).items()})
    for sides in ("old new", "new old"):
        changes = json.loads(folder.run(f"coreplan diff {sides} --format json", status=int(bool(classes))).stdout)[
            "changes"
        ]
        assert {change["class"] for change in changes} == classes


def test_one_of_two_equal_environments_loses_its_add_on(folder):
    main = ADDON.replace('data.aws_ssm_parameter.switch.value == "on"', "var.on") + 'variable "on" { default = true }\n'
    files = {"main.tf": main, "prod.tfvars": VALUES, "test.tfvars": VALUES}
    folder.write({f"{side}/{name}": text for side in ("old", "new") for name, text in files.items()})
    folder.write({"new/prod.tfvars": VALUES + "on = false\n"})
    assert "prod.tfvars" in folder.run("coreplan diff old new --fail-on lost", status=1).stdout


def test_a_real_plan_has_two_sides_and_values_that_are_not_known_yet(folder):
    """The built-in `terraform_data` stands in for the resource, whose provider is not installed."""

    def plan(upstream):
        manifest = f'"kind: ConfigMap\\nmetadata: {{name: coredns}}\\ndata:\\n  Corefile: |\\n    . {{\\n      forward . {upstream}\\n    }}\\n"'
        resolver = 'resource "terraform_data" "resolver" {\n}\n' if "resolver" in upstream else ""
        folder.write(
            {"main.tf": f'resource "terraform_data" "dns" {{\n  input = yamldecode({manifest})\n}}\n{resolver}'}
        )
        text = folder.run("tofu plan -out plan >&2 && tofu show -json plan").stdout
        return text.replace('"terraform_data"', '"kubernetes_manifest"').replace('"input"', '"manifest"')

    plan("192.0.2.53")
    folder.run("tofu apply plan")
    for upstream, classes in [
        ("192.0.2.53", set()),
        ("192.0.2.54", {"rerouted"}),
        ("${terraform_data.resolver.id}", {"unverified"}),
    ]:
        report = folder.run("coreplan diff - --format json", stdin=plan(upstream), status=int(bool(classes))).stdout
        assert {change["class"] for change in json.loads(report)["changes"]} == classes
