apiVersion: v2
name: dns
version: 0.1.0
appVersion: 1.12.1
dependencies:
  - {name: cache, version: 0.1.0, alias: edge, condition: edge.enabled}
