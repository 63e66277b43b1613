- source:
    kind: ConfigMap
    name: site
    fieldPath: data.resolver
    options: {delimiter: //, index: 1}
  targets:
    - select: {name: coredns, kind: Deployment}
      fieldPaths: ["spec.template.spec.containers.*.env.[name=UP].value"]
    - select: {kind: Deployment}
      fieldPaths: ["spec.template.spec.containers.[name=coredns].env.[name=SPARE].value"]
      options: {create: true}
- source: {kind: ConfigMap, name: site, fieldPath: data.zone}
  targets:
    - select: {kind: Deployment}
      fieldPaths: ["metadata.annotations.[example.test/zones]"]
      options: {delimiter: ",", index: -1}
    - select: {kind: Deployment}
      fieldPaths: ['metadata.annotations.example\.test/zones']
      options: {delimiter: ",", index: 9}
- source: {kind: Deployment}
  targets:
    - select: {kind: Deployment}
      fieldPaths: [metadata.labels.copied]
      options: {create: true}
