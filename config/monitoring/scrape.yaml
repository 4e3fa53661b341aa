apiVersion: v1
kind: Service
metadata:
  name: nave-metrics
spec:
  clusterIP: None
  # A replica that is not ready has the metrics that say why.
  publishNotReadyAddresses: true
  # Leaders, standbys and shards.
  selector: {app.kubernetes.io/name: nave}
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: nave
spec:
  # Rules and dashboards select job="nave".
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {app.kubernetes.io/name: nave, app.kubernetes.io/component: monitoring}
  endpoints:
  - port: metrics
    scheme: https
    authorization:
      credentials: {name: nave-scraper, key: token}
    # Each replica signs its own certificate. docs/operate/monitor.md says how to use one that can be verified.
    tlsConfig: {insecureSkipVerify: true}
    interval: 30s
    # The label `namespace` is a Sync's or a GitSource's, not the Pod's.
    honorLabels: true
