# Edit these, or paste what this prints:
#   kubectl get services,endpointslices,pods -A -o yaml
apiVersion: v1
kind: Service
metadata: { name: web, namespace: shop }
spec:
  clusterIP: 10.96.12.7
  ports: [{ name: http, port: 80, protocol: TCP }]
---
apiVersion: v1
kind: Service
metadata: { name: payments, namespace: shop }
spec:
  type: ExternalName
  externalName: pay.example.org
---
apiVersion: v1
kind: Service
metadata: { name: traefik, namespace: kube-system }
spec:
  clusterIP: 10.96.0.80
  ports: [{ name: web, port: 80, protocol: TCP }]
---
apiVersion: v1
kind: Service
metadata: { name: kubernetes, namespace: default }
spec:
  clusterIP: 10.96.0.1
  ports: [{ name: https, port: 443, protocol: TCP }]
