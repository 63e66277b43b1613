resources:
  - ../base
labels:
  - pairs:
      site: east
images:
  - name: registry.k8s.io/coredns/coredns
    newTag: v1.12.2
replicas:
  - name: coredns
    count: 3
configMapGenerator:
  - name: coredns
    namespace: kube-system
    behavior: merge
    files:
      - partner.server
  - name: site
    literals:
      - resolver=10.1.0.53
patches:
  - path: memory.yaml
replacements:
  - source:
      kind: ConfigMap
      name: site
      fieldPath: data.resolver
    targets:
      - select:
          kind: Deployment
          name: coredns
        fieldPaths:
          - spec.template.spec.containers.[name=coredns].env.[name=UPSTREAM].value
