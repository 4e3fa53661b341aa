# One object of each kind, with every field, as a hub stores it. Later versions
# must open these whole: add samples, and change none.
apiVersion: nave.dev/v1alpha1
kind: GitSource
metadata: {name: fleet, namespace: nave-system}
spec:
  url: https://example.com/fleet.git
  ref: {branch: main}
  interval: 1m0s
  secretRef: {name: git}
  suspend: true
status:
  observedGeneration: 1
  lastHandledReconcileAt: "1"
  revision: "2222222222222222222222222222222222222222"
  previousRevisions: ["1111111111111111111111111111111111111111"]
  conditions:
  - {type: Ready, status: "True", reason: Succeeded, message: fetched, observedGeneration: 1, lastTransitionTime: "2026-01-01T12:00:00Z"}
---
apiVersion: nave.dev/v1alpha1
kind: SpokeCluster
metadata: {name: eu-1, labels: {env: prod}}
spec:
  kubeconfigRef: {name: eu-1, namespace: nave-system, key: value}
  vars: {region: eu-west}
  suspend: true
status: {observedGeneration: 1, id: 5f0c1f0e-0000-4000-8000-000000000001, kubernetesVersion: v1.37.2}
---
apiVersion: nave.dev/v1alpha1
kind: Sync
metadata: {name: shop, namespace: nave-system}
spec:
  sourceRef: {name: fleet}
  clusterSelector: {matchLabels: {env: prod}}
  path: apps/${cluster.labels.env}
  targetNamespace: shop
  createNamespace: true
  exclude: ["*.values.yaml"]
  vars: {replicas: "2"}
  patches:
  - patch: '[{"op": "remove", "path": "/spec/replicas"}]'
    target: {group: apps, version: v1, kind: Deployment, name: web, namespace: shop, labelSelector: a=b, annotationSelector: c=d}
  images: [{name: web, newName: example.com/web, newTag: "1.5", digest: "sha256:00"}]
  overrides:
  - {clusterSelector: {matchLabels: {size: large}}, path: apps/large, vars: {replicas: "8"}}
  prune: {enabled: false, maxPercent: 0}
  drift: {mode: Report, interval: 10m0s, ignore: [{target: {kind: Deployment}, paths: [/spec/replicas]}]}
  deletionPolicy: Orphan
  unselect: {grace: 0s, maxClusters: 0}
  suspend: true
status:
  observedGeneration: 1
  revision: "2222222222222222222222222222222222222222"
  released: fleet@2222222222222222222222222222222222222222
  release: shop-1
  clusters: {total: 9, ready: 1, synced: 2, healthy: 3, failed: 1, drifted: 1, held: 1, unreachable: 1, suspended: 1, leaving: 1}
  problems: [{cluster: eu-1, reason: Unreachable, message: no answer}]
  departures: {count: 1, last: "2026-01-01T12:00:00Z"}
---
apiVersion: nave.dev/v1alpha1
kind: Tenant
metadata: {name: team-a}
spec:
  clusterSelector: {matchLabels: {team: a}}
  serviceAccount: {namespace: team-a, name: deployer}
---
apiVersion: nave.dev/v1alpha1
kind: Intervention
metadata: {name: approve-shop, namespace: nave-system}
spec:
  action: Approve
  syncRef: {name: shop}
  clusterSelector: {matchLabels: {env: prod}}
  clusterName: eu-1
  holds: [0123456789abcdef]
  until: "2026-01-02T12:00:00Z"
  reason: planned
---
apiVersion: nave.dev/v1alpha1
kind: Bundle
metadata: {name: shop-0123456789abcdef, namespace: nave-system}
spec: {format: 1, digest: 0123456789abcdef, objects: 1, parts: 1, data: H4sI}
---
apiVersion: nave.dev/v1alpha1
kind: SyncRelease
metadata: {name: shop-1, namespace: nave-system}
spec:
  syncName: shop
  number: 1
  revision: "2222222222222222222222222222222222222222"
  subject: Scale the shop
  template: {path: apps/prod, prune: {enabled: true, maxPercent: 50}, drift: {mode: Correct, interval: 10m0s}}
  renders:
  - input: fedcba9876543210
    path: apps/prod
    bundle: shop-0123456789abcdef
    plain: true
    variables: [{name: vars.replicas, type: int, optional: true, usedBy: Deployment shop/web}]
---
apiVersion: nave.dev/v1alpha1
kind: SyncTarget
metadata: {name: shop-eu-1-01234567, namespace: nave-system}
spec:
  syncName: shop
  clusterName: eu-1
  content:
    bundle: shop-0123456789abcdef
    vars: {vars.replicas: "2"}
    createNamespace: shop
    plain: true
    prune: {enabled: true, maxPercent: 50}
    drift: {mode: Correct, interval: 10m0s}
  objectsGeneration: 2
  handover: [{group: apps, kind: Deployment, namespace: shop, name: cart}]
  holdPrune: Sync cart cannot be rendered
  approved: 0123456789abcdef
  suspended: suspended
  leaving: {since: "2026-01-01T12:00:00Z", hold: 0123456789abcdef}
  remove: Delete
status:
  observedGeneration: 1
  content: 0123456789abcdef
  objects: 3
  offered: 1
  errors: [{object: {kind: Service, namespace: shop, name: web}, message: refused}]
  unhealthy: [{object: {kind: Pod, namespace: shop, name: web}, message: pending}]
  protected: [{object: {kind: ConfigMap, namespace: shop, name: web}, message: kept}]
  drift:
  - object: {kind: ConfigMap, namespace: shop, name: web}
    deleted: true
    fields: [{path: .data.colour, manager: kubectl-edit}]
    repaired: true
    time: "2026-01-01T12:00:00Z"
  hold: {id: 0123456789abcdef, cause: the render is empty, count: 1, objects: [{kind: Namespace, name: shop}]}
---
apiVersion: nave.dev/v1alpha1
kind: SpokeCluster
metadata: {name: eu-2, labels: {nave.dev/shard: eu}}
spec:
  kubeconfigRef: {name: eu-2, namespace: nave-system, key: value}
  tokenRotation: {ttl: 720h0m0s, secretName: eu-2-token}
status:
  expiry: {token: "2026-02-01T12:00:00Z", clientCertificate: "2027-01-01T12:00:00Z", certificateAuthority: "2036-01-01T12:00:00Z"}
---
apiVersion: nave.dev/v1alpha1
kind: Sync
metadata: {name: cart, namespace: nave-system}
spec:
  sourceRef: {name: fleet}
  clusterSelector: {}
  dependsOn: [{name: platform, namespace: nave-system}]
  health:
    timeout: 5m0s
    rules: [{apiVersion: example.com/v1, kind: Gadget, current: status.ready, failed: status.broken, inProgress: status.busy}]
  rollout:
    onFailure: Rollback
    waves:
    - name: canary
      clusterSelector: {matchLabels: {env: dev}}
      maxConcurrent: 25%
      maxFailures: 1
      soak: 10m0s
      approval: true
      windows: [{schedule: 0 9 * * 1-4, duration: 8h0m0s, timeZone: Europe/Oslo}]
status:
  clusters: {total: 3, ready: 0, synced: 0, healthy: 0, waiting: 1, rolledBack: 1}
  rollout:
    waves:
    - {name: canary, state: Soaking, message: soaks, until: "2026-01-01T12:00:00Z", total: 3, updated: 2, verified: 0, failed: 1, skipped: 1, skippedClusters: [eu-2]}
---
apiVersion: nave.dev/v1alpha1
kind: Intervention
metadata: {name: rollback-cart-2, namespace: nave-system}
spec: {action: Rollback, syncRef: {name: cart}, from: cart-2, release: cart-1, failed: {eu-1: 0123456789abcdef}}
---
apiVersion: nave.dev/v1alpha1
kind: Intervention
metadata: {name: approve-cart-2, namespace: nave-system}
spec: {action: Approve, syncRef: {name: cart}, release: cart-2, wave: canary, now: true}
---
apiVersion: nave.dev/v1alpha1
kind: SyncRelease
metadata: {name: cart-2, namespace: nave-system}
spec:
  syncName: cart
  number: 2
  revision: "2222222222222222222222222222222222222222"
  template: {health: {timeout: 5m0s}}
  progress: {passed: [canary], complete: true, veto: {wave: rest, message: too many errors}}
---
apiVersion: nave.dev/v1alpha1
kind: SyncTarget
metadata: {name: cart-eu-1-01234567, namespace: nave-system}
spec:
  syncName: cart
  clusterName: eu-1
  content: {bundle: cart-0123456789abcdef, health: {timeout: 5m0s}}
  release: cart-2
  lastHealthy: {release: cart-1, bundle: cart-fedcba9876543210, vars: {vars.replicas: "2"}, createNamespace: cart, plain: true}
  soak: 10m0s
  rollingBack: true
status:
  terminating: 1
  conflictsWith: [nave-system/shop]
  health:
    objects: 0123456789abcdef
    healthySince: "2026-01-01T12:00:00.000001Z"
    update: true
    soaked: 30s
    longestHealthy: 1m0s
    unhealthySince: "2026-01-01T12:00:00.000001Z"
    failedSince: "2026-01-01T12:00:00.000001Z"
    failure: it crashes
---
apiVersion: nave.dev/v1alpha1
kind: GitSource
metadata: {name: signed, namespace: nave-system}
spec:
  url: https://example.com/fleet.git
  ref: {semver: ">=1"}
  proxySecretRef: {name: proxy}
  verify: {secretRef: {name: keys}, require: CommitAndTag}
  webhookSecretRef: {name: hook}
  commitStatus: {provider: gitlab, apiURL: "https://example.com/api/v4", secretRef: {name: status}}
  submodules: true
---
apiVersion: nave.dev/v1alpha1
kind: Sync
metadata: {name: chart, namespace: nave-system}
spec:
  sourceRef: {name: fleet}
  clusterSelector: {}
  helm:
    releaseName: shop
    valuesFiles: [prod.yaml]
    values: {replicas: 2, metrics: {enabled: true}}
    apiVersions: [monitoring.coreos.com/v1]
    chart: {url: "oci://example.com/charts", name: shop, version: 1.2.3, secretRef: {name: registry}}
  overrides:
  - {clusterSelector: {}, helm: {chart: {version: 1.3.0}}}
  credentials: [{url: "https://example.com/bases", secretRef: {name: bases}}]
  decryption: {secretRef: {name: sops}}
---
apiVersion: nave.dev/v1alpha1
kind: Bundle
metadata: {name: chart-0123456789abcdef, namespace: nave-system}
spec: {format: 2, digest: 0123456789abcdef, objects: 1, parts: 1, data: H4sI, generated: H4sI}
---
apiVersion: nave.dev/v1alpha1
kind: SyncRelease
metadata: {name: chart-1, namespace: nave-system}
spec:
  syncName: chart
  number: 1
  revision: "2222222222222222222222222222222222222222"
  template: {helm: {releaseName: shop}, decryption: {}}
  renders:
  - input: fedcba9876543210@v1.37.2
    path: charts/shop
    bundle: chart-0123456789abcdef
    skippedHooks: {count: 1, hooks: [Pod check (test)]}
---
apiVersion: nave.dev/v1alpha1
kind: OCISource
metadata: {name: fleet, namespace: nave-system}
spec:
  url: oci://registry.example.com/fleet
  ref: {semver: 1.x}
  interval: 1m0s
  cloudIdentity: aws
  verify: {secretRef: {name: signers}}
---
apiVersion: nave.dev/v1alpha1
kind: SyncSet
metadata: {name: apps, namespace: nave-system}
spec:
  paths: {sourceRef: {kind: OCISource, name: fleet}, pattern: "apps/{app}", exclude: [drafts]}
  template:
    metadata: {name: "${item.app}", annotations: {nave.dev/prune: allow}}
    spec:
      sourceRef: {kind: OCISource, name: fleet}
      clusterSelector: {}
      path: ${item.path}
      defaultNamespace: ${item.app}
      components: [../../backup]
---
apiVersion: nave.dev/v1alpha1
kind: Notifier
metadata: {name: chat, namespace: nave-system}
spec: {type: slack, secretRef: {name: chat}, syncSelector: {matchLabels: {team: shop}}, events: [Failed], allNamespaces: true}
status:
  pending: 1
  since: "2027-01-01T00:00:00Z"
  sent: [{id: 0123456789abcdef0123, time: "2027-01-01T00:01:00Z"}]
---
apiVersion: nave.dev/v1alpha1
kind: Sync
metadata: {name: checked, namespace: nave-system}
spec:
  sourceRef: {name: fleet}
  clusterSelector: {}
  rollout:
    waves:
    - name: canary
      checks:
      - {name: errors, initialDelay: 1m0s, prometheus: {url: "https://metrics.example.com", query: errors, max: "0.01"}}
      - {name: smoke, interval: 5s, failureThreshold: 2, http: {url: "https://${cluster.name}.example.com", status: 204}}
status:
  clusters: {total: 1, ready: 1, synced: 1, healthy: 1}
  history:
  - {time: "2027-01-01T00:00:00Z", event: Released, release: 1, commit: {revision: "0123456789", subject: Open, author: Demo}}
  - {time: "2027-01-01T00:01:00Z", event: Approved, release: 1, wave: canary, by: admin, intervention: 0123456789ab}
