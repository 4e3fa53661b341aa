# Scraping, alerts and dashboards. They are apart from the base, as they need the Prometheus Operator's CRDs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: nave-system
labels:
- pairs: {app.kubernetes.io/name: nave, app.kubernetes.io/component: monitoring}
resources:
- scrape.yaml
- scraper.yaml
- rules.yaml
configMapGenerator:
- name: nave-dashboards
  files:
  - dashboards/nave-debugging.json
  - dashboards/nave-fleet.json
  - dashboards/nave-on-call.json
  options:
    disableNameSuffixHash: true
    labels: {grafana_dashboard: "1"}
