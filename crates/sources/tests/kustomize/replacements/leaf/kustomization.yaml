resources: [../base]
configMapGenerator:
  - name: site
    files: [text=server.txt]
    literals: [resolver=dns://10.0.0.53, tag=1.12.1, zone=c.test]
    options:
      annotations: {config.kubernetes.io/local-config: "true"}
replacements:
  - path: more.yaml
  - source: {kind: ConfigMap, name: site, fieldPath: data.text}
    targets:
      - select: {kind: ConfigMap}
        reject: [{name: site}]
        fieldPaths: [data.Corefile]
  - source: {kind: ConfigMap, name: site, fieldPath: data.tag}
    targets:
      - select: {kind: Deployment}
        fieldPaths: [spec.template.spec.containers.0.image]
        options: {delimiter: ":", index: 1}
