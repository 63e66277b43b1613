- hosts: dns
  gather_facts: false
  roles:
    - coredns
