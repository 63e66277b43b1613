"""The Terraform and Ansible recipes, under real OpenTofu and Ansible."""

import json

import recipes
from conftest import ROOT


def test_the_external_data_source_gives_the_add_on_its_values(folder):
    # The provider was installed under the name that Terraform gives it.
    source = 'terraform {\n required_providers {\n external = { source = "registry.terraform.io/hashicorp/external" }\n}\n}\n'
    folder.write(recipes.files("main.tf", "corp.overlay") | {"providers.tf": source})
    folder.run(f"tofu init -plugin-dir {ROOT}/.tools/terraform-provider-external/plugins && tofu apply -auto-approve")
    values = json.loads(folder.run("tofu output -raw configuration_values").stdout)
    assert list(values) == ["corefile"]
    assert "forward corp.internal 10.0.0.53" in values["corefile"] and "kubernetes" in values["corefile"]
    refused = folder.write({"corp.overlay": "cache {\n    no_such_option\n}\n"}).run("tofu plan -no-color", status=1)
    assert "no_such_option" in refused.stderr


def test_ansible_keeps_the_old_file_if_the_new_would_not_start(folder):
    folder.env |= {"ANSIBLE_HOME": str(folder.path), "ANSIBLE_REMOTE_TMP": str(folder.path), "LC_ALL": "C.UTF-8"}
    variables = f"-e coredns_folder={folder.path} -e 'ansible_python_interpreter={{{{ansible_playbook_python}}}}'"
    play = f"ansible-playbook --inventory localhost, --connection local {variables} playbook.yml"
    folder.write(recipes.files("playbook.yml") | {"Corefile.j2": recipes.SOUND}).run(play)
    assert "not-in-release" in folder.write({"Corefile.j2": recipes.BROKEN}).run(play, status=2).stdout
    assert folder.read("Corefile") == recipes.SOUND
