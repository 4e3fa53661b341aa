apiVersion: v1
kind: ConfigMap
metadata:
  name: answers
data:
  install: {{ .Release.IsInstall | quote }}
  upgrade: {{ .Release.IsUpgrade | quote }}
  revision: {{ .Release.Revision | quote }}
  kubernetes: {{ .Capabilities.KubeVersion.Version | quote }}
  deployments: {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" | quote }}
  widgets: {{ .Capabilities.APIVersions.Has "parity.example.com/v1" | quote }}
  absent: {{ .Capabilities.APIVersions.Has "absent.example.com/v1" | quote }}
  found: {{ lookup "v1" "Namespace" "" "kube-system" | dig "metadata" "name" "nothing" | quote }}
  missing: {{ lookup "v1" "ConfigMap" .Release.Namespace "missing" | empty | quote }}
