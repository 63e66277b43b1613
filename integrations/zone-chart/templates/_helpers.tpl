{{- /* Unique among the releases of every namespace, since the Role is not in the release's own. */ -}}
{{- define "zone.id" -}}
zone-{{ .Release.Name | trunc 40 | trimAll "-." }}-{{ printf "%s/%s" .Release.Namespace .Release.Name | sha256sum | trunc 8 }}
{{- end -}}
