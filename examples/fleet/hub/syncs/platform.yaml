apiVersion: nave.dev/v1alpha1
kind: Sync
metadata:
  name: platform
  namespace: nave-system
spec:
  sourceRef: {name: fleet}
  path: platform
  clusterSelector:
    matchExpressions: [{key: env, operator: Exists}] # Every cluster but the hub.
