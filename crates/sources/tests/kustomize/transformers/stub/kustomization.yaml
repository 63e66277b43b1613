apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator: [{name: coredns, behavior: merge, files: [stub.server]}]
labels: [{pairs: {stub: "on"}, includeTemplates: true}]
