apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  region: ${cluster.vars.region}
