apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      example.test/networks: |-
        [{
            "name": "spare",
            "ips": ["10.244.1.7"]
        }]
      example.test/note: 'spare: a line that kubectl folds, since it is longer than
        eighty characters, isn''t it'
    creationTimestamp: "2026-01-05T10:00:00Z"
    generateName: spare-
    labels:
      app: web
    name: web-0
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: spare
    uid: 0b0e0000-0001
  spec:
    containers:
    - command:
      - |
        greet() {
          echo "spare é 😀"
        }

        items:
        - apiVersion: v1
        ---
      env:
      - name: SPARE
        value: "a\tb \\ \" } ] \
          \ c"
      image: example.test/spare:1
      name: app
      resources: {}
    dnsConfig:
      options:
      - name: ndots
        value: "2"
      searches:
      - office.test
    dnsPolicy: ClusterFirst
    hostAliases:
    - hostnames:
      - pinned.test
      ip: 192.0.2.9
    nodeName: spare
    securityContext: {}
    subdomain: null
    volumes: []
  status:
    conditions:
    - lastProbeTime: null
      message: spare
    phase: Running
    podIP: 10.244.1.7
    podIPs:
    - ip: 10.244.1.7
    qosClass: spare
- apiVersion: v1
  kind: Pod
  metadata:
    deletionTimestamp: "2026-01-05T11:00:00Z"
    name: agent
    namespace: shop
    uid: 0b0e0000-0002
  spec:
    containers:
    - image: example.test/spare:1
      name: agent
    dnsPolicy: ClusterFirstWithHostNet
    hostNetwork: true
  status:
    podIPs:
    - ip: 192.0.2.11
- apiVersion: v1
  kind: Pod
  metadata:
    name: done
    namespace: shop
  spec:
    restartPolicy: spare
  status:
    phase: Succeeded
    podIP: 10.244.1.9
- apiVersion: v1
  data:
    Corefile: |
      .:53 {
          cache 30 # coreplan: ignore[no-such-rule]
          template ANY ANY office.test {
              rcode NOERROR
          }
          kubernetes cluster.local in-addr.arpa {
              pods verified
              endpoint_pod_names
              fallthrough in-addr.arpa
          }
          forward . 192.0.2.53
          hosts {
              192.0.2.8 nas.test
              fallthrough
          }
      }
  kind: ConfigMap
  metadata:
    name: coredns
    namespace: kube-system
    uid: 0b0e0000-0003
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: shop
    namespace: shop
    uid: 0b0e0000-0004
  spec:
    replicas: 2
    template:
      metadata:
        labels:
          app: shop
      spec:
        containers:
        - image: example.test/spare:1
          name: app
        dnsConfig:
          searches:
          - branch.office.test
- apiVersion: batch/v1
  kind: CronJob
  metadata:
    name: report
    namespace: shop
    uid: 0b0e0000-0005
  spec:
    jobTemplate:
      spec:
        template:
          spec:
            dnsConfig:
              searches:
              - nightly.office.test
    schedule: spare
- apiVersion: v1
  kind: Pod
  metadata:
    labels:
      k8s-app: kube-dns
    name: dns-1
    namespace: kube-system
    ownerReferences:
    - kind: ReplicaSet
      name: dns
    uid: 0b0e0000-0006
  spec:
    containers:
    - image: example.test/dns:1
      name: dns
  status:
    containerStatuses:
    - name: dns
      ready: false
      state:
        waiting:
          reason: CrashLoopBackOff
    phase: Running
- apiVersion: v1
  kind: Service
  metadata:
    name: web
    namespace: shop
    uid: 0b0e0000-0007
  spec:
    clusterIP: None
    ports:
    - name: http
      port: 80
- addressType: IPv4
  apiVersion: discovery.k8s.io/v1
  endpoints:
  - addresses:
    - 10.244.1.7
    conditions:
      ready: true
      serving: true
    hostname: first
    nodeName: spare
    targetRef:
      kind: Pod
      name: web-0
      uid: spare
    zone: north
  - addresses:
    - 10.244.1.8
    conditions:
      ready: false
  kind: EndpointSlice
  metadata:
    labels:
      kubernetes.io/service-name: web
    name: web-x1
    namespace: shop
    uid: 0b0e0000-0008
  ports:
  - name: http
    port: 8080
    protocol: TCP
- apiVersion: v1
  kind: Endpoints
  metadata:
    name: db
    namespace: shop
    uid: 0b0e0000-0009
  subsets:
  - addresses:
    - hostname: primary
      ip: 10.244.2.1
      nodeName: spare
      targetRef:
        name: db-0
    notReadyAddresses:
    - ip: spare
    ports:
    - port: 5432
- apiVersion: v1
  kind: Node
  metadata:
    name: node-1
    uid: 0b0e0000-0010
  status:
    images:
    - names:
      - example.test/spare:1
kind: List
metadata:
  resourceVersion: ""
