resources: [map.yaml, workload.yaml, access.yaml]
nameSuffix: -a
images: [{name: registry.k8s.io/coredns/coredns, newName: mirror.test:5000/coredns/coredns}]
