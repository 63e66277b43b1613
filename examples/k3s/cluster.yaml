apiVersion: v1
kind: Service
metadata:
  name: traefik
  namespace: kube-system
spec:
  clusterIP: 10.43.0.80
  ports:
    - {name: web, port: 80, protocol: TCP}
