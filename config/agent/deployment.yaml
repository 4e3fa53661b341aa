apiVersion: apps/v1
kind: Deployment
metadata:
  name: nave-agent
  annotations:
    nave.dev/prune: keep
spec:
  replicas: 1
  # The old Pod works until the new one is ready, and so can roll back an image that does not start.
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  # One that crashes once it has started must not have replaced it by then either.
  minReadySeconds: 10
  selector:
    matchLabels:
      app.kubernetes.io/name: nave
      app.kubernetes.io/component: agent
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nave
        app.kubernetes.io/component: agent
    spec:
      serviceAccountName: nave-agent
      terminationGracePeriodSeconds: 30
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: nave
        # Keep this equal to the image of the hub's Deployment nave.
        image: nave:dev
        imagePullPolicy: IfNotPresent
        args:
        - agent
        - --leader-elect=true
        - --metrics-bind-address=0
        - --health-probe-bind-address=:8081
        env:
        # One render more than this runs at once, so it bounds memory on a large node.
        - name: GOMAXPROCS
          value: "1"
        ports:
        - name: health
          containerPort: 8081
        livenessProbe:
          httpGet:
            path: /healthz
            port: health
          periodSeconds: 20
          timeoutSeconds: 5
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
          periodSeconds: 5
          timeoutSeconds: 3
        resources:
          requests:
            cpu: 50m
            memory: 96Mi
          limits:
            # Two renders at --max-render-memory, and 512Mi for the agent.
            memory: 2560Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
