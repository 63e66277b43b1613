apiVersion: v1
kind: ConfigMap
metadata:
  name: coredns-custom
  namespace: kube-system
data:
  corp.server: |
    corp.internal:53 {
        errors
        cache 30
        forward . 10.0.0.53 10.0.0.54
    }
  wiki.override: |
    rewrite name exact wiki.corp.internal web.shop.svc.cluster.local
