{{- /* Both run while the release's other objects exist, so those need not be hooks, which Helm would leave behind. */ -}}
{{- range $action, $hooks := dict "add" "post-install,post-upgrade,post-rollback" "remove" "pre-delete" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "zone.id" $ }}-{{ $action }}
  namespace: {{ $.Release.Namespace }}
  annotations:
    helm.sh/hook: {{ $hooks }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 1
  activeDeadlineSeconds: 240
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: {{ include "zone.id" $ }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: edit
          image: {{ required "set image" $.Values.image | quote }}
          command: [sh, /zone/edit.sh, {{ $action }}]
          env:
            - name: CONFIG_MAP
              value: {{ $.Values.coredns.configMap | quote }}
            - name: NAMESPACE
              value: {{ $.Values.coredns.namespace | quote }}
            - name: COREDNS_VERSION
              value: {{ $.Values.coredns.version | quote }}
            - name: ANNOTATION
              value: coreplan/{{ include "zone.id" $ }}
            - name: HOME
              value: /tmp
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: zone
              mountPath: /zone
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: zone
          configMap:
            name: {{ include "zone.id" $ }}
        - name: tmp
          emptyDir: {}
{{- end }}
