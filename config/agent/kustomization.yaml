# The agent on a spoke. `nave join --agent` applies these objects, with a Secret and a ClusterRoleBinding.
# To upgrade agents in waves, have a Sync deliver a copy of this folder: see docs/guides/edge.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: nave-system
labels:
- pairs:
    app.kubernetes.io/name: nave
    app.kubernetes.io/component: agent
resources:
- account.yaml
- deployment.yaml
