apiVersion: apps/v1
kind: Deployment
metadata:
  name: coredns
  annotations:
    example.test/zones: a.test,b.test
spec:
  replicas: 1
  selector:
    matchLabels: {app: dns}
  template:
    metadata:
      labels: {app: dns}
    spec:
      containers:
        - name: coredns
          image: coredns/coredns:1.11.1
          args: [-conf, /etc/coredns/Corefile]
          env:
            - {name: UPSTREAM, value: unset}
            - {name: ZONE, value: unset}
          volumeMounts:
            - {name: config, mountPath: /etc/coredns}
      volumes:
        - name: config
          configMap: {name: coredns}
