# This Sync delivers the folder hub/, and so itself, to the hub.
apiVersion: nave.dev/v1alpha1
kind: Sync
metadata:
  name: hub
  namespace: nave-system
spec:
  sourceRef: {name: fleet}
  path: hub
  clusterSelector:
    matchLabels: {role: hub}
  deletionPolicy: Orphan
