# The shared console. `nave install --ui` applies it with the flags that it needs: see docs/guides/console.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- account.yaml
- deployment.yaml
