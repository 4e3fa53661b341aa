# Weights sort as numbers, and names break a tie.
{{- template "configMap" list "a-last" "pre-install" 10 "" }}
{{- template "configMap" list "c-tied" "pre-install" 2 "hook-failed" }}
{{- template "configMap" list "b-tied" "pre-install" 2 "hook-succeeded" }}
{{- template "job" list "migrate" "pre-install,pre-upgrade" -5 "before-hook-creation" }}
{{- template "configMap" list "installed" "post-install" 0 "" }}
{{- template "job" list "announce" "post-upgrade" 1 "hook-succeeded,hook-failed" }}
{{- template "configMap" list "upgraded" "post-upgrade" 2 "" }}
{{- template "job" list "drain" "pre-delete" 0 "" }}
{{- template "configMap" list "draining" "pre-delete" -1 "before-hook-creation,hook-succeeded" }}
{{- template "configMap" list "deleted" "post-delete" 0 "" }}
{{- template "job" list "roll-back" "pre-rollback,post-rollback" 0 "" }}
{{- template "job" list "test" "test" 0 "" }}
{{- template "configMap" list "changing" "pre-install,pre-upgrade" -10 "" }}
data:
  annotations: {{ toJson .Values.podAnnotations | quote }}
---
apiVersion: v1
kind: Pod
{{- template "metadata" list "probe" "post-install,post-upgrade" 5 "" }}
    example.com/exit: "true"
spec:
  restartPolicy: Never
  containers:
  - {name: hook, image: hook}
