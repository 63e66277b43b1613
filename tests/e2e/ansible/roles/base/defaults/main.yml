cluster_name: cluster.local
upstreams: []
