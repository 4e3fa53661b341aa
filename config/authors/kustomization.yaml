# `nave install` adds this on a hub that serves the kinds, which Kubernetes does from 1.36.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- policy.yaml
