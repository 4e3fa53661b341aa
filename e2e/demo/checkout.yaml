apiVersion: nave.dev/v1alpha1
kind: GitSource
metadata: {name: checkout, namespace: nave-system}
spec:
  url: {{.Repository}}
  interval: 1h
  webhookSecretRef: {name: webhook}
---
apiVersion: nave.dev/v1alpha1
kind: Sync
metadata: {name: checkout, namespace: nave-system}
spec:
  sourceRef: {name: checkout}
  clusterSelector:
    matchExpressions: [{key: env, operator: Exists}]
  targetNamespace: checkout
  createNamespace: true
  rollout:
    onFailure: Rollback
    waves:
    - name: canary
      clusterSelector:
        matchLabels: {env: dev}
      soak: 3s
      checks:
      - name: ready
        interval: 1s
        http: {url: "{{.Site}}/ready/${cluster.name}"}
    - name: production
      clusterSelector:
        matchLabels: {env: prod}
      approval: true
---
apiVersion: v1
kind: Secret
metadata: {name: chat, namespace: nave-system}
stringData: {address: "{{.Chat}}"}
