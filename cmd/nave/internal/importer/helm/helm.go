// Package helm translates the releases that Helm keeps in Secrets.
package helm

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
	"github.com/nave-gitops/nave/source/render/manifest"
)

// maxRelease bounds what a Secret of 1 MiB may unpack to.
const maxRelease = 64 << 20

// Tool returns the importer. Repositories holds the address of each chart by its name, which a release does not record.
func Tool(repositories map[string]string) importer.Tool {
	return importer.Tool{Name: "Helm", Secrets: "owner=helm,status!=superseded", Translate: func(_ context.Context, job *importer.Job) error {
		return translate(job, repositories)
	}}
}

// A Release is what the import needs of a revision.
type Release struct {
	Chart struct {
		Metadata struct{ Name, Version string }
	}
	Config   importer.Values
	Manifest string
	Hooks    []struct{ Manifest string }
}

// Decode reads a release's Secret. Its error quotes nothing.
func Decode(data map[string][]byte) (release Release, _ error) {
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data["release"])))
	if err == nil {
		decoder := json.NewDecoder(io.LimitReader(unpacked, maxRelease))
		decoder.UseNumber()
		err = decoder.Decode(&release)
	}
	if err != nil {
		return release, errors.New("its Secret is damaged, or unpacks to more than 64 MiB")
	}
	return release, nil
}

// Secrets returns the values of the Secrets that the release has rendered.
func (r Release) Secrets() []string {
	objects := parse(r.Manifest)
	for _, hook := range r.Hooks {
		objects = append(objects, parse(hook.Manifest)...)
	}
	return importer.SecretValues(objects)
}

// Objects returns those of the release, but for its hooks.
func (r Release) Objects() (all []v1alpha1.ObjectRef) {
	for _, obj := range parse(r.Manifest) {
		// A manifest may give a namespace to an object that has none.
		all = append(all, v1alpha1.ObjectRef{Group: obj.GroupVersionKind().Group, Kind: obj.GetKind(), Name: obj.GetName()})
	}
	return all
}

func parse(text string) (objects []*unstructured.Unstructured) {
	for _, document := range manifest.Split([]byte(text)) {
		objects = append(objects, manifest.ParseLenient(document)...)
	}
	return objects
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
		translateRelease(job, s, repositories)
		if s.Transferable() {
			taken = append(taken, Record{job.Cluster, ref})
		}
	}
	job.Handover.Release = []importer.Step{{Text: "Stop whatever runs helm upgrade for these releases."}}
	job.Handover.Forget = []importer.Step{Forget(job, taken)}
	job.Handover.Back = []importer.Step{Restore(job, taken), {
		Text:     "Upgrade each release with its own values, so that Helm marks its objects again.",
		Commands: []string{"helm upgrade RELEASE CHART --kube-context CONTEXT -n NAMESPACE --version VERSION --reuse-values --take-ownership --server-side=false"},
	}}
	return nil
}

func revision(secret *unstructured.Unstructured) int {
	n, _ := strconv.Atoi(secret.GetLabels()["version"]) // One without a number is the oldest.
	return n
}

func translateRelease(job *importer.Job, s *importer.Subject, repositories map[string]string) {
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
		return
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
}

// A Record names a release in the cluster and the namespace that store it.
type Record struct {
	Cluster string
	importer.Ref
}

func (r Record) file() string { return "release." + r.Namespace + "." + r.Name }

// Forget returns the Step that removes the records of some releases.
func Forget(job *importer.Job, releases []Record) importer.Step {
	step := importer.Step{Text: "Make Helm forget the releases. Never run helm uninstall, which deletes the objects."}
	for _, r := range releases {
		secrets := fmt.Sprintf("secrets -n %s -l owner=helm,name=%s", r.Namespace, r.Name)
		step.Commands = append(step.Commands, job.Backup(r.Cluster, secrets, r.file())+" && "+job.Kubectl(r.Cluster, "delete "+secrets))
	}
	return step
}

// Restore returns the Step that undoes Forget.
func Restore(job *importer.Job, releases []Record) importer.Step {
	step := importer.Step{Text: "Restore Helm's records, if you have deleted them."}
	for _, r := range releases {
		step.Commands = append(step.Commands, job.Kubectl(r.Cluster, "create -f ~/"+r.Cluster+"."+r.file()+".yaml"))
	}
	return step
}
