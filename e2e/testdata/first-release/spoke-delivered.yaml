apiVersion: v1
kind: ConfigMap
metadata:
  annotations: {nave.dev/owner: default/nave-system/blog}
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:key': {}}, 'f:metadata': {'f:annotations': {'f:nave.dev/owner': {}}, 'f:labels': {
          'f:nave.dev/hub': {}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:49Z'
  name: post
  namespace: blog
  uid: d89207fe-8055-48f9-9766-82495dcc1be1
data: {key: first}
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations: {nave.dev/owner: default/nave-system/db}
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:key': {}}, 'f:metadata': {'f:annotations': {'f:nave.dev/owner': {}}, 'f:labels': {
          'f:nave.dev/hub': {}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:12Z'
  name: settings
  namespace: db
  uid: 16348760-2c3b-4a7e-adc8-b3548fce5506
data: {key: value}
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations: {nave.dev/owner: default/nave-system/edge}
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:key': {}}, 'f:metadata': {'f:annotations': {'f:nave.dev/owner': {}}, 'f:labels': {
          'f:nave.dev/hub': {}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:16Z'
  name: routes
  namespace: edge
  uid: 631e15ae-72d2-4d9e-8f7c-f26b2c10ecb2
data: {key: value}
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations: {nave.dev/owner: default/nave-system/reports}
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:key': {}}, 'f:metadata': {'f:annotations': {'f:nave.dev/owner': {}}, 'f:labels': {
          'f:nave.dev/hub': {}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:14Z'
  name: fri
  namespace: reports
  uid: 2af7774d-66da-42d1-ad1a-0ecc88a4c68d
data: {key: value}
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations: {nave.dev/owner: default/nave-system/reports}
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:key': {}}, 'f:metadata': {'f:annotations': {'f:nave.dev/owner': {}}, 'f:labels': {
          'f:nave.dev/hub': {}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:14Z'
  name: index
  namespace: reports
  uid: fe26a443-c2c2-41e2-a9fa-149a359fe696
data: {key: value}
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations: {nave.dev/owner: default/nave-system/reports}
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:key': {}}, 'f:metadata': {'f:annotations': {'f:nave.dev/owner': {}}, 'f:labels': {
          'f:nave.dev/hub': {}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:14Z'
  name: mon
  namespace: reports
  uid: 1fe44901-31a1-46da-b759-25e852515d44
data: {key: value}
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations: {nave.dev/owner: default/nave-system/reports}
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:key': {}}, 'f:metadata': {'f:annotations': {'f:nave.dev/owner': {}}, 'f:labels': {
          'f:nave.dev/hub': {}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:14Z'
  name: sat
  namespace: reports
  uid: 6039f9b1-745a-43a5-bbe1-5df108d7a842
data: {key: value}
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations: {nave.dev/owner: default/nave-system/reports}
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:key': {}}, 'f:metadata': {'f:annotations': {'f:nave.dev/owner': {}}, 'f:labels': {
          'f:nave.dev/hub': {}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:14Z'
  name: thu
  namespace: reports
  uid: 31ef148b-8199-49b2-9f69-b40bafa7c9bb
data: {key: value}
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations: {nave.dev/owner: default/nave-system/reports}
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:key': {}}, 'f:metadata': {'f:annotations': {'f:nave.dev/owner': {}}, 'f:labels': {
          'f:nave.dev/hub': {}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:14Z'
  name: tue
  namespace: reports
  uid: 0c09260e-4dae-4062-a510-73ce3ca8bb35
data: {key: value}
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations: {nave.dev/owner: default/nave-system/reports}
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:key': {}}, 'f:metadata': {'f:annotations': {'f:nave.dev/owner': {}}, 'f:labels': {
          'f:nave.dev/hub': {}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:14Z'
  name: wed
  namespace: reports
  uid: 1f64b889-66bc-42df-b6bc-3adf219745f4
data: {key: value}
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations: {nave.dev/owner: default/nave-system/shop}
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:key': {}}, 'f:metadata': {'f:annotations': {'f:nave.dev/owner': {}}, 'f:labels': {
          'f:nave.dev/hub': {}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:15Z'
  name: banner
  namespace: shop
  uid: 6280fd84-08a9-4a74-96c4-67b5d5f91859
data: {key: value}
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations: {nave.dev/owner: default/nave-system/shop}
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:colour': {}}, 'f:metadata': {'f:annotations': {'f:nave.dev/owner': {}}, 'f:labels': {
          'f:nave.dev/hub': {}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:15Z'
  name: settings-5k9ch927gb
  namespace: shop
  uid: dc020754-53d0-4f08-a7ce-97fa73307b3f
data: {colour: red}
---
apiVersion: v1
kind: Secret
metadata:
  annotations: {nave.dev/generated: '["/stringData/password"]', nave.dev/owner: default/nave-system/login}
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:password': {}, 'f:user': {}}, 'f:metadata': {'f:annotations': {'f:nave.dev/generated': {},
          'f:nave.dev/owner': {}}, 'f:labels': {'f:nave.dev/hub': {}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:14Z'
  name: login
  namespace: login
  uid: 607cab26-6bf0-49a3-b32b-598083cb9bdb
data: {password: R1VSclUxSHhNYkNP, user: YWxpY2U=}
type: Opaque
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {nave.dev/owner: default/nave-system/db}
  finalizers: [kubernetes.io/pvc-protection]
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:metadata': {'f:annotations': {'f:nave.dev/owner': {}}, 'f:labels': {'f:nave.dev/hub': {}}},
      'f:spec': {'f:accessModes': {}, 'f:resources': {'f:requests': {'f:storage': {}}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:12Z'
  name: data
  namespace: db
  uid: a314902e-cc81-43a4-81f8-a007248c03f5
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
  volumeMode: Filesystem
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {deployment.kubernetes.io/revision: '1', nave.dev/owner: default/nave-system/cart}
  generation: 1
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {'f:metadata': {'f:annotations': {'f:nave.dev/owner': {}}, 'f:labels': {'f:nave.dev/hub': {}}},
      'f:spec': {'f:selector': {}, 'f:template': {'f:metadata': {'f:labels': {'f:app': {}}}, 'f:spec': {
            'f:containers': {'k:{"name":"main"}': {.: {}, 'f:image': {}, 'f:name': {}}}}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:45Z'
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {'f:metadata': {'f:annotations': {'f:deployment.kubernetes.io/revision': {}}}, 'f:status': {
        'f:availableReplicas': {}, 'f:conditions': {.: {}, 'k:{"type":"Available"}': {.: {}, 'f:lastTransitionTime': {},
            'f:lastUpdateTime': {}, 'f:message': {}, 'f:reason': {}, 'f:status': {}, 'f:type': {}}, 'k:{"type":"Progressing"}': {
            .: {}, 'f:lastTransitionTime': {}, 'f:lastUpdateTime': {}, 'f:message': {}, 'f:reason': {},
            'f:status': {}, 'f:type': {}}}, 'f:observedGeneration': {}, 'f:readyReplicas': {}, 'f:replicas': {},
        'f:terminatingReplicas': {}, 'f:updatedReplicas': {}}}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: '2026-12-31T07:56:46Z'
  name: cart-api
  namespace: cart
  uid: 75e1fd4c-b681-48fe-b8be-a312b5687292
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels: {app: cart-api}
  strategy:
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}
    type: RollingUpdate
  template:
    metadata:
      labels: {app: cart-api}
    spec:
      containers:
      - image: cart:1
        imagePullPolicy: IfNotPresent
        name: main
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {deployment.kubernetes.io/revision: '1', nave.dev/owner: default/nave-system/shop}
  generation: 1
  labels: {nave.dev/hub: default}
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {'f:metadata': {'f:annotations': {'f:nave.dev/owner': {}}, 'f:labels': {'f:nave.dev/hub': {}}},
      'f:spec': {'f:selector': {}, 'f:template': {'f:metadata': {'f:labels': {'f:app': {}}}, 'f:spec': {
            'f:containers': {'k:{"name":"main"}': {.: {}, 'f:envFrom': {}, 'f:image': {}, 'f:name': {}}}}}}}
    manager: nave
    operation: Apply
    time: '2026-12-31T07:56:15Z'
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {'f:metadata': {'f:annotations': {'f:deployment.kubernetes.io/revision': {}}}, 'f:status': {
        'f:availableReplicas': {}, 'f:conditions': {.: {}, 'k:{"type":"Available"}': {.: {}, 'f:lastTransitionTime': {},
            'f:lastUpdateTime': {}, 'f:message': {}, 'f:reason': {}, 'f:status': {}, 'f:type': {}}, 'k:{"type":"Progressing"}': {
            .: {}, 'f:lastTransitionTime': {}, 'f:lastUpdateTime': {}, 'f:message': {}, 'f:reason': {},
            'f:status': {}, 'f:type': {}}}, 'f:observedGeneration': {}, 'f:readyReplicas': {}, 'f:replicas': {},
        'f:terminatingReplicas': {}, 'f:updatedReplicas': {}}}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: '2026-12-31T07:56:18Z'
  name: web
  namespace: shop
  uid: d9428789-d40c-45d1-855f-a58d2e918d91
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels: {app: web}
  strategy:
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}
    type: RollingUpdate
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - envFrom:
        - configMapRef: {name: settings-5k9ch927gb}
        image: web:1
        imagePullPolicy: IfNotPresent
        name: main
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
