// Package v1alpha1 defines the kinds of the nave.dev API group, with their
// condition types, reasons, labels and annotations.
//
// +kubebuilder:object:generate=true
// +groupName=nave.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "nave.dev", Version: "v1alpha1"}

// AddToScheme registers the kinds of this API.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&GitSource{}, &GitSourceList{},
		&OCISource{}, &OCISourceList{},
		&SyncSet{}, &SyncSetList{},
		&SpokeCluster{}, &SpokeClusterList{},
		&ClusterImport{}, &ClusterImportList{},
		&Inquiry{}, &InquiryList{},
		&Inspection{}, &InspectionList{},
		&Notifier{}, &NotifierList{},
		&Sync{}, &SyncList{},
		&Tenant{}, &TenantList{},
		&Intervention{}, &InterventionList{},
		&Bundle{}, &BundleList{},
		&SyncRelease{}, &SyncReleaseList{},
		&SyncTarget{}, &SyncTargetList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
