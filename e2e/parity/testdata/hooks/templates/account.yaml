# The hooks need the account before the release has it.
apiVersion: v1
kind: ServiceAccount
{{- template "metadata" list "web" "pre-install" -20 "hook-succeeded" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: web
automountServiceAccountToken: false
