//! Ansible's roles and templates. `tests/e2e/test_ansible.py` compares their rendering with Ansible's own.

mod common;

use std::sync::Arc;

use common::{as_saved, marked, searched};
use coreplan_sources::{Configuration, Files, MemoryFiles, Settings, discover, lower};
use coreplan_syntax::{Edit, Grade};

const TEMPLATE: &str = "roles/dns/templates/Corefile.j2";
const TASKS: (&str, &str) = (
    "roles/dns/tasks/main.yml",
    "- template: src=Corefile.j2 dest=/etc/coredns/Corefile\n",
);
const PLAYBOOK: (&str, &str) = ("site.yml", "- hosts: dns\n  roles: [dns]\n");

fn role(template: &str, defaults: &str) -> Configuration {
    let mut found = searched(&[
        TASKS,
        (TEMPLATE, template),
        ("roles/dns/defaults/main.yml", defaults),
    ]);
    assert_eq!(found.len(), 1, "{template}");
    found.remove(0)
}

fn holes(configuration: &Configuration) -> Vec<String> {
    let text = configuration.text();
    text.text()
        .holes
        .iter()
        .map(|hole| text.content()[hole.range.clone()].to_string())
        .collect()
}

#[test]
fn a_fault_is_marked_in_the_template_or_in_the_value() {
    for (template, defaults, mark) in [
        (
            ". {\n{% if on %}\n  cach 5\n{% endif %}\n}\n",
            "'on': yes\n",
            "cach",
        ),
        (
            ". {\n  {{ plugin }} 5\n}\n",
            "plugin: '{{ other }}'\nother: cach\n",
            "{{ plugin }}",
        ),
        (
            ". {\n  {{ more | indent(2) }}\n}\n",
            "more: |\n  log\n  cach 5\n",
            "cach",
        ),
    ] {
        for (template, defaults) in as_saved(template).iter().zip(as_saved(defaults)) {
            assert_eq!(
                marked(&role(template, &defaults), Grade::Fatal),
                [mark],
                "{template}"
            );
        }
    }
}

#[test]
fn what_only_a_run_could_tell_is_a_hole_of_its_own_size() {
    let defaults = "fact: '{{ ansible_default_ipv4.address }}'\nmixed: [a, '{{ fact }}']\ntable: {known: a, fact: '{{ fact }}'}\nloop1: '{{ loop2 }}'\nloop2: '{{ loop1 }}'\nsecret: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  00\n";
    for (before, unknown) in [
        ("", "{{ fact | default('a') }}"),
        ("", "{{ fact is defined }}"),
        ("", "{{ mixed | join(' ') }}"),
        ("", "{{ mixed | sort | first }}"),
        ("", "{{ 'b' in mixed }}"),
        ("", "{{ mixed == ['a', 'b'] }}"),
        (
            "",
            "{{ table | dict2items | selectattr('value', 'eq', 'b') | list | length }}",
        ),
        ("", "{{ lookup('env', 'HOME') }}"),
        ("", "{{ 'a' | no_such_filter }}"),
        ("", "{{ absent }}"),
        ("", "{{ loop1 }}"),
        ("", "{{ secret }}"),
        ("", "{% if absent %}a{% else %}b{% endif %}"),
        ("", "{% if false %}a{% elif fact %}b{% endif %}"),
        ("", "{% for each in absent %}{{ each }}{% endfor %}"),
        ("{% set own = fact %}", "{{ own | default('a') }}"),
        (
            "{% set own = [] %}{% set _ = own.append(1) %}",
            "{{ own | length }}",
        ),
        ("{% macro own() %}{{ fact }}{% endmacro %}", "{{ own() }}"),
    ] {
        let found = role(
            &format!("{before}. {{\n  log {{{{ table.known }}}} {unknown} \n  cach 5\n}}\n"),
            defaults,
        );
        assert_eq!(holes(&found), [unknown]);
        assert!(found.text().content().contains("log a "), "{unknown}");
        assert_eq!(marked(&found, Grade::Fatal), ["cach"], "{unknown}");
    }
}

#[test]
fn hosts_that_agree_share_a_configuration() {
    let names = |more: &[(&str, &str)]| -> Vec<String> {
        let files = [
            TASKS,
            PLAYBOOK,
            (TEMPLATE, ". {\n  forward . {{ to }}\n}\n"),
            ("group_vars/all.yml", "to: 10.0.0.1\n"),
        ];
        let found = searched(&[&files, more].concat());
        found
            .iter()
            .map(|found| found.name.replace(TEMPLATE, ""))
            .collect()
    };
    for inventory in as_saved("[dns]\nns[1:2]\nns3 to=10.0.0.2 # west\n\n[web]\nwww to=10.0.0.3\n")
    {
        assert_eq!(names(&[("hosts", &inventory)]), [":ns1+ns2", ":ns3"]);
    }
    assert_eq!(names(&[]), [""]);
    assert_eq!(
        names(&[("group_vars/edge.yml", "to: 10.0.0.2\n")]),
        [":dns", ":edge"]
    );
}

#[test]
fn manifests_are_rendered_with_their_workload() {
    let tasks = "- command: {cmd: kubectl apply -f -, stdin: \"{{ lookup('template', item) }}\"}\n  loop: '{{ manifests }}'\n";
    let defaults = "manifests: [map.yml.j2, pod.yml.j2]\nversion: 1.9.4\nresolver: \"{{ '10.233.0.0/18' | ansible.utils.ipaddr('net') | ansible.utils.ipaddr(3) | ansible.utils.ipaddr('address') }}\"\n";
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: coredns}\ndata:\n  Corefile: |\n    . {\n{% if ansible_os_family == 'Debian' %}\n      log\n{% endif %}\n      forward . {{ resolver }}\n    }\n";
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: coredns}\nspec:\n  containers:\n  - image: coredns/coredns:{{ version }}\n    args: [-conf, /etc/coredns/Corefile]\n    volumeMounts: [{name: a, mountPath: /etc/coredns}]\n  volumes: [{name: a, configMap: {name: coredns}}]\n";
    let found = searched(&[
        ("roles/dns/tasks/main.yml", tasks),
        ("roles/dns/defaults/main.yml", defaults),
        ("roles/dns/templates/map.yml.j2", map),
        ("roles/dns/templates/pod.yml.j2", pod),
    ]);
    let [found] = &found[..] else {
        panic!("{} configurations", found.len())
    };
    assert_eq!(found.release.release.to_string(), "1.9.4");
    assert!(found.text().content().contains("forward . 10.233.0.3\n"));
    assert_eq!(holes(found).len(), 1);
}

#[test]
fn a_variable_states_the_release_and_can_be_edited() {
    let stated = role(
        ". {\n}\n",
        "coredns_version: 1.11.1\ncoredns_image_tag: '{{ coredns_version }}'\n",
    )
    .release
    .stated
    .unwrap();
    let files = lower(vec![(stated, Edit::new(0..6, "1.12.1"))]).unwrap();
    assert!(files[0].1.starts_with("coredns_version: 1.12.1\n"));
}

#[test]
fn an_edit_reaches_literal_text_unless_a_loop_repeats_it() {
    let template =
        ". {\n  cache 5\n}\n{% for zone in zones %}\n{{ zone }} {\n  log\n}\n{% endfor %}\n";
    let text = role(template, "zones: [a.test, b.test]\n").text();
    let edited = |at: usize, length: usize, new: &str| {
        lower(vec![(text.clone(), Edit::new(at..at + length, new))])
    };
    let at = |word| text.content().find(word).unwrap();
    assert_eq!(
        edited(at("5"), 1, "30").unwrap()[0].1,
        template.replace('5', "30")
    );
    assert_eq!(
        edited(text.content().len(), 0, "c.test {\n}\n").unwrap()[0].1,
        format!("{template}c.test {{\n}}\n")
    );
    assert!(
        edited(at("log"), 3, "errors")
            .unwrap_err()
            .message()
            .contains("repeats")
    );
}

#[test]
fn runaway_templates_are_not_rendered() {
    let long_line = format!(
        "{{% for a in range(50000) %}}{}{{% endfor %}}",
        "# text\n".repeat(20_000)
    );
    for template in [
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{% set n = namespace(text='ab') %}{% for a in range(60) %}{% set n.text = n.text ~ n.text %}{% endfor %}",
        &long_line,
    ] {
        let files: Arc<dyn Files> = Arc::new(
            [TASKS, (TEMPLATE, template)]
                .into_iter()
                .collect::<MemoryFiles>(),
        );
        let found = discover(&files, &[".".into()], &Settings::default()).unwrap();
        assert!(found.unread[0].cause.diagnostic().message.contains("steps"));
    }
}

/// The files in which a search met something that it could not read.
fn unread_files(files: &[(&str, &str)]) -> Vec<String> {
    let files: Arc<dyn Files> = Arc::new(files.iter().copied().collect::<MemoryFiles>());
    let found = discover(&files, &[".".into()], &Settings::default()).unwrap();
    found
        .unread
        .into_iter()
        .flat_map(|unread| unread.files)
        .collect()
}

#[test]
fn an_empty_tag_leaves_its_template_unread() {
    let template = "# {{}} {{ a }}\n. {\n  whoami\n}\n";
    assert_eq!(unread_files(&[TASKS, (TEMPLATE, template)]), [TEMPLATE]);
}

#[test]
fn a_template_that_fails_for_one_inventory_is_reported_though_another_renders_it() {
    let files = [
        TASKS,
        PLAYBOOK,
        (TEMPLATE, ". {\n  log {{ 'a' * length }}\n}\n"),
        ("inventory/small.ini", "[dns]\nns1 length=1\n"),
        ("inventory/large.ini", "[dns]\nns2 length=99999999\n"),
    ];
    assert_eq!(unread_files(&files), [TEMPLATE]);
}

#[test]
fn an_invalid_manifest_is_reported_whatever_the_length_of_its_unknown_line() {
    // The comment that takes the place of such a line has a character of several bytes.
    for padding in 0..8 {
        let line = format!("  {{{{ a{} }}}}", "a".repeat(padding));
        let template = format!("apiVersion: v1\n  Corefile: |\nkind: Deployment\n{line}\n");
        let tasks = "- template: {src: Corefile.j2, dest: /etc/dns.yaml}\n";
        let unread = unread_files(&[(TASKS.0, tasks), (TEMPLATE, &template)]);
        assert!(unread.iter().any(|file| file == TEMPLATE), "{line}");
    }
}
