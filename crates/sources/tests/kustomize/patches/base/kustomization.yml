namespace: kube-system
resources: [map.yaml, workload.yaml, more.yaml]
