upstream: 10.0.0.53
