# All that a hub needs. `nave install` applies the same objects.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- crd/nave.dev_bundles.yaml
- crd/nave.dev_clusterimports.yaml
- crd/nave.dev_gitsources.yaml
- crd/nave.dev_inquiries.yaml
- crd/nave.dev_inspections.yaml
- crd/nave.dev_interventions.yaml
- crd/nave.dev_notifiers.yaml
- crd/nave.dev_ocisources.yaml
- crd/nave.dev_spokeclusters.yaml
- crd/nave.dev_syncreleases.yaml
- crd/nave.dev_syncs.yaml
- crd/nave.dev_syncsets.yaml
- crd/nave.dev_synctargets.yaml
- crd/nave.dev_tenants.yaml
- gateway.yaml
- manager
- namespace.yaml
- rbac/account.yaml
- rbac/authors.yaml
- rbac/flow.yaml
- rbac/metrics.yaml
- rbac/role.yaml
- rbac/users.yaml
