replicas: 4
memory: 300Mi
blockGuests: true
upstreams:
  - 10.1.0.53
  - 10.1.0.54
