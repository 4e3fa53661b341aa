package chart

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// capabilitiesOf returns those of a cluster, or else of a version of Kubernetes, or else of `helm template`.
func capabilitiesOf(r Release, env Environment) (_ *common.Capabilities, err error) {
	caps := common.DefaultCapabilities.Copy()
	kubeVersion := cmp.Or(r.KubeVersion, env.KubeVersion)
	if kubeVersion != "" {
		version, err := common.ParseKubeVersion(kubeVersion)
		if err != nil {
			return nil, fmt.Errorf("%q is not a version of Kubernetes, such as v1.37.2", kubeVersion)
		}
		caps.KubeVersion = *version
	}
	switch {
	case env.APIs != nil:
		caps.APIVersions = env.APIs
	case kubeVersion != "", env.StandIn:
		minor, _ := strconv.Atoi(caps.KubeVersion.Minor)
		caps.APIVersions, err = servedAPIs(minor)
	}
	return caps, err
}

// apisOf returns what a CRD makes a cluster serve, as group/version and group/version/Kind.
func apisOf(crd *unstructured.Unstructured) (apis []string) {
	if crd.GetKind() != "CustomResourceDefinition" {
		return nil
	}
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	listed, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
	versions, _ := listed.([]any)
	for _, version := range versions {
		if version, ok := version.(map[string]any); ok && version["served"] == true {
			api := fmt.Sprint(group, "/", version["name"])
			apis = append(apis, api, api+"/"+kind)
		}
	}
	return apis
}

// A lifetime is the minor versions in which a kind came and went.
type lifetime struct{ introduced, removed int }

// servedAPIs lists what Kubernetes 1.minor serves by default, as group/version and group/version/Kind.
func servedAPIs(minor int) ([]string, error) {
	kinds, err := lifetimes()
	var served []string
	for kind, life := range kinds {
		if life.introduced <= minor && (life.removed == 0 || minor < life.removed) && onByDefault(kind, life) {
			served = append(served, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	slices.Sort(served)
	return slices.Compact(served), err
}

// onByDefault follows the rule that from 1.24 on, a new beta API is off unless it succeeds one that was on.
func onByDefault(kind schema.GroupVersionKind, life lifetime) bool {
	if strings.Contains(kind.Version, "beta") {
		return life.introduced < 24 || kind.Group == "flowcontrol.apiserver.k8s.io"
	}
	return !strings.Contains(kind.Version, "alpha")
}

// lifetimes reads what the API types declare of themselves.
func lifetimes() (map[schema.GroupVersionKind]lifetime, error) {
	known := runtime.NewScheme()
	err := errors.Join(scheme.AddToScheme(known), apiextensionsv1.AddToScheme(known), apiextensionsv1beta1.AddToScheme(known))
	// The aggregator's types are in another module, and the others have left the client.
	kinds := map[schema.GroupVersionKind]lifetime{
		{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}:        {10, 0},
		{Group: "apiregistration.k8s.io", Version: "v1beta1", Kind: "APIService"}:   {7, 22},
		{Group: "autoscaling", Version: "v2beta1", Kind: "HorizontalPodAutoscaler"}: {8, 25},
		{Group: "autoscaling", Version: "v2beta2", Kind: "HorizontalPodAutoscaler"}: {12, 26},
		{Group: "policy", Version: "v1beta1", Kind: "PodSecurityPolicy"}:            {10, 25},
	}
	for kind, goType := range known.AllKnownTypes() {
		object, ok := reflect.TypeAssert[interface {
			GetName() string
			APILifecycleIntroduced() (major, minor int)
		}](reflect.New(goType))
		// These have no endpoint of their own.
		if !ok || slices.Contains([]string{"Eviction", "RangeAllocation", "Scale", "TokenRequest"}, kind.Kind) {
			continue
		}
		var life lifetime
		_, life.introduced = object.APILifecycleIntroduced()
		if mortal, ok := object.(interface{ APILifecycleRemoved() (major, minor int) }); ok {
			_, life.removed = mortal.APILifecycleRemoved()
		}
		kinds[kind] = cmp.Or(kinds[kind], life)
	}
	return kinds, err
}
