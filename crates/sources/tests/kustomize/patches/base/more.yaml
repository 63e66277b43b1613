{apiVersion: v1, kind: ConfigMap, metadata: {name: gone}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: local, annotations: {config.kubernetes.io/local-config: "true"}}}
---
{apiVersion: example.test/v1, kind: Widget, metadata: {name: widget}, spec: {env: [{name: A}], kept: {a: b}, swapped: {a: b}}}
