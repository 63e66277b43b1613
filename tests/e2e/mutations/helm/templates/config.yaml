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
        {{- if .Values.blockGuests }}
        acl {
            block net 192.168.0.0/16
        }
        {{- end }}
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
        forward . {{ join " " .Values.upstreams }}
        cache {{ .Values.cache }}
        reload
    }
    {{- include "dns.stubZones" . | nindent 4 }}
  extra.hosts: |
    {{- range .Values.hosts }}
    {{ . }}
    {{- end }}
