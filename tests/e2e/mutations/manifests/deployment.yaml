apiVersion: apps/v1
kind: Deployment
metadata:
  name: coredns
  namespace: kube-system
  labels:
    team: platform
spec:
  replicas: 2
  revisionHistoryLimit: 5
  selector:
    matchLabels:
      k8s-app: kube-dns
  template:
    metadata:
      labels:
        k8s-app: kube-dns
    spec:
      priorityClassName: system-cluster-critical
      dnsPolicy: Default
      tolerations:
        - key: CriticalAddonsOnly
          operator: Exists
      containers:
        - name: coredns
          image: registry.k8s.io/coredns/coredns:v1.12.1
          args:
            - -conf
            - /etc/coredns/Corefile
          env:
            - name: UPSTREAM
              value: 10.0.0.53
          resources:
            limits:
              memory: 170Mi
            requests:
              cpu: 100m
          volumeMounts:
            - name: config
              mountPath: /etc/coredns
      volumes:
        - name: config
          configMap:
            name: coredns
