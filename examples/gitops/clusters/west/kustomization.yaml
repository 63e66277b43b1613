resources:
  - ../../base
configMapGenerator:
  - name: coredns
    namespace: kube-system
    behavior: merge
    files:
      - corp.server
