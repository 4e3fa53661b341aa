namePrefix: shop-
resources: [web.yaml]
configMapGenerator:
- name: settings
  envs: [settings.env]
secretGenerator:
- name: token
  literals: [token=example]
