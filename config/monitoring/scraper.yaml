# Prometheus scrapes as this account, which may read metrics and nothing else.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nave-scraper
  namespace: nave-system
---
apiVersion: v1
kind: Secret
metadata:
  name: nave-scraper
  namespace: nave-system
  annotations: {kubernetes.io/service-account.name: nave-scraper}
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nave-scraper
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nave-metrics-reader}
subjects:
- {kind: ServiceAccount, name: nave-scraper, namespace: nave-system}
