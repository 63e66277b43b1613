//! Jinja templates, with Ansible's filters, inventories, variables and playbooks, and the systemd units that they render.
#![no_main]

use coreplan_fuzz::{assert_reads, split_among};

const PLAYBOOK: &str = "- hosts: dns
  vars: {truth: on, octal: 010, table: {b: [1, two], a: {x: 1}}, listed: '{{ table.b + [3] }}'}
  tasks:
    - template: {src: Corefile.j2, dest: /etc/coredns/Corefile}
";

const SITE: [(&str, &str); 2] = [("site.yml", PLAYBOOK), ("inventory.ini", "[dns]\nns1\n")];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert_reads(&split_among(bytes, "templates/Corefile.j2", &SITE));
});
