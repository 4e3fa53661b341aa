package clusterimport

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

var kinds = map[v1alpha1.ImportSource]schema.GroupKind{
	v1alpha1.FromClusterAPI:     {Group: "cluster.x-k8s.io", Kind: "Cluster"},
	v1alpha1.FromClusterProfile: {Group: "multicluster.x-k8s.io", Kind: "ClusterProfile"},
}

var usualProviders = map[string]v1alpha1.IdentityKind{
	"aws": v1alpha1.IdentityAWS, "eks": v1alpha1.IdentityAWS,
	"gcp": v1alpha1.IdentityGCP, "gke": v1alpha1.IdentityGCP, "google": v1alpha1.IdentityGCP,
	"azure": v1alpha1.IdentityAzure, "aks": v1alpha1.IdentityAzure,
	"serviceAccountToken": v1alpha1.IdentityServiceAccount,
}

// originOf names a Cluster or a ClusterProfile, as v1alpha1.ImportedFromAnnotation does.
func originOf(member *unstructured.Unstructured) string {
	return member.GetKind() + "/" + member.GetNamespace() + "/" + member.GetName()
}

// registrationOf returns the SpokeCluster for a Cluster or a ClusterProfile.
func registrationOf(imp *v1alpha1.ClusterImport, member *unstructured.Unstructured) (_ *v1alpha1.SpokeCluster, err error) {
	spoke := &v1alpha1.SpokeCluster{}
	spoke.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("SpokeCluster"))
	spoke.Name, spoke.Labels = member.GetName(), map[string]string{}
	for key, value := range member.GetLabels() {
		if slices.Contains(imp.Spec.CopyLabels, key) {
			spoke.Labels[key] = value
		}
	}
	maps.Copy(spoke.Labels, imp.Spec.Labels)
	spoke.Labels[v1alpha1.ImportLabel] = imp.Name
	spoke.Annotations = map[string]string{v1alpha1.ImportedFromAnnotation: originOf(member)}
	if imp.Spec.From == v1alpha1.FromClusterAPI {
		spoke.Spec.KubeconfigRef = &v1alpha1.KubeconfigRef{Namespace: member.GetNamespace(), Name: member.GetName() + "-kubeconfig", Key: "value"}
		return spoke, nil
	}
	spoke.Spec.Endpoint, err = endpointOf(member, imp.Spec.AccessProviders)
	return spoke, err
}

// profile is what all versions of a ClusterProfile have in common.
type profile struct {
	Status struct {
		AccessProviders []struct {
			Name    string `json:"name"`
			Cluster struct {
				Server string `json:"server"`
				CAData []byte `json:"certificate-authority-data"`
			} `json:"cluster"`
		} `json:"accessProviders"`
	} `json:"status"`
}

// endpointOf takes the first access provider that has an identity. Its plugin's settings are never read.
func endpointOf(member *unstructured.Unstructured, identities map[string]v1alpha1.IdentityKind) (*v1alpha1.Endpoint, error) {
	var p profile
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(member.Object, &p); err != nil {
		return nil, fmt.Errorf("its status cannot be read: %w", err)
	}
	if len(identities) == 0 {
		identities = usualProviders
	}
	var others []string
	for _, provider := range p.Status.AccessProviders {
		if kind, known := identities[provider.Name]; known {
			return &v1alpha1.Endpoint{
				Server: provider.Cluster.Server, CAData: base64.StdEncoding.EncodeToString(provider.Cluster.CAData),
				Identity: identityOf(kind, member.GetName(), provider.Cluster.Server),
			}, nil
		}
		others = append(others, provider.Name)
	}
	if len(others) == 0 {
		return nil, errors.New("its status has no accessProviders yet")
	}
	return nil, fmt.Errorf("no identity goes with its access providers %q; name one in spec.accessProviders", others)
}

var eksRegion = regexp.MustCompile(`\.([a-z]+(?:-[a-z]+)+-\d+)\.(?:eks\.amazonaws\.com|api\.aws)\b`)

func identityOf(kind v1alpha1.IdentityKind, cluster, server string) v1alpha1.Identity {
	switch kind {
	case v1alpha1.IdentityAWS:
		aws := &v1alpha1.AWSIdentity{ClusterName: cluster}
		if match := eksRegion.FindStringSubmatch(server); match != nil {
			aws.Region = match[1]
		}
		return v1alpha1.Identity{AWS: aws}
	case v1alpha1.IdentityGCP:
		return v1alpha1.Identity{GCP: &v1alpha1.GCPIdentity{}}
	case v1alpha1.IdentityAzure:
		return v1alpha1.Identity{Azure: &v1alpha1.AzureIdentity{}}
	}
	return v1alpha1.Identity{ServiceAccountToken: &v1alpha1.ServiceAccountIdentity{}}
}
