{{- /* Anything but one name could add other lines to the Corefile, and the root zone would take every query. */ -}}
{{- if not (regexMatch "^([A-Za-z0-9_][A-Za-z0-9_-]*[.])*[A-Za-z0-9_][A-Za-z0-9_-]*[.]?$" (required "set zone" .Values.zone)) }}
{{- fail "zone must be one domain name, and not the root zone" }}
{{- end }}
{{- range .Values.upstreams }}
{{- if not (regexMatch "^[][A-Za-z0-9.:/_-]+$" .) }}
{{- fail "each of upstreams must be one address" }}
{{- end }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "zone.id" . }}
  namespace: {{ .Release.Namespace }}
data:
  overlay: |
    {{ .Values.zone }}:53 {
        errors
        cache 30
        forward . {{ required "set upstreams" (join " " .Values.upstreams) }}
    }
  edit.sh: |
    {{- .Files.Get "edit.sh" | nindent 4 }}
