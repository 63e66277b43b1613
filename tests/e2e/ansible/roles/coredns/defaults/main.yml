dns_domain: "{{ cluster_name }}"
dns_log: no
dns_zones: []
dns_options: {}
dns_cache: |
  cache 30
