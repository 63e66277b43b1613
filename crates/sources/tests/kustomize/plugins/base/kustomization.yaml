resources: [dns.yaml]
generators: [generator.yaml]
