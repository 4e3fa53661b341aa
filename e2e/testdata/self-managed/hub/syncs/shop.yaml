apiVersion: nave.dev/v1alpha1
kind: Sync
metadata:
  name: shop
  namespace: nave-system
spec:
  sourceRef: {name: fleet}
  path: apps/shop
  clusterSelector:
    matchLabels: {env: prod}
  # Resolved by this Sync for each cluster, not by the Sync that delivers this file.
  targetNamespace: shop-${cluster.labels.env}
  createNamespace: true
