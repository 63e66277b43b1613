apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  old.server: null
  new.server: |
    new.test {
        whoami
    }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns}
spec:
  template:
    spec:
      containers:
        - name: coredns
          env: [{name: D, value: d}, {name: E, value: e}, {name: C, value: z}, {name: A, $patch: delete}]
          ports: [{containerPort: 53, protocol: TCP, hostPort: 53}, {containerPort: 9153, protocol: TCP}]
          volumeMounts: [{name: extra, mountPath: /extra}]
      volumes:
        - {name: extra, emptyDir: {}}
