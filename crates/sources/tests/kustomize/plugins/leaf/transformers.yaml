apiVersion: builtin
kind: PatchTransformer
metadata: {name: upstream}
path: patch.yaml
target: {kind: Deployment}
---
apiVersion: builtin
kind: ReplicaCountTransformer
metadata: {name: replicas}
replica: {name: coredns, count: 4}
fieldSpecs: [{path: spec/replicas, kind: Deployment, create: true}]
---
apiVersion: builtin
kind: LabelTransformer
metadata: {name: labels}
labels: {site: east}
fieldSpecs:
  - {path: metadata/labels, create: true}
  - {path: spec/template/metadata/labels, kind: Deployment}
---
apiVersion: builtin
kind: PrefixSuffixTransformer
metadata: {name: prefix}
prefix: east-
fieldSpecs: [{path: metadata/name}]
---
apiVersion: builtin
kind: NamespaceTransformer
metadata: {name: namespace, namespace: dns}
fieldSpecs: [{path: metadata/namespace, create: true}]
