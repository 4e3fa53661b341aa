# Point an Ingress or a Gateway here to receive push webhooks: see docs/guides/private-git.md.
apiVersion: v1
kind: Service
metadata:
  name: nave-webhook
  namespace: nave-system
  labels:
    app.kubernetes.io/name: nave
    app.kubernetes.io/component: hub
spec:
  # The standby accepts them too.
  selector:
    app.kubernetes.io/name: nave
    app.kubernetes.io/component: hub
  ports:
  - name: http
    port: 80
    targetPort: webhook
