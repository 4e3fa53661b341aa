apiVersion: v1
kind: ConfigMap
metadata:
  name: kept-on-removal
  annotations:
    helm.sh/resource-policy: keep
{{- if .Values.legacy }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kept-on-upgrade
  annotations:
    helm.sh/resource-policy: keep
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: pruned
{{- end }}
