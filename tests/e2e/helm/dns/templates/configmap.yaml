apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-dns
data:
  Corefile: |
    .:{{ .Values.port }} {
        errors
        health {
            lameduck 5s
        }
        ready
        kubernetes {{ .Values.global.domain }}
        {{- with .Values.hosts }}
        hosts {
            {{- range . }}
            {{ .address }} {{ .names | uniq | join " " }}
            {{- end }}
            fallthrough
        }
        {{- end }}
        {{- include "dns.forward" (dict "to" .Values.upstreams "options" .Values.forward) | nindent 8 }}
        {{- if .Values.cache }}
        {{- include "dns.cache" .Values.cache | nindent 8 }}
        {{- end }}
        reload
    }
    {{- range $zone, $servers := .Values.stubs }}
    {{ printf "%s:%v" (trimSuffix "." $zone) $.Values.port }} {
        {{- include "dns.forward" (dict "to" $servers) | nindent 8 }}
    }
    {{- end }}
    {{- if .Values.zones }}
    {{- range $path, $_ := .Files.Glob "zones/*.db" }}
    {{ base $path | trimSuffix ".db" }}:{{ $.Values.port }} {
        file /etc/coredns/{{ base $path }}
    }
    {{- end }}
    {{- end }}
    {{- with .Values.extra }}
    {{- tpl . $ | trim | nindent 4 }}
    {{- end }}
  {{- (.Files.Glob "zones/**").AsConfig | nindent 2 }}
