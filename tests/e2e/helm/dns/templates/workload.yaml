apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-dns
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "dns.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "dns.labels" . | nindent 8 }}
      annotations:
        checksum: {{ include (print .Template.BasePath "/configmap.yaml") . | sha256sum }}
        rolled: {{ randAlphaNum 5 | quote }}
    spec:
      dnsPolicy: Default
      containers:
        - name: coredns
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          args: [-conf, /etc/coredns/Corefile]
          volumeMounts: [{name: config, mountPath: /etc/coredns}]
      volumes:
        - name: config
          configMap: {name: {{ .Release.Name }}-dns}
---
apiVersion: v1
kind: Service
metadata:
  name: kube-dns
spec:
  selector: {{ include "dns.labels" . | fromYaml | toJson }}
  ports:
    {{- range ternary (list "UDP" "TCP") (list "UDP") .Values.tcp }}
    - {name: {{ lower . }}, port: 53, targetPort: {{ $.Values.port }}, protocol: {{ . }}}
    {{- end }}
