{{- define "dns.cache" }}never printed{{ end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Chart.Name }}
data:
  Corefile: |
    {{ .Values.global.domain }} {
        forward . {{ .Values.upstream }}
        {{- include "dns.cache" .Values.cache | nindent 8 }}
    }
