apiVersion: builtin
kind: ConfigMapGenerator
metadata: {name: coredns}
files: [Corefile]
