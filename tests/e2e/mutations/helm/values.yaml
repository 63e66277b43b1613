replicas: 2
memory: 170Mi
upstreams:
  - 10.0.0.53
cache: 30
blockGuests: false
stubZones:
  partner.test: 10.9.0.53
hosts:
  - 10.0.0.9 nas.lan
