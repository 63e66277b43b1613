resources: [workload.yaml]
generatorOptions: {labels: {from: base}}
configMapGenerator:
  - name: coredns
    files: [Corefile, a.server=zones/a.txt]
    literals: ['b.server="b.test { whoami }"']
  - {name: replaced, literals: [one=uno, two=dos]}
  - {name: unhashed, literals: [one=uno]}
