apiVersion: nave.dev/v1alpha1
kind: GitSource
metadata:
  name: fleet
  namespace: nave-system
  annotations:
    # Without its source, the hub could not fetch the commit that mends a mistake.
    nave.dev/prune: keep
spec:
  url: https://git.example.com/team/fleet.git
