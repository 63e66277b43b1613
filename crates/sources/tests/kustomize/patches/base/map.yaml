apiVersion: v1
kind: ConfigMap
metadata: {name: coredns}
data:
  Corefile: |
    . {
        forward . 10.0.0.1
    }
    import *.server
  old.server: "old.test {\n whoami\n}"
