apiVersion: nave.dev/v1alpha1
kind: Bundle
metadata:
  annotations: {nave.dev/bundle: blog-82bba5e9939c7dbc, nave.dev/size: '114'}
  generation: 1
  labels: {nave.dev/sync: blog}
  name: blog-82bba5e9939c7dbc
  namespace: nave-system
  uid: ce98fdfe-5b0f-485f-bdeb-ae0c4f377bef
spec: {data: H4sIAAAAAAAA/zTKsQoCMRAA0d7PmDqN7bbWtvbrZT3CebvBBEFC/l0UrpzhDbSWm71aCUd4n0lk7YoMNvsgNFvCMzOxFc8Il/BHWa9aSezW9eCuuyHUaJ30r1Z1+a37M1bmPH0DAAD//3VyE6xtAAAA,
  digest: 82bba5e9939c7dbc9b7f270f84a38e481e29ba3b027639cedc50f8e62755aee7, format: 1, objects: 1, parts: 1}
---
apiVersion: nave.dev/v1alpha1
kind: Bundle
metadata:
  annotations: {nave.dev/bundle: blog-f1b11aa7eaec87dd, nave.dev/size: '114'}
  generation: 1
  labels: {nave.dev/sync: blog}
  name: blog-f1b11aa7eaec87dd
  namespace: nave-system
  uid: 150cadef-7513-4c2c-b9a0-551a4dd32f1d
spec: {data: H4sIAAAAAAAA/zTKMQvCQAxA4d2f8eZbXLM6u7pHey2h9i40QZBy/10UHN/jO1C3W93DekN4nSlMmoocrPWNMNseySis1iaES2+zLVd1CltN/eumW0XwHkn5Vbg+vuv+7AtjnD4BAAD//0OKaYhsAAAA,
  digest: f1b11aa7eaec87ddfe3bd0f360062478e0bb735d6e77ba7d806c5bd63dded0f5, format: 1, objects: 1, parts: 1}
---
apiVersion: nave.dev/v1alpha1
kind: Bundle
metadata:
  annotations: {nave.dev/bundle: cart-bafb5f8ebc2127c8, nave.dev/size: '177'}
  generation: 1
  labels: {nave.dev/sync: cart}
  name: cart-bafb5f8ebc2127c8
  namespace: nave-system
  uid: 35be15ca-18b3-4d96-a2a8-84d87e7bd8f0
spec: {data: H4sIAAAAAAAA/3yOvUoFQQyFex/j1COy7dSW1jZicZwNOjg/YSYIsuTdL7vcha1ulxxO8n0bqPldxsy9IYKq8+VvQcBvbisiXkVL/6/SDAFVjCuNiBsaqyAicdgzNSMcyVSmM4YHTJW0t6cUSdbHPlda+nnjl5S5r1S9/nEPMKlaaHK0L8zy6OhEpd6MucmYiB8bcuX3aRSXuyYiKnODf7q7P90CAAD//xhN2s8FAQAA,
  digest: bafb5f8ebc2127c8b43314a20937a64ecb028fdc01b935c05d49264e22495ca6, format: 1, objects: 1, parts: 1}
---
apiVersion: nave.dev/v1alpha1
kind: Bundle
metadata:
  annotations: {nave.dev/bundle: cart-ff60614e918f5cfb, nave.dev/size: '173'}
  generation: 1
  labels: {nave.dev/sync: cart}
  name: cart-ff60614e918f5cfb
  namespace: nave-system
  uid: 8f660248-78fa-475b-8fd7-440284b53806
spec: {data: H4sIAAAAAAAA/3SOvWoDMRCE+zzG1IJwreqUqdOEFBPdYgvrZ5EWgzn07kbGd7hxt7Mzw3wbqPFHWo+1wIOq/fO6wOESywqPL9FUb1mKwSGLcaURfkNhFngEtulM1ZXheA2HrhJmskuSYLXNO9PC+Zv/kvqUVD0Kw8Eka6LJI/myld4V9olQizEWaR3+d0PMPO0kfnniwSMzFoy/Mcb4uAcAAP//ShJZOfkAAAA=,
  digest: ff60614e918f5cfb04a6ed1b26ff999029fa0c8d6a7d2e4f8ce90a75a1bedeb2, format: 1, objects: 1, parts: 1}
---
apiVersion: nave.dev/v1alpha1
kind: Bundle
metadata:
  annotations: {nave.dev/bundle: db-5c22b064d0f5a4e5, nave.dev/size: '114'}
  generation: 1
  labels: {nave.dev/sync: db}
  name: db-5c22b064d0f5a4e5
  namespace: nave-system
  uid: 523c2b93-ab05-45bc-8206-3cc6c9344f72
spec: {data: H4sIAAAAAAAA/zTKsQrCMBSG0d3H+OYsrlmdXd1/zbVcam+DiYKUvLtUcD2cDVW/2LP5GmTeRxJFXeSN2T476fEyRmL2KGROa9x9OquSWKzrv0OLkWnWu8fUSD9pVbedy5UxDt8AAAD//6tFWWRuAAAA,
  digest: 5c22b064d0f5a4e51fa4932a4602de5f882e88e1874a84e59a26d54bbc4c8769, format: 1, objects: 1, parts: 1}
---
apiVersion: nave.dev/v1alpha1
kind: Bundle
metadata:
  annotations: {nave.dev/bundle: db-5c937992231892a8, nave.dev/size: '195'}
  generation: 1
  labels: {nave.dev/sync: db}
  name: db-5c937992231892a8
  namespace: nave-system
  uid: d2b0b28f-3646-4154-ba24-8fcb474f227a
spec: {data: H4sIAAAAAAAA/2yNsU7EMBBE+/uMqd1c6/YKqhOI4igQxWIPkXWJHbxrJBT535EjqEi3+2b0ZoOs6caqqWR4fJ3hEMUEfsOd3wPJ3IjucE85wuNS8kearrLCYaHJXzvLQngozVKeFG4nukoYOL6j99PR2q/2aVA1ZruVuS28zJKW44n9/a930JVh9CQEql5LpMK/4pkSX2oyPuZAvDlUamk1jHRD5Wej2n6rlSrTEJ4fEnrv/fQTAAD//+oDENshAQAA,
  digest: 5c937992231892a8742dc6d1a3f2468a367f8a8f393707ae50d1c7462d19c68d, format: 1, objects: 2, parts: 1}
---
apiVersion: nave.dev/v1alpha1
kind: Bundle
metadata:
  annotations: {nave.dev/bundle: edge-07fed1c391240c8c, nave.dev/size: '114'}
  generation: 1
  labels: {nave.dev/sync: edge}
  name: edge-07fed1c391240c8c
  namespace: nave-system
  uid: 0b47a65e-828f-4a3f-9c93-f4559185b3e2
spec: {data: H4sIAAAAAAAA/zTKsQrCMBRG4d3HOHMW16zOru4X81tC7U1oUkFK3l0qdDwfZ8dqfmhtuTiRz5VAsm7EnVnfg+y9iRGYsycit+KvPN2tEljU7bzdFhFZy9bVCP9u1Z4HKk1ijMsvAAD//4plIqBuAAAA,
  digest: 07fed1c391240c8c0327afaea536e428b2b84271f8f889e758798e78a00766c8, format: 1, objects: 1, parts: 1}
---
apiVersion: nave.dev/v1alpha1
kind: Bundle
metadata:
  annotations: {nave.dev/bundle: login-ccc9f2cec6cef18d, nave.dev/size: '255'}
  generation: 1
  labels: {nave.dev/sync: login}
  name: login-ccc9f2cec6cef18d
  namespace: nave-system
  uid: e40f6b13-bd45-4e98-9cd1-0f3d802c5801
spec: {data: H4sIAAAAAAAA/0SNsYrDMBBE+/uMqcWZa1XfHxxcE6cYrMWIyCujXTuF0b8HE4LLN/DmHeCa/6VZroqI/QcBj6wJEX8yNXEELOJMdCIeoGp1eq5qJyp3+U6yD7OoNLqc4m3EYN6yzr90DivNnrWlEXf0AOUiiCh1zoo32srp2nrAZZ+RzwGibqUEbCYNESx5EvT+9QoAAP//3YKNZsQAAAA=,
  digest: ccc9f2cec6cef18d0ac56341af7c3a1a21cf77370e4f7e5fe35134e71b002d23, format: 2, generated: H4sIAAAAAAAA/4quVspPykpNLlGyMtBRKsjPzCtJLVKyUtIvLinKzEt3SSxJ1C9ILC4uzy9KUdJRKkvMKU1VslJyDw0qCjX0qPBNcvZXqo0FBAAA///vQHOLRgAAAA==,
  objects: 1, parts: 1}
---
apiVersion: nave.dev/v1alpha1
kind: Bundle
metadata:
  annotations: {nave.dev/bundle: reports-0854c9b08b68e988, nave.dev/size: '146'}
  generation: 1
  labels: {nave.dev/sync: reports}
  name: reports-0854c9b08b68e988
  namespace: nave-system
  uid: 2b497f4f-527c-4991-90d0-143be9982572
spec: {data: H4sIAAAAAAAA/7zNvQoCMRDE8d7HmDqNbVprW/vF7Oly3iYkGz848u5ygqWdbDl/Bn4rqMiJa5OsiLjvEZDICHHFzK8t0a0zRsAsmhBxyDrJ5UgFAQsbfd9KCyNiqoLwGa3QeSuVS67WMMbu75po4qejt2R11BqZo2bX7ql1dtQenH5r7wAAAP//mLT7zgQDAAA=,
  digest: 0854c9b08b68e9886cc205596bbb6d2ba1de6a79b693c461e8c021dee725c500, format: 1, objects: 7, parts: 1}
---
apiVersion: nave.dev/v1alpha1
kind: Bundle
metadata:
  annotations: {nave.dev/bundle: reports-75121e04137d01f2, nave.dev/size: '115'}
  generation: 1
  labels: {nave.dev/sync: reports}
  name: reports-75121e04137d01f2
  namespace: nave-system
  uid: d0c2245d-48b7-46c4-bb64-d97ff4f4ef3d
spec: {data: H4sIAAAAAAAA/zTKsQoCMRAA0d7PmDqNbVprW/vFrLKct1mSKMqRf5cTLOcxGxJ20datOpnXkUSRIeSNRT87yeOpzMRiXsicqt/sfpYgseqQ/+2yKhnzom/SL3vIdbemUdvozHn4BgAA//9lUMYMcAAAAA==,
  digest: 75121e04137d01f26fd00ce13dffb589f78fef8cba37a6ae7cafba7713fd3395, format: 1, objects: 1, parts: 1}
---
apiVersion: nave.dev/v1alpha1
kind: Bundle
metadata:
  annotations: {nave.dev/bundle: shop-b5c9edfee56cc730, nave.dev/size: '265'}
  generation: 1
  labels: {nave.dev/sync: shop}
  name: shop-b5c9edfee56cc730
  namespace: nave-system
  uid: 30a02325-4182-4f95-ab02-d6db2d74b318
spec: {data: H4sIAAAAAAAA/4yQMWszMQyG9+9nvLM/SgqlxGtLp3bp0KVkUBzlzpwtG9tJCYf/e/FxB6FcSjdJCD2vnhEU7QenbINAg2LMd+cNFAYrB2g8c3Th4lkKFDwXOlAh6BFCnqHxxXuoqcmRTJvkPkRUhRzZtMXMjk0JqdWeiulfac8ut5ZinE/UqlDYR0eFp8UrkruxvwBMkEJWOGXozxEs55cU/FSbIEfbvVF85+NV6MylWOny/4dha/rt/WPXLu4UrKdu/kpv5r+g4ckK6q7WWv/9EDa5WpKa4MIpQSPxoSmYHT4tKdYVrqVZU/o7e+BLG5E78d/RexLhdIP2HQAA//8viT3uGwIAAA==,
  digest: b5c9edfee56cc730711e0d02dc497abb225821806433f70de6449ad3d6e8ddcb, format: 1, objects: 3, parts: 1}
---
apiVersion: nave.dev/v1alpha1
kind: SyncRelease
metadata:
  generation: 1
  labels: {nave.dev/sync: blog}
  name: blog-1
  namespace: nave-system
  uid: 70f2808a-737d-4b1b-a693-4ffe004a1595
spec:
  number: 1
  renders:
  - {bundle: blog-f1b11aa7eaec87dd, input: 05d40afe4a2f6fb4, path: blog, plain: true}
  revision: 70a7298e2808a3054611e6eb370d3ccb2e037657
  subject: Add the apps
  syncName: blog
  template:
    createNamespace: true
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    path: blog
    prune: {enabled: true, maxPercent: 50}
    targetNamespace: blog
---
apiVersion: nave.dev/v1alpha1
kind: SyncRelease
metadata:
  generation: 1
  labels: {nave.dev/sync: blog}
  name: blog-2
  namespace: nave-system
  uid: 09be0903-6928-4533-b202-96956d6b5700
spec:
  number: 2
  renders:
  - {bundle: blog-82bba5e9939c7dbc, input: 05d40afe4a2f6fb4, path: blog, plain: true}
  revision: 9ad1e8949317730424277ad98e9f6395828c0334
  subject: Rename the cart, and drop the claim and the reports
  syncName: blog
  template:
    createNamespace: true
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    path: blog
    prune: {enabled: true, maxPercent: 50}
    targetNamespace: blog
---
apiVersion: nave.dev/v1alpha1
kind: SyncRelease
metadata:
  generation: 1
  labels: {nave.dev/sync: cart}
  name: cart-1
  namespace: nave-system
  uid: 27fc809e-72dc-4e89-bc29-4871486f97f5
spec:
  number: 1
  renders:
  - {bundle: cart-ff60614e918f5cfb, input: 97b644e51919232d, path: cart, plain: true}
  revision: 70a7298e2808a3054611e6eb370d3ccb2e037657
  subject: Add the apps
  syncName: cart
  template:
    createNamespace: true
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    path: cart
    prune: {enabled: true, maxPercent: 50}
    targetNamespace: cart
---
apiVersion: nave.dev/v1alpha1
kind: SyncRelease
metadata:
  generation: 1
  labels: {nave.dev/sync: cart}
  name: cart-2
  namespace: nave-system
  uid: 4395ecad-d974-4452-8cdb-6350284af268
spec:
  number: 2
  renders:
  - {bundle: cart-bafb5f8ebc2127c8, input: 97b644e51919232d, path: cart, plain: true}
  revision: 9ad1e8949317730424277ad98e9f6395828c0334
  subject: Rename the cart, and drop the claim and the reports
  syncName: cart
  template:
    createNamespace: true
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    path: cart
    prune: {enabled: true, maxPercent: 50}
    targetNamespace: cart
---
apiVersion: nave.dev/v1alpha1
kind: SyncRelease
metadata:
  generation: 1
  labels: {nave.dev/sync: db}
  name: db-1
  namespace: nave-system
  uid: b5008e95-f905-4b8f-816a-0ecfb351aab3
spec:
  number: 1
  renders:
  - {bundle: db-5c937992231892a8, input: 2bc62b652135a8dc, path: db, plain: true}
  revision: 70a7298e2808a3054611e6eb370d3ccb2e037657
  subject: Add the apps
  syncName: db
  template:
    createNamespace: true
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    path: db
    prune: {enabled: true, maxPercent: 50}
    targetNamespace: db
---
apiVersion: nave.dev/v1alpha1
kind: SyncRelease
metadata:
  generation: 1
  labels: {nave.dev/sync: db}
  name: db-2
  namespace: nave-system
  uid: 0f315040-5b5c-44a1-9c3a-3cd69cc1ebaf
spec:
  number: 2
  renders:
  - {bundle: db-5c22b064d0f5a4e5, input: 2bc62b652135a8dc, path: db, plain: true}
  revision: 9ad1e8949317730424277ad98e9f6395828c0334
  subject: Rename the cart, and drop the claim and the reports
  syncName: db
  template:
    createNamespace: true
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    path: db
    prune: {enabled: true, maxPercent: 50}
    targetNamespace: db
---
apiVersion: nave.dev/v1alpha1
kind: SyncRelease
metadata:
  generation: 1
  labels: {nave.dev/sync: edge}
  name: edge-1
  namespace: nave-system
  uid: d2fbb466-4eea-42a9-a03b-882441afa9cc
spec:
  number: 1
  renders:
  - {bundle: edge-07fed1c391240c8c, input: be391e87667bafc6, path: edge, plain: true}
  revision: 70a7298e2808a3054611e6eb370d3ccb2e037657
  subject: Add the apps
  syncName: edge
  template:
    createNamespace: true
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    path: edge
    prune: {enabled: true, maxPercent: 50}
    targetNamespace: edge
---
apiVersion: nave.dev/v1alpha1
kind: SyncRelease
metadata:
  generation: 1
  labels: {nave.dev/sync: login}
  name: login-1
  namespace: nave-system
  uid: ca9c4705-0d99-4975-9ada-6dc2cd860ebb
spec:
  number: 1
  renders:
  - {bundle: login-ccc9f2cec6cef18d, input: 018fe393f2eeea1b, path: login}
  revision: 70a7298e2808a3054611e6eb370d3ccb2e037657
  subject: Add the apps
  syncName: login
  template:
    createNamespace: true
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    path: login
    prune: {enabled: true, maxPercent: 50}
    targetNamespace: login
---
apiVersion: nave.dev/v1alpha1
kind: SyncRelease
metadata:
  generation: 1
  labels: {nave.dev/sync: reports}
  name: reports-1
  namespace: nave-system
  uid: 22b17a4e-20ef-4831-a751-7cec2905d022
spec:
  number: 1
  renders:
  - {bundle: reports-0854c9b08b68e988, input: 839351b5b0e65c3a, path: reports, plain: true}
  revision: 70a7298e2808a3054611e6eb370d3ccb2e037657
  subject: Add the apps
  syncName: reports
  template:
    createNamespace: true
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    path: reports
    prune: {enabled: true, maxPercent: 50}
    targetNamespace: reports
---
apiVersion: nave.dev/v1alpha1
kind: SyncRelease
metadata:
  generation: 1
  labels: {nave.dev/sync: reports}
  name: reports-2
  namespace: nave-system
  uid: fb4e9dad-059e-4780-b2d2-310d828fde67
spec:
  number: 2
  renders:
  - {bundle: reports-75121e04137d01f2, input: 839351b5b0e65c3a, path: reports, plain: true}
  revision: 9ad1e8949317730424277ad98e9f6395828c0334
  subject: Rename the cart, and drop the claim and the reports
  syncName: reports
  template:
    createNamespace: true
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    path: reports
    prune: {enabled: true, maxPercent: 50}
    targetNamespace: reports
---
apiVersion: nave.dev/v1alpha1
kind: SyncRelease
metadata:
  generation: 1
  labels: {nave.dev/sync: shop}
  name: shop-1
  namespace: nave-system
  uid: 6720237d-df1f-4497-a7e9-ba261eb26c90
spec:
  number: 1
  renders:
  - {bundle: shop-b5c9edfee56cc730, input: 0e1110537737bfc8, path: shop}
  revision: 70a7298e2808a3054611e6eb370d3ccb2e037657
  subject: Add the apps
  syncName: shop
  template:
    createNamespace: true
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    path: shop
    prune: {enabled: true, maxPercent: 50}
    targetNamespace: shop
---
apiVersion: nave.dev/v1alpha1
kind: SyncTarget
metadata:
  generation: 4
  labels: {nave.dev/cluster: spoke-1, nave.dev/sync: blog}
  name: blog-spoke-1-5114d819
  namespace: nave-system
  uid: e6146183-0146-46cc-8a78-037b2c831876
spec:
  clusterName: spoke-1
  content:
    bundle: blog-f1b11aa7eaec87dd
    createNamespace: blog
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    plain: true
    prune: {enabled: true, maxPercent: 50}
  lastHealthy: {bundle: blog-f1b11aa7eaec87dd, createNamespace: blog, plain: true, release: blog-1}
  objectsGeneration: 3
  release: blog-1
  syncName: blog
status:
  conditions:
  - {type: Synced, status: 'True', reason: Succeeded, observedGeneration: 4, lastTransitionTime: '2026-12-31T07:56:11Z',
    message: 1 object applied}
  - {type: Healthy, status: 'True', reason: Succeeded, observedGeneration: 4, lastTransitionTime: '2026-12-31T07:56:11Z',
    message: 1 object healthy}
  - {type: Drifted, status: 'False', reason: NoDrift, observedGeneration: 4, lastTransitionTime: '2026-12-31T07:56:11Z',
    message: ''}
  - {type: Held, status: 'False', reason: NothingHeld, observedGeneration: 4, lastTransitionTime: '2026-12-31T07:56:11Z',
    message: ''}
  - {type: Ready, status: 'True', reason: Succeeded, observedGeneration: 4, lastTransitionTime: '2026-12-31T07:56:11Z',
    message: 1 object applied}
  content: aa941e2bf3fc5bf4
  health: {healthySince: '2026-12-31T07:56:49.226357Z', objects: c6c2f8824bddb785, update: true}
  objects: 1
  observedGeneration: 4
---
apiVersion: nave.dev/v1alpha1
kind: SyncTarget
metadata:
  generation: 2
  labels: {nave.dev/cluster: spoke-1, nave.dev/sync: cart}
  name: cart-spoke-1-3ef48644
  namespace: nave-system
  uid: 81f75ce2-61ec-4785-92af-caed35b4e699
spec:
  clusterName: spoke-1
  content:
    bundle: cart-bafb5f8ebc2127c8
    createNamespace: cart
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    plain: true
    prune: {enabled: true, maxPercent: 50}
  lastHealthy: {bundle: cart-ff60614e918f5cfb, createNamespace: cart, plain: true, release: cart-1}
  objectsGeneration: 2
  release: cart-2
  syncName: cart
status:
  conditions:
  - {type: Synced, status: 'True', reason: Succeeded, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:11Z',
    message: 1 object applied}
  - {type: Healthy, status: 'True', reason: Succeeded, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:46Z',
    message: 1 object healthy}
  - {type: Drifted, status: 'False', reason: NoDrift, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:11Z',
    message: ''}
  - {type: Held, status: 'False', reason: NothingHeld, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:11Z',
    message: ''}
  - {type: Ready, status: 'True', reason: Succeeded, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:46Z',
    message: 1 object applied}
  content: 4b9f9f5c0f9fd005
  health: {healthySince: '2026-12-31T07:56:46.560498Z', objects: 9b8685dd4795b6f2, update: true}
  objects: 1
  observedGeneration: 2
---
apiVersion: nave.dev/v1alpha1
kind: SyncTarget
metadata:
  generation: 2
  labels: {nave.dev/cluster: spoke-1, nave.dev/sync: db}
  name: db-spoke-1-70713219
  namespace: nave-system
  uid: 99884214-dbd5-45bc-993e-76ddcf376f29
spec:
  clusterName: spoke-1
  content:
    bundle: db-5c22b064d0f5a4e5
    createNamespace: db
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    plain: true
    prune: {enabled: true, maxPercent: 50}
  objectsGeneration: 2
  release: db-2
  syncName: db
status:
  conditions:
  - {type: Synced, status: 'False', reason: PruneHeld, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:44Z',
    message: 'deleting PersistentVolumeClaim db/data is held: a kind that holds data or other objects
      needs nave.dev/prune: allow, and a Namespace must also have been created by this Sync; to go ahead,
      run: nave approve db -n nave-system'}
  - {type: Healthy, status: 'True', reason: Succeeded, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:44Z',
    message: 1 object healthy}
  - {type: Drifted, status: 'False', reason: NoDrift, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:13Z',
    message: ''}
  - {type: Held, status: 'True', reason: PruneHeld, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:44Z',
    message: 'deleting PersistentVolumeClaim db/data is held: a kind that holds data or other objects
      needs nave.dev/prune: allow, and a Namespace must also have been created by this Sync; to go ahead,
      run: nave approve db -n nave-system'}
  - {type: Ready, status: 'False', reason: PruneHeld, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:13Z',
    message: 'deleting PersistentVolumeClaim db/data is held: a kind that holds data or other objects
      needs nave.dev/prune: allow, and a Namespace must also have been created by this Sync; to go ahead,
      run: nave approve db -n nave-system'}
  - {type: Stalled, status: 'True', reason: PruneHeld, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:44Z',
    message: 'deleting PersistentVolumeClaim db/data is held: a kind that holds data or other objects
      needs nave.dev/prune: allow, and a Namespace must also have been created by this Sync; to go ahead,
      run: nave approve db -n nave-system'}
  content: ca441abb4e567647
  health: {objects: e9d130ceb908115b, update: true}
  hold:
    cause: 'a kind that holds data or other objects needs nave.dev/prune: allow, and a Namespace must
      also have been created by this Sync'
    count: 1
    id: 5fd4fb529e0b7163
    objects:
    - {kind: PersistentVolumeClaim, name: data, namespace: db}
  objects: 1
  observedGeneration: 2
---
apiVersion: nave.dev/v1alpha1
kind: SyncTarget
metadata:
  generation: 2
  labels: {nave.dev/cluster: spoke-1, nave.dev/sync: edge}
  name: edge-spoke-1-566eaec2
  namespace: nave-system
  uid: 38e5af96-6d98-4c5a-865a-918e7f51613a
spec:
  clusterName: spoke-1
  content:
    bundle: edge-07fed1c391240c8c
    createNamespace: edge
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    plain: true
    prune: {enabled: true, maxPercent: 50}
  leaving: {since: '2026-12-31T07:56:50Z'}
  release: edge-1
  syncName: edge
status:
  conditions:
  - {type: Synced, status: 'True', reason: Succeeded, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:17Z',
    message: 1 object applied}
  - {type: Healthy, status: 'True', reason: Succeeded, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:17Z',
    message: 1 object healthy}
  - {type: Drifted, status: 'False', reason: NoDrift, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:17Z',
    message: ''}
  - {type: Held, status: 'False', reason: NothingHeld, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:17Z',
    message: ''}
  - {type: Ready, status: 'True', reason: Succeeded, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:17Z',
    message: 1 object applied}
  content: 8422fb99a3872563
  health: {healthySince: '2026-12-31T07:56:17.306981Z', objects: 0f191dafc552674e}
  objects: 1
  observedGeneration: 2
---
apiVersion: nave.dev/v1alpha1
kind: SyncTarget
metadata:
  generation: 1
  labels: {nave.dev/cluster: spoke-2, nave.dev/sync: edge}
  name: edge-spoke-2-77e75086
  namespace: nave-system
  uid: 76dd2664-f205-40d5-ba62-58ac0acf592f
spec:
  clusterName: spoke-2
  content:
    bundle: edge-07fed1c391240c8c
    createNamespace: edge
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    plain: true
    prune: {enabled: true, maxPercent: 50}
  release: edge-1
  syncName: edge
status:
  conditions:
  - {type: Synced, status: Unknown, reason: Unreachable, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: the Secret nave-system/spoke-2 does not exist}
  - {type: Healthy, status: Unknown, reason: Unreachable, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: the Secret nave-system/spoke-2 does not exist}
  - {type: Drifted, status: Unknown, reason: Unreachable, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: the Secret nave-system/spoke-2 does not exist}
  - {type: Held, status: 'False', reason: NothingHeld, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: ''}
  - {type: Ready, status: Unknown, reason: Unreachable, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: the Secret nave-system/spoke-2 does not exist}
  - {type: Reconciling, status: 'True', reason: Unreachable, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: the Secret nave-system/spoke-2 does not exist}
  health: {objects: 0f191dafc552674e}
  observedGeneration: 1
---
apiVersion: nave.dev/v1alpha1
kind: SyncTarget
metadata:
  generation: 1
  labels: {nave.dev/cluster: spoke-1, nave.dev/sync: login}
  name: login-spoke-1-95015883
  namespace: nave-system
  uid: 60f95b56-5208-4bd9-9eb2-618fceac746f
spec:
  clusterName: spoke-1
  content:
    bundle: login-ccc9f2cec6cef18d
    createNamespace: login
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    prune: {enabled: true, maxPercent: 50}
  release: login-1
  syncName: login
status:
  conditions:
  - {type: Synced, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: 1 object applied}
  - {type: Healthy, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: 1 object healthy}
  - {type: Drifted, status: 'False', reason: NoDrift, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: ''}
  - {type: Held, status: 'False', reason: NothingHeld, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: ''}
  - {type: Ready, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: 1 object applied}
  content: 4debc4eaeee1f46f
  health: {healthySince: '2026-12-31T07:56:15.745284Z', objects: 182fbd105a8fdd8b}
  objects: 1
  observedGeneration: 1
---
apiVersion: nave.dev/v1alpha1
kind: SyncTarget
metadata:
  generation: 2
  labels: {nave.dev/cluster: spoke-1, nave.dev/sync: reports}
  name: reports-spoke-1-12918be4
  namespace: nave-system
  uid: 93d9f2f5-cf99-4fd9-9534-875996418ab0
spec:
  clusterName: spoke-1
  content:
    bundle: reports-75121e04137d01f2
    createNamespace: reports
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    plain: true
    prune: {enabled: true, maxPercent: 50}
  lastHealthy: {bundle: reports-0854c9b08b68e988, createNamespace: reports, plain: true, release: reports-1}
  objectsGeneration: 2
  release: reports-2
  syncName: reports
status:
  conditions:
  - {type: Synced, status: 'False', reason: PruneHeld, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:44Z',
    message: 'deleting ConfigMap reports/fri (and 5 more) is held: that is more than 50% of the 7 last
      delivered; to go ahead, run: nave approve reports -n nave-system'}
  - {type: Healthy, status: 'True', reason: Succeeded, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: 1 object healthy}
  - {type: Drifted, status: 'False', reason: NoDrift, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:15Z',
    message: ''}
  - {type: Held, status: 'True', reason: PruneHeld, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:44Z',
    message: 'deleting ConfigMap reports/fri (and 5 more) is held: that is more than 50% of the 7 last
      delivered; to go ahead, run: nave approve reports -n nave-system'}
  - {type: Ready, status: 'False', reason: PruneHeld, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:44Z',
    message: 'deleting ConfigMap reports/fri (and 5 more) is held: that is more than 50% of the 7 last
      delivered; to go ahead, run: nave approve reports -n nave-system'}
  - {type: Stalled, status: 'True', reason: PruneHeld, observedGeneration: 2, lastTransitionTime: '2026-12-31T07:56:44Z',
    message: 'deleting ConfigMap reports/fri (and 5 more) is held: that is more than 50% of the 7 last
      delivered; to go ahead, run: nave approve reports -n nave-system'}
  content: 3f70a6bb3347a0e8
  health: {objects: b8ccce86163ec656, update: true}
  hold:
    cause: that is more than 50% of the 7 last delivered
    count: 6
    id: 2d3a963879f50fcb
    objects:
    - {kind: ConfigMap, name: fri, namespace: reports}
    - {kind: ConfigMap, name: mon, namespace: reports}
    - {kind: ConfigMap, name: sat, namespace: reports}
    - {kind: ConfigMap, name: thu, namespace: reports}
    - {kind: ConfigMap, name: tue, namespace: reports}
    - {kind: ConfigMap, name: wed, namespace: reports}
  objects: 1
  observedGeneration: 2
---
apiVersion: nave.dev/v1alpha1
kind: SyncTarget
metadata:
  generation: 1
  labels: {nave.dev/cluster: spoke-1, nave.dev/sync: shop}
  name: shop-spoke-1-4143159a
  namespace: nave-system
  uid: 9440f341-26ef-496d-a198-4e83444f229b
spec:
  clusterName: spoke-1
  content:
    bundle: shop-b5c9edfee56cc730
    createNamespace: shop
    drift: {interval: 10m0s, mode: Correct}
    health: {timeout: 5m0s}
    prune: {enabled: true, maxPercent: 50}
  release: shop-1
  syncName: shop
status:
  conditions:
  - {type: Synced, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:16Z',
    message: 3 objects applied}
  - {type: Healthy, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:18Z',
    message: 3 objects healthy}
  - {type: Drifted, status: 'False', reason: NoDrift, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:16Z',
    message: ''}
  - {type: Held, status: 'False', reason: NothingHeld, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:16Z',
    message: ''}
  - {type: Ready, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:18Z',
    message: 3 objects applied}
  content: dcaf2575a3598432
  health: {healthySince: '2026-12-31T07:56:18.826190Z', objects: fdd0124712a87370}
  objects: 3
  observedGeneration: 1
