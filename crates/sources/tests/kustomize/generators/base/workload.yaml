apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, labels: {tier: dns}}
spec:
  selector: {matchLabels: {app: dns}}
  template:
    metadata: {labels: {app: dns}}
    spec:
      serviceAccountName: coredns
      containers:
        - name: coredns
          image: registry.k8s.io/coredns/coredns:v1.11.3
          args: [-conf, /etc/coredns/Corefile]
          env: [{name: A, value: a}, {name: B, value: b}, {name: C, value: c}]
          ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53, protocol: TCP}]
          volumeMounts: [{name: config, mountPath: /etc/coredns}]
      volumes:
        - {name: config, configMap: {name: coredns}}
