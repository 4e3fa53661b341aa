apiVersion: apps/v1
kind: Deployment
metadata:
  name: nave-ui
  namespace: nave-system
  labels: &labels
    app.kubernetes.io/name: nave-ui
    app.kubernetes.io/component: ui
spec:
  # Sessions live in its memory, so there is only ever one.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      serviceAccountName: nave-ui
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: nave
        image: nave:dev
        imagePullPolicy: IfNotPresent
        args:
        - ui
        - --serve
        - --address=:8080
        - --oidc-secret-dir=/etc/nave-ui
        ports:
        - name: http
          containerPort: 8080
        readinessProbe:
          httpGet:
            path: /healthz
            port: http
          periodSeconds: 5
        resources:
          requests:
            cpu: 50m
            memory: 128Mi
          limits:
            memory: 4Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - name: provider
          mountPath: /etc/nave-ui
          readOnly: true
      volumes:
      # A public client with a well-known authority needs neither clientSecret nor ca.crt.
      - name: provider
        secret:
          secretName: nave-ui
          optional: true
---
# It speaks plain HTTP. An Ingress or a Gateway before it ends TLS.
apiVersion: v1
kind: Service
metadata:
  name: nave-ui
  namespace: nave-system
  labels: &labels
    app.kubernetes.io/name: nave-ui
    app.kubernetes.io/component: ui
spec:
  selector: *labels
  ports:
  - name: http
    port: 80
    targetPort: http
