apiVersion: v2
name: zone
description: Forwards one zone from the cluster's CoreDNS, whose ConfigMap belongs to someone else.
version: 0.1.0
