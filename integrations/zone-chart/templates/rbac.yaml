apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "zone.id" . }}
  namespace: {{ .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "zone.id" . }}
  namespace: {{ .Values.coredns.namespace }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ .Values.coredns.configMap | quote }}]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "zone.id" . }}
  namespace: {{ .Values.coredns.namespace }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "zone.id" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "zone.id" . }}
    namespace: {{ .Release.Namespace }}
