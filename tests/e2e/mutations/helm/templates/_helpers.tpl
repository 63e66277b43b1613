{{- define "dns.stubZones" -}}
{{- range $zone, $server := .Values.stubZones }}
{{ $zone }}:53 {
    forward . {{ $server }}
}
{{- end }}
{{- end }}
