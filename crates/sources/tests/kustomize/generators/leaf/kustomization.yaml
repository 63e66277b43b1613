resources: [../base, plain.yaml]
namePrefix: edge-
configMapGenerator:
  - name: coredns
    behavior: merge
    literals:
      - |
        b.server=c.test {
            whoami
        }
  - {name: replaced, behavior: replace, envs: [dns.env], options: {annotations: {by: leaf}}}
  - {name: unhashed, behavior: merge, literals: [two=dos], options: {disableNameSuffixHash: true}}
  - {name: plain, behavior: merge, literals: [two=dos]}
patches:
  - target: {kind: Deployment}
    patch: '[{"op": "add", "path": "/spec/template/spec/containers/0/envFrom", "value": [{"configMapRef": {"name": "replaced"}}]}]'
