resources: [../base]
transformers:
  - transformers.yaml
  - |-
    apiVersion: builtin
    kind: ImageTagTransformer
    metadata: {name: image}
    imageTag: {name: coredns/coredns, newTag: 1.12.1}
