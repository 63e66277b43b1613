apiVersion: v2
name: dns
description: The cluster's name server.
version: 1.0.0
appVersion: 1.12.1
