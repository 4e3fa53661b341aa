# Agents dial this Service, once the controller runs with --gateway-bind-address=:8443: see docs/guides/edge.md.
apiVersion: v1
kind: Service
metadata:
  name: nave-gateway
  namespace: nave-system
  labels:
    app.kubernetes.io/name: nave
    app.kubernetes.io/component: hub
spec:
  # The standby passes requests on to the leader.
  selector:
    app.kubernetes.io/name: nave
    app.kubernetes.io/component: hub
  ports:
  - name: https
    appProtocol: https
    port: 443
    targetPort: 8443
---
# The gateway writes its certificate here. Agents trust just that one, so back it up.
apiVersion: v1
kind: Secret
metadata:
  name: nave-gateway
  namespace: nave-system
  annotations:
    nave.dev/prune: keep
