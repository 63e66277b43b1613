upstream: 192.0.2.1
cache: {seconds: 5, stale: true}
