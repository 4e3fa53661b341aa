{{- $live := lookup "v1" "Secret" .Release.Namespace "password" }}
{{- $ca := genCA "parity" 365 }}
apiVersion: v1
kind: Secret
metadata:
  name: password
data:
  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) $live }}
---
apiVersion: v1
kind: Secret
metadata:
  name: authority
stringData:
  ca.crt: {{ $ca.Cert | quote }}
  colour: {{ .Values.colour }}
---
# No Pod serves this webhook, which would refuse the Widget if it were called.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: widgets
webhooks:
- name: widgets.parity.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    caBundle: {{ $ca.Cert | b64enc }}
    service: {name: web, namespace: {{ .Release.Namespace }}}
  rules:
  - {apiGroups: [parity.example.com], apiVersions: [v1], resources: [widgets], operations: ["*"]}
