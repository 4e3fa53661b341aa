# The Secrets stay out of Git. They come from: nave join eu-1 --spoke-context eu-1
apiVersion: nave.dev/v1alpha1
kind: SpokeCluster
metadata:
  name: eu-1
  labels: {env: prod}
spec:
  kubeconfigRef: {name: eu-1, namespace: nave-system}
  tokenRotation: {secretName: eu-1-token}
  vars: {region: eu-west}
