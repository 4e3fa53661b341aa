apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
      annotations:
        example.com/roll: {{ randAlphaNum 12 | quote }}
    spec:
      containers:
      - name: web
        image: web:{{ .Values.colour }}
        {{- if .Values.legacy }}
        args: [--legacy]
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  type: NodePort
  selector: {app: web}
  ports:
  - port: 443
---
apiVersion: parity.example.com/v1
kind: Widget
metadata:
  name: web
colour: {{ .Values.colour }}
