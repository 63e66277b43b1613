# An image with sh, coreplan and kubectl, such as the one that coreplan's Dockerfile builds.
image: ""

# The zone, and the servers that know it.
zone: ""
upstreams: []

coredns:
  # The release that the result must start on. Empty means coreplan's guess from the ConfigMap, or the newest.
  version: ""
  configMap: coredns
  namespace: kube-system
