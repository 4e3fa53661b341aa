// Package helm translates the releases that Helm keeps in Secrets.
package helm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

// Tool returns the importer. Repositories holds the address of each chart by its name, which a release does not record.
func Tool(repositories map[string]string) importer.Tool {
	return importer.Tool{Name: "Helm", Secrets: "owner=helm,status!=superseded", Translate: func(_ context.Context, job *importer.Job) error {
		return translate(job, repositories)
	}}
}

func translate(job *importer.Job, repositories map[string]string) error {
	latest := map[importer.Ref]*unstructured.Unstructured{}
	for _, secret := range job.Catalog.All("Secret") {
		ref := importer.Ref{Kind: "release", Namespace: secret.GetNamespace(), Name: secret.GetLabels()["name"]}
		if secret.GetLabels()["owner"] != "helm" {
			continue
		} else if len(validation.IsDNS1123Subdomain(ref.Name))+len(validation.IsDNS1123Label(ref.Namespace)) > 0 {
			return fmt.Errorf("%q names no valid release", importer.RefOf(secret))
		}
		if latest[ref] == nil || revision(secret) > revision(latest[ref]) {
			latest[ref] = secret
		}
	}
	var taken []Record
	for _, ref := range slices.SortedFunc(maps.Keys(latest), importer.Ref.Compare) {
		s := job.Report.Subject(latest[ref])
		s.Ref = ref
		last := translateRelease(job, s, repositories)
		if s.Transferable() {
			taken = append(taken, Record{job.Cluster, ref, last})
		}
	}
	job.Handover.Release = []importer.Step{{Text: "Stop whatever runs helm upgrade for these releases."}}
	job.Handover.Forget = []importer.Step{Forget(job, taken)}
	job.Handover.Back = []importer.Step{Restore(job, "helm", taken)}
	return nil
}

func revision(secret *unstructured.Unstructured) int {
	n, _ := strconv.Atoi(secret.GetLabels()["version"]) // One without a number is the oldest.
	return n
}

func translateRelease(job *importer.Job, s *importer.Subject, repositories map[string]string) Release {
	release, err := Decode(job.Catalog.Data(importer.RefOf(s.Object)))
	chart, status := release.Chart.Metadata, s.Object.GetLabels()["status"]
	switch {
	case err != nil:
		s.Drop("", err.Error())
	case strings.HasPrefix(status, "uninstall"):
		s.Drop("", "it has been uninstalled")
	case strings.Contains(release.Manifest, "helm.toolkit.fluxcd.io/name:"):
		s.Drop("", "it is Flux's, so use nave import flux")
	case repositories[chart.Name] == "":
		s.Drop("", fmt.Sprintf("Helm does not record where a chart came from; pass --repository %s=URL", chart.Name))
	case status != "deployed":
		s.Lose("", importer.Blocking("its last revision is not deployed, and the Sync has that revision's chart and values"))
	}
	if s.Dropped() {
		return release
	}
	out := job.Output
	sync := out.NewSync(out.Namespace, s.Ref)
	url, login := s.URL(repositories[chart.Name])
	sync.Spec.ClusterSelector, sync.Spec.TargetNamespace = out.Cluster(job.Cluster, nil), s.Namespace
	sync.Spec.Helm = &v1alpha1.Helm{ReleaseName: s.Name, Chart: &v1alpha1.HelmChart{
		URL: url, Name: chart.Name, Version: chart.Version, SecretRef: out.Secrets.Copy(sync.Namespace, job.Catalog, login),
	}}
	out.SetValues(s, sync.Namespace, sync.Spec.Helm, release.Config, release.Secrets())
	out.AddSync(s, sync)
	out.Expect(job.Cluster, release.Objects()...)
	return release
}
