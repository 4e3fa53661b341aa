# The repository that holds this folder, and the Sync that delivers hub/ to the
# hub itself. Apply this file once by hand; from then on Git governs it too.
apiVersion: nave.dev/v1alpha1
kind: GitSource
metadata:
  name: fleet
  namespace: nave-system
  annotations:
    # Without its source, the hub could not fetch the commit that mends a mistake.
    nave.dev/prune: keep
spec:
  url: https://example.com/team/fleet.git
---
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
