- hash: 70a7298e2808a3054611e6eb370d3ccb2e037657
  subject: Add the apps
  files:
    blog/post.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: post}
      data: {key: first}
    cart/cart.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: cart}
      spec:
        selector: {matchLabels: {app: cart}}
        template:
          metadata: {labels: {app: cart}}
          spec: {containers: [{name: main, image: "cart:1"}]}
    db/data.yaml: |
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    db/settings.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings}
      data: {key: value}
    edge/routes.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: routes}
      data: {key: value}
    login/Chart.yaml: |
      apiVersion: v2
      name: login
      version: 1.0.0
    login/values.yaml: |
      user: alice
    login/templates/login.yaml: |
      apiVersion: v1
      kind: Secret
      metadata: {name: login}
      stringData: {user: "{{ .Values.user }}", password: "{{ randAlphaNum 12 }}"}
    reports/daily.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: mon}
      data: {key: value}
      ---
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: tue}
      data: {key: value}
      ---
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: wed}
      data: {key: value}
      ---
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: thu}
      data: {key: value}
      ---
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: fri}
      data: {key: value}
      ---
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: sat}
      data: {key: value}
    reports/index.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: index}
      data: {key: value}
    shop/kustomization.yaml: |
      resources: [web.yaml, banner.yaml]
      configMapGenerator: [{name: settings, literals: [colour=red]}]
    shop/banner.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: banner}
      data: {key: value}
    shop/web.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: main, image: "web:1", envFrom: [{configMapRef: {name: settings}}]}]}
- hash: 9ad1e8949317730424277ad98e9f6395828c0334
  subject: Rename the cart, and drop the claim and the reports
  files:
    blog/post.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: post}
      data: {key: second}
    cart/cart.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: cart-api}
      spec:
        selector: {matchLabels: {app: cart-api}}
        template:
          metadata: {labels: {app: cart-api}}
          spec: {containers: [{name: main, image: "cart:1"}]}
  remove:
  - db/data.yaml
  - reports/daily.yaml
