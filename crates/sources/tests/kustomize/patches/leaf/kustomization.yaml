bases: [../base]
patchesStrategicMerge:
  - merge.yaml
  - |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: gone, namespace: kube-system}
    $patch: delete
patches:
  - target: {name: core.*, labelSelector: "tier in (dns,web),!canary"}
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: any, annotations: {selected: "yes"}}
  - target: {kind: Deployment, labelSelector: tier!=dns}
    patch: '[{"op": "remove", "path": "/spec"}]'
  - target: {kind: Widget}
    patch: |
      apiVersion: example.test/v1
      kind: Widget
      metadata: {name: any}
      spec: {env: [{name: B}], kept: {c: d}, swapped: {$patch: replace, c: d}}
patchesJson6902:
  - target: {version: v1, kind: ConfigMap, name: coredns}
    path: map.json
  - target: {group: apps, version: v1, kind: Deployment, name: coredns}
    patch: |
      - {op: test, path: /metadata/name, value: coredns}
      - {op: replace, path: /spec/replicas, value: 3}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: -quiet}
      - {op: add, path: /spec/template/spec/containers/0/args/0, value: -dns.port=1053}
      - {op: add, path: /metadata/labels/a~1b, value: c}
      - {op: remove, path: /spec/template/spec/containers/0/env/0}
