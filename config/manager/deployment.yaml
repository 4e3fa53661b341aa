apiVersion: apps/v1
kind: Deployment
metadata:
  name: nave
  namespace: nave-system
  labels:
    app.kubernetes.io/name: nave
    app.kubernetes.io/component: hub
spec:
  # One holds the Lease and works. The other keeps its caches warm.
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: nave
      app.kubernetes.io/component: hub
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nave
        app.kubernetes.io/component: hub
    spec:
      serviceAccountName: nave
      # Longer than --shutdown-timeout, to leave time for releasing the Lease.
      terminationGracePeriodSeconds: 30
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        # A hub with one node still runs both.
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: nave
            app.kubernetes.io/component: hub
      securityContext:
        # The image names its user, which OpenShift replaces by one of the namespace's range.
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: nave
        # This is the image of `make image`. A release names its own.
        image: nave:dev
        imagePullPolicy: IfNotPresent
        args:
        - run
        - --namespace=nave-system
        - --leader-elect=true
        - --metrics-bind-address=:8080
        - --health-probe-bind-address=:8081
        - --webhook-bind-address=:8082
        - --shutdown-timeout=15s
        env:
        # A standby passes agents' requests on to the leader, at this address.
        - name: POD_IP
          valueFrom:
            fieldRef:
              # Left to its default, this would conflict between two ways of applying.
              apiVersion: v1
              fieldPath: status.podIP
        # One render more than this runs at once, so it bounds memory on a large node.
        - name: GOMAXPROCS
          value: "2"
        ports:
        - name: metrics
          containerPort: 8080
        - name: health
          containerPort: 8081
        - name: webhook
          containerPort: 8082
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
            cpu: 100m
            memory: 256Mi
          limits:
            # Three renders at --max-render-memory, and 1Gi for the controller.
            memory: 4Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        # Fetches spool their packs here.
        - name: tmp
          mountPath: /tmp
      volumes:
      - name: tmp
        emptyDir: {}
