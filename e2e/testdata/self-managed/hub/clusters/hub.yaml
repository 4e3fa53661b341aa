# Registered by: nave join hub --local --label role=hub
apiVersion: nave.dev/v1alpha1
kind: SpokeCluster
metadata:
  name: hub
  labels: {role: hub}
spec:
  local: true
