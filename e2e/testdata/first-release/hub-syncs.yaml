apiVersion: nave.dev/v1alpha1
kind: GitSource
metadata:
  annotations: {nave.dev/reconcile-requested-at: '2026-12-31T07:56:41.945781971Z'}
  generation: 1
  name: fleet
  namespace: nave-system
  uid: fe664499-17ca-42a5-bb33-9397db45030b
spec: {interval: 1m, url: 'GIT_URL'}
status:
  conditions:
  - {type: Ready, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:05Z',
    message: 'fetched 9ad1e89: Rename the cart, and drop the claim and the reports'}
  lastHandledReconcileAt: '2026-12-31T07:56:41.945781971Z'
  observedGeneration: 1
  previousRevisions: [70a7298e2808a3054611e6eb370d3ccb2e037657]
  revision: 9ad1e8949317730424277ad98e9f6395828c0334
---
apiVersion: nave.dev/v1alpha1
kind: Sync
metadata:
  finalizers: [nave.dev/cleanup]
  generation: 1
  name: blog
  namespace: nave-system
  uid: b5d85eb8-edbb-4a2d-9121-504948df381f
spec:
  clusterSelector:
    matchLabels: {env: prod}
  createNamespace: true
  deletionPolicy: Delete
  drift: {interval: 10m, mode: Correct}
  health: {timeout: 5m}
  path: blog
  prune: {enabled: true, maxPercent: 50}
  sourceRef: {name: fleet}
  targetNamespace: blog
  unselect: {grace: 5m, maxClusters: 1}
status:
  clusters: {healthy: 0, ready: 0, rolledBack: 1, synced: 0, total: 1}
  conditions:
  - {type: Synced, status: 'False', reason: RolledBack, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:48Z',
    message: 'spoke-1: blog-2 is held back by a rollback: the post is wrong; to try it again, run: nave
      rollback blog -n nave-system --retry'}
  - {type: Healthy, status: Unknown, reason: RolledBack, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:48Z',
    message: 'spoke-1: blog-2 is held back by a rollback: the post is wrong; to try it again, run: nave
      rollback blog -n nave-system --retry'}
  - {type: Drifted, status: 'False', reason: NoDrift, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:09Z',
    message: ''}
  - {type: Held, status: 'True', reason: RolledBack, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:48Z',
    message: 'spoke-1: blog-2 is held back by a rollback: the post is wrong; to try it again, run: nave
      rollback blog -n nave-system --retry'}
  - {type: Ready, status: 'False', reason: RolledBack, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:48Z',
    message: 'spoke-1: blog-2 is held back by a rollback: the post is wrong; to try it again, run: nave
      rollback blog -n nave-system --retry'}
  - {type: SourceReady, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:09Z',
    message: 'fetched 9ad1e89: Rename the cart, and drop the claim and the reports'}
  - {type: Stalled, status: 'True', reason: RolledBack, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:48Z',
    message: 'spoke-1: blog-2 is held back by a rollback: the post is wrong; to try it again, run: nave
      rollback blog -n nave-system --retry'}
  observedGeneration: 1
  problems:
  - {cluster: spoke-1, message: 'blog-2 is held back by a rollback: the post is wrong; to try it again,
      run: nave rollback blog -n nave-system --retry', reason: RolledBack}
  release: blog-2
  released: fleet@9ad1e8949317730424277ad98e9f6395828c0334
  revision: 9ad1e8949317730424277ad98e9f6395828c0334
---
apiVersion: nave.dev/v1alpha1
kind: Sync
metadata:
  finalizers: [nave.dev/cleanup]
  generation: 1
  name: cart
  namespace: nave-system
  uid: 5273ff21-89ac-443c-bc67-a3976dede092
spec:
  clusterSelector:
    matchLabels: {env: prod}
  createNamespace: true
  deletionPolicy: Delete
  drift: {interval: 10m, mode: Correct}
  health: {timeout: 5m}
  path: cart
  prune: {enabled: true, maxPercent: 50}
  sourceRef: {name: fleet}
  targetNamespace: cart
  unselect: {grace: 5m, maxClusters: 1}
status:
  clusters: {healthy: 1, ready: 1, synced: 1, total: 1}
  conditions:
  - {type: Synced, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:46Z',
    message: 9ad1e89 is applied on 1 cluster}
  - {type: Healthy, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:46Z',
    message: healthy on 1 cluster}
  - {type: Drifted, status: 'False', reason: NoDrift, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:09Z',
    message: ''}
  - {type: Held, status: 'False', reason: NothingHeld, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:09Z',
    message: ''}
  - {type: Ready, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:46Z',
    message: 9ad1e89 is applied and healthy on 1 cluster}
  - {type: SourceReady, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:09Z',
    message: 'fetched 9ad1e89: Rename the cart, and drop the claim and the reports'}
  observedGeneration: 1
  release: cart-2
  released: fleet@9ad1e8949317730424277ad98e9f6395828c0334
  revision: 9ad1e8949317730424277ad98e9f6395828c0334
---
apiVersion: nave.dev/v1alpha1
kind: Sync
metadata:
  finalizers: [nave.dev/cleanup]
  generation: 1
  name: db
  namespace: nave-system
  uid: c560b9f0-df4f-4053-9494-4ef3c0b019b2
spec:
  clusterSelector:
    matchLabels: {env: prod}
  createNamespace: true
  deletionPolicy: Delete
  drift: {interval: 10m, mode: Correct}
  health: {timeout: 5m}
  path: db
  prune: {enabled: true, maxPercent: 50}
  sourceRef: {name: fleet}
  targetNamespace: db
  unselect: {grace: 5m, maxClusters: 1}
status:
  clusters: {healthy: 1, held: 1, ready: 0, synced: 0, total: 1}
  conditions:
  - {type: Synced, status: 'False', reason: PruneHeld, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:44Z',
    message: 'spoke-1: deleting PersistentVolumeClaim db/data is held: a kind that holds data or other
      objects needs nave.dev/prune: allow, and a Namespace must also have been created by this Sync; to
      go ahead, run: nave approve db -n nave-system'}
  - {type: Healthy, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:45Z',
    message: healthy on 1 cluster}
  - {type: Drifted, status: 'False', reason: NoDrift, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:10Z',
    message: ''}
  - {type: Held, status: 'True', reason: PruneHeld, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:45Z',
    message: 'spoke-1: deleting PersistentVolumeClaim db/data is held: a kind that holds data or other
      objects needs nave.dev/prune: allow, and a Namespace must also have been created by this Sync; to
      go ahead, run: nave approve db -n nave-system'}
  - {type: Ready, status: 'False', reason: PruneHeld, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:10Z',
    message: 'spoke-1: deleting PersistentVolumeClaim db/data is held: a kind that holds data or other
      objects needs nave.dev/prune: allow, and a Namespace must also have been created by this Sync; to
      go ahead, run: nave approve db -n nave-system'}
  - {type: SourceReady, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:10Z',
    message: 'fetched 9ad1e89: Rename the cart, and drop the claim and the reports'}
  - {type: Stalled, status: 'True', reason: PruneHeld, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:45Z',
    message: 'spoke-1: deleting PersistentVolumeClaim db/data is held: a kind that holds data or other
      objects needs nave.dev/prune: allow, and a Namespace must also have been created by this Sync; to
      go ahead, run: nave approve db -n nave-system'}
  observedGeneration: 1
  problems:
  - {cluster: spoke-1, message: 'deleting PersistentVolumeClaim db/data is held: a kind that holds data
      or other objects needs nave.dev/prune: allow, and a Namespace must also have been created by this
      Sync; to go ahead, run: nave approve db -n nave-system', reason: PruneHeld}
  release: db-2
  released: fleet@9ad1e8949317730424277ad98e9f6395828c0334
  revision: 9ad1e8949317730424277ad98e9f6395828c0334
---
apiVersion: nave.dev/v1alpha1
kind: Sync
metadata:
  finalizers: [nave.dev/cleanup]
  generation: 2
  name: edge
  namespace: nave-system
  uid: 95d6f217-8b77-43a7-95af-2b585c2f5e9c
spec:
  clusterSelector:
    matchLabels: {env: dev}
  createNamespace: true
  deletionPolicy: Delete
  drift: {interval: 10m, mode: Correct}
  health: {timeout: 5m}
  path: edge
  prune: {enabled: true, maxPercent: 50}
  sourceRef: {name: fleet}
  targetNamespace: edge
  unselect: {grace: 5m, maxClusters: 1}
status:
  clusters: {healthy: 0, leaving: 1, ready: 0, synced: 0, total: 1, unreachable: 1}
  conditions:
  - {type: Synced, status: Unknown, reason: Unreachable, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:18Z',
    message: 'spoke-2: the Secret nave-system/spoke-2 does not exist'}
  - {type: Healthy, status: Unknown, reason: Unreachable, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:18Z',
    message: 'spoke-2: the Secret nave-system/spoke-2 does not exist'}
  - {type: Drifted, status: 'False', reason: NoDrift, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: ''}
  - {type: Held, status: 'False', reason: NothingHeld, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: ''}
  - {type: Ready, status: Unknown, reason: Unreachable, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:18Z',
    message: 'spoke-2: the Secret nave-system/spoke-2 does not exist'}
  - {type: Reconciling, status: 'True', reason: Unreachable, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: 'spoke-2: the Secret nave-system/spoke-2 does not exist'}
  - {type: SourceReady, status: 'True', reason: Succeeded, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: 'fetched 9ad1e89: Rename the cart, and drop the claim and the reports'}
  observedGeneration: 2
  problems:
  - {cluster: spoke-2, message: the Secret nave-system/spoke-2 does not exist, reason: Unreachable}
  release: edge-1
  released: fleet@9ad1e8949317730424277ad98e9f6395828c0334
  revision: 9ad1e8949317730424277ad98e9f6395828c0334
---
apiVersion: nave.dev/v1alpha1
kind: Sync
metadata:
  finalizers: [nave.dev/cleanup]
  generation: 1
  name: login
  namespace: nave-system
  uid: 073c325c-4f8b-4cff-aeca-efc1632b1bee
spec:
  clusterSelector:
    matchLabels: {env: prod}
  createNamespace: true
  deletionPolicy: Delete
  drift: {interval: 10m, mode: Correct}
  health: {timeout: 5m}
  path: login
  prune: {enabled: true, maxPercent: 50}
  sourceRef: {name: fleet}
  targetNamespace: login
  unselect: {grace: 5m, maxClusters: 1}
status:
  clusters: {healthy: 1, ready: 1, synced: 1, total: 1}
  conditions:
  - {type: Synced, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:17Z',
    message: 9ad1e89 is applied on 1 cluster}
  - {type: Healthy, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:17Z',
    message: healthy on 1 cluster}
  - {type: Drifted, status: 'False', reason: NoDrift, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:11Z',
    message: ''}
  - {type: Held, status: 'False', reason: NothingHeld, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:11Z',
    message: ''}
  - {type: Ready, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:17Z',
    message: 9ad1e89 is applied and healthy on 1 cluster}
  - {type: SourceReady, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:11Z',
    message: 'fetched 9ad1e89: Rename the cart, and drop the claim and the reports'}
  observedGeneration: 1
  release: login-1
  released: fleet@9ad1e8949317730424277ad98e9f6395828c0334
  revision: 9ad1e8949317730424277ad98e9f6395828c0334
---
apiVersion: nave.dev/v1alpha1
kind: Sync
metadata:
  finalizers: [nave.dev/cleanup]
  generation: 1
  name: reports
  namespace: nave-system
  uid: 811f4134-406a-45c0-829c-328ea5e30c22
spec:
  clusterSelector:
    matchLabels: {env: prod}
  createNamespace: true
  deletionPolicy: Delete
  drift: {interval: 10m, mode: Correct}
  health: {timeout: 5m}
  path: reports
  prune: {enabled: true, maxPercent: 50}
  sourceRef: {name: fleet}
  targetNamespace: reports
  unselect: {grace: 5m, maxClusters: 1}
status:
  clusters: {healthy: 1, held: 1, ready: 0, synced: 0, total: 1}
  conditions:
  - {type: Synced, status: 'False', reason: PruneHeld, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:44Z',
    message: 'spoke-1: deleting ConfigMap reports/fri (and 5 more) is held: that is more than 50% of the
      7 last delivered; to go ahead, run: nave approve reports -n nave-system'}
  - {type: Healthy, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:45Z',
    message: healthy on 1 cluster}
  - {type: Drifted, status: 'False', reason: NoDrift, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:13Z',
    message: ''}
  - {type: Held, status: 'True', reason: PruneHeld, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:45Z',
    message: 'spoke-1: deleting ConfigMap reports/fri (and 5 more) is held: that is more than 50% of the
      7 last delivered; to go ahead, run: nave approve reports -n nave-system'}
  - {type: Ready, status: 'False', reason: PruneHeld, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:44Z',
    message: 'spoke-1: deleting ConfigMap reports/fri (and 5 more) is held: that is more than 50% of the
      7 last delivered; to go ahead, run: nave approve reports -n nave-system'}
  - {type: SourceReady, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:13Z',
    message: 'fetched 9ad1e89: Rename the cart, and drop the claim and the reports'}
  - {type: Stalled, status: 'True', reason: PruneHeld, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:45Z',
    message: 'spoke-1: deleting ConfigMap reports/fri (and 5 more) is held: that is more than 50% of the
      7 last delivered; to go ahead, run: nave approve reports -n nave-system'}
  observedGeneration: 1
  problems:
  - {cluster: spoke-1, message: 'deleting ConfigMap reports/fri (and 5 more) is held: that is more than
      50% of the 7 last delivered; to go ahead, run: nave approve reports -n nave-system', reason: PruneHeld}
  release: reports-2
  released: fleet@9ad1e8949317730424277ad98e9f6395828c0334
  revision: 9ad1e8949317730424277ad98e9f6395828c0334
---
apiVersion: nave.dev/v1alpha1
kind: Sync
metadata:
  finalizers: [nave.dev/cleanup]
  generation: 1
  name: shop
  namespace: nave-system
  uid: b45d4c06-3bad-46b8-804a-5dfc3c1d8a0f
spec:
  clusterSelector:
    matchLabels: {env: prod}
  createNamespace: true
  deletionPolicy: Delete
  drift: {interval: 10m, mode: Correct}
  health: {timeout: 5m}
  path: shop
  prune: {enabled: true, maxPercent: 50}
  sourceRef: {name: fleet}
  targetNamespace: shop
  unselect: {grace: 5m, maxClusters: 1}
status:
  clusters: {healthy: 1, ready: 1, synced: 1, total: 1}
  conditions:
  - {type: Synced, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:18Z',
    message: 9ad1e89 is applied on 1 cluster}
  - {type: Healthy, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:19Z',
    message: healthy on 1 cluster}
  - {type: Drifted, status: 'False', reason: NoDrift, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:13Z',
    message: ''}
  - {type: Held, status: 'False', reason: NothingHeld, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:13Z',
    message: ''}
  - {type: Ready, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:19Z',
    message: 9ad1e89 is applied and healthy on 1 cluster}
  - {type: SourceReady, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:13Z',
    message: 'fetched 9ad1e89: Rename the cart, and drop the claim and the reports'}
  observedGeneration: 1
  release: shop-1
  released: fleet@9ad1e8949317730424277ad98e9f6395828c0334
  revision: 9ad1e8949317730424277ad98e9f6395828c0334
---
apiVersion: nave.dev/v1alpha1
kind: Intervention
metadata: {generateName: rollback-blog-, generation: 1, name: rollback-blog-pjx94, namespace: nave-system,
  uid: 3c5a7a1b-46e1-4c1f-ae80-33a14a46ac5c}
spec:
  action: Rollback
  from: blog-2
  reason: the post is wrong
  syncRef: {name: blog}
