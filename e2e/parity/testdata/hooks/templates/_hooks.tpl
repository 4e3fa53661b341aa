{{/* Each template takes a list: the name, the events, the weight and the delete policy. */}}
{{- define "metadata" }}
metadata:
  name: {{ index . 0 }}
  annotations:
    helm.sh/hook: {{ index . 1 | quote }}
    helm.sh/hook-weight: {{ index . 2 | quote }}
    {{- with index . 3 }}
    helm.sh/hook-delete-policy: {{ . | quote }}
    {{- end }}
{{- end }}

{{- define "job" }}
---
apiVersion: batch/v1
kind: Job
{{- template "metadata" . }}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: hook, image: hook}
{{- end }}

{{- define "configMap" }}
---
apiVersion: v1
kind: ConfigMap
{{- template "metadata" . }}
{{- end }}
