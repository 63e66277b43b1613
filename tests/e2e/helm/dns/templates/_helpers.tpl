{{- define "dns.labels" -}}
{{ merge (dict "k8s-app" "kube-dns") .Values.labels | toYaml }}
{{- end }}

{{/* The subchart defines this too, and this one wins. */}}
{{- define "dns.cache" -}}
cache {{ .seconds | default 30 }}{{ if .stale }} {
    serve_stale
}{{ end }}
{{- end }}

{{- define "dns.forward" -}}
forward . {{ join " " .to }}
{{- with .options }} {
  {{- range $name, $value := . }}
    {{ $name }}{{ if not (kindIs "bool" $value) }} {{ $value }}{{ end }}
  {{- end }}
}
{{- end }}
{{- end }}
