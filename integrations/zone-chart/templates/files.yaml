apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "zone.id" . }}
  namespace: {{ .Release.Namespace }}
data:
  overlay: |
    {{ required "set zone" .Values.zone }}:53 {
        errors
        cache 30
        forward . {{ required "set upstreams" (join " " .Values.upstreams) }}
    }
  edit.sh: |
    {{- .Files.Get "edit.sh" | nindent 4 }}
