global:
  domain: cluster.local
image: {repository: coredns/coredns, tag: ""}
replicas: 2
port: 53
tcp: true
upstreams: [192.0.2.53]
forward:
  max_concurrent: 1000
cache: {seconds: 30, stale: false}
stubs: {}
hosts: []
zones: false
extra: ""
labels: {}
edge:
  enabled: false
