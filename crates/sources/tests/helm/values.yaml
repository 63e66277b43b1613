extraConfig:
  import:
    parameters: /etc/coredns/more/*.server
  "#": {}
servers:
  - zones:
      - zone: a.test
      - zone: b.test
        scheme: tls://
    port: 5353
    plugins:
      - name: cache
        parameters: 0
      - name: reload
        parameters: >
          10s
          5s
      - name: hosts
        configBlock: |
          10.0.0.1 a.test

          fallthrough
  - zones:
      - zone: c.test
    plugins:
      - name: cache
        parameters: 30
  - port: 53
