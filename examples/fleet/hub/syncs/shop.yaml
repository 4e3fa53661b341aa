apiVersion: nave.dev/v1alpha1
kind: Sync
metadata:
  name: shop
  namespace: nave-system
spec:
  sourceRef: {name: fleet}
  path: apps/shop/${cluster.labels.env}
  clusterSelector:
    matchExpressions: [{key: env, operator: Exists}] # Every cluster but the hub.
  targetNamespace: shop
  createNamespace: true
  dependsOn: [{name: platform}]
  rollout:
    onFailure: Rollback
    waves:
    - name: canary
      clusterSelector:
        matchLabels: {env: dev}
      soak: 2s # A real fleet soaks for minutes.
    - name: production
      clusterSelector:
        matchLabels: {env: prod}
      maxConcurrent: 1
