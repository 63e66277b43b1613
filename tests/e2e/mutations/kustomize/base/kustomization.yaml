resources:
  - deployment.yaml
  - service.yaml
configMapGenerator:
  - name: coredns
    namespace: kube-system
    files:
      - Corefile
      - extra.hosts
