- name: Fall back on the host's own resolvers
  ansible.builtin.set_fact:
    upstreams: [/etc/resolv.conf]
  when: upstreams | length == 0

- name: Write the Corefile
  ansible.builtin.template:
    src: Corefile.j2
    dest: "{{ playbook_dir }}/{{ inventory_hostname }}.out"
  vars:
    forward_to: >-
      {%- if upstreams | length > 1 -%}
      {{ upstreams | sort | join(' ') }}
      {%- else -%}
      {{ upstreams[0] }}
      {%- endif -%}
