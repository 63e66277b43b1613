apiVersion: v1
kind: ConfigMap
metadata:
  name: coredns
  namespace: kube-system
data:
  Corefile: |
    .:53 {
        errors
        health {
            lameduck 5s
        }
        ready
        # Old clients still ask for this name.
        rewrite name db.corp.internal db.shop.svc.cluster.local
        kubernetes cluster.local in-addr.arpa ip6.arpa {
            pods insecure
            fallthrough in-addr.arpa ip6.arpa
            ttl 30
        }
        hosts /etc/coredns/extra.hosts lan {
            fallthrough
        }
        forward . {$UPSTREAM}
        cache 30
        reload
    }
    partner.test:53 {
        forward . 10.9.0.53
    }
  extra.hosts: |
    10.0.0.9 nas.lan
    10.0.0.10 printer.lan
