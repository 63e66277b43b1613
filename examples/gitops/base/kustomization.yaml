namespace: kube-system
resources:
  - coredns.yaml
