apiVersion: v1
kind: ConfigMap
metadata:
  name: coredns-custom
  namespace: kube-system
data:
  ingress.override: |
    rewrite name regex ^[a-z-]+\.dev\.example\.test\.$ traefik.kube-system.svc.cluster.local
