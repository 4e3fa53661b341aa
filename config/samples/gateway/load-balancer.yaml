# Exposes the gateway as it is. TLS ends at the gateway, so no certificate is needed.
apiVersion: v1
kind: Service
metadata:
  name: nave-gateway-public
  namespace: nave-system
spec:
  type: LoadBalancer
  selector:
    app.kubernetes.io/name: nave
    app.kubernetes.io/component: hub
  ports:
  - name: https
    port: 443
    targetPort: 8443
