package v1alpha1

// HoldScope says how much a hold covers.
// +kubebuilder:validation:Enum=Guarded;Prune;Recreation;ScaleDown;Emptying
type HoldScope string

// Scopes of a hold.
const (
	// HoldGuarded covers the guarded objects of a prune, while the others go.
	HoldGuarded HoldScope = "Guarded"
	// HoldPrune covers a whole prune.
	HoldPrune HoldScope = "Prune"
	// HoldRecreation covers guarded objects that would be deleted and created anew.
	HoldRecreation HoldScope = "Recreation"
	// HoldScaleDown covers the claims that a StatefulSet would delete with its replicas.
	HoldScaleDown HoldScope = "ScaleDown"
	// HoldEmptying covers all that the Sync has on the cluster.
	HoldEmptying HoldScope = "Emptying"
)

// Hold is a deletion that waits for `nave approve`.
type Hold struct {
	// ID stands for exactly these objects and the data that goes with them, and changes when they do.
	ID string `json:"id"`
	// Scope is Guarded for the guarded objects of a prune, Prune for a whole one,
	// Recreation for objects that would be replaced, ScaleDown for the claims of a
	// StatefulSet's replicas, or Emptying for all that the Sync has.
	// +optional
	Scope HoldScope `json:"scope,omitempty"`
	// Cause says why the deletion waits.
	Cause string `json:"cause"`
	// Count is the number of objects.
	Count int32 `json:"count"`
	// Objects are the first of them, those whose deletion loses most coming first.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Objects []ObjectRef `json:"objects,omitempty"`
	// Guarded says, of those that Git could not give back, why that is.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Guarded []ObjectMessage `json:"guarded,omitempty"`
	// DependentCount is the number of other objects that the cluster would delete with them.
	// +optional
	DependentCount int32 `json:"dependentCount,omitempty"`
	// Dependents are the first of those, claims coming first.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Dependents []Dependent `json:"dependents,omitempty"`
	// Hooks are the first of the charts' delete hooks, which an emptying runs.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Hooks []ObjectRef `json:"hooks,omitempty"`
}

// Dependent is an object that the cluster deletes along with another.
type Dependent struct {
	// Object is the dependent.
	Object ObjectRef `json:"object"`
	// Of is its owner, however many others lie between, or its Namespace or CRD.
	Of ObjectRef `json:"of"`
}
