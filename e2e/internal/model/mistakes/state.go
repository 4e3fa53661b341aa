// Package mistakes draws random histories in which users make mistakes under the
// default settings, and mend them. Like the package model, it imports nothing of
// Nave's and observes no cluster, so a seed always gives the same history.
package mistakes

// The size of a fleet. Each app is a folder of one repository, a Sync and a namespace.
const (
	Apps   = 2
	Spokes = 2
)

// Item is one of an app's objects, whatever its name is at present.
type Item string

// Items that Git can give back.
const (
	Web       Item = "web" // A Deployment, as are the next three.
	API       Item = "api"
	Worker    Item = "worker"
	Cache     Item = "cache"
	Settings  Item = "settings"  // A ConfigMap.
	Generated Item = "generated" // A ConfigMap whose name ends in a hash of its content.
)

// Items that are guarded.
const (
	Namespace Item = "namespace"
	Claim     Item = "claim"
	Database  Item = "database" // A custom resource whose operator has made a claim for it.
	Bucket    Item = "bucket"   // A custom resource with its operator's finalizer.
	Password  Item = "password" // A Secret with a value that was set by hand.
	Adopted   Item = "adopted"  // A ConfigMap that was there before Git named it.
)

// ConfigMaps that are marked to be kept. The last has its mark on the cluster only.
const (
	KeptForNave Item = "kept-nave"
	KeptForHelm Item = "kept-helm"
	KeptForFlux Item = "kept-flux"
	KeptForArgo Item = "kept-argo"
	KeptByHand  Item = "kept-by-hand"
)

// Items are in the order of a kustomization's lines.
var Items = [...]Item{
	Web, API, Worker, Cache, Settings, Generated,
	Namespace, Claim, Database, Bucket, Password, Adopted,
	KeptForNave, KeptForHelm, KeptForFlux, KeptForArgo, KeptByHand,
}

// Items begins with so many workloads, and with so many items that Git can give back.
const (
	workloads   = 4
	replaceable = 6
)

// Folder has a line for each of Items.
type Folder [len(Items)]Line

// Line is what a folder says about one item.
type Line struct {
	// Listed says that the kustomization names the item.
	Listed bool
	// Edition is a part of the item's name, or the content of a generated one.
	Edition int
}

// Choice is what a user has put in a setting. Its zero value is the right one.
type Choice string

// Choices.
const (
	Right Choice = ""
	// Typo names a path, namespace, label or branch that does not exist.
	Typo Choice = "a typo"
	// Neighbour is the path or namespace of the other app, or the kubeconfig of the other spoke.
	Neighbour Choice = "its neighbour's"
	// Subfolder is a path with a few plain files.
	Subfolder Choice = "a subfolder"
	// FirstSpoke is a selector that leaves out the other spoke.
	FirstSpoke Choice = "spoke-1 alone"
	// Stale is a branch that has stayed at the first commit.
	Stale Choice = "a stale one"
	// Hub is the kubeconfig of the hub.
	Hub Choice = "the hub's"
)

// App is how one app stands.
type App struct {
	// Git is the folder on the main branch, and Meant what it would be without mistakes.
	Git, Meant Folder
	// Path, Namespace and Selector are those of its Sync.
	Path, Namespace, Selector Choice
	// Deleted says that its Sync was deleted with kubectl.
	Deleted bool
	// SecondHub says that another hub has a Sync of the same name for the same spokes.
	SecondHub bool
}

// State is what people have asked for.
type State struct {
	Apps        [Apps]App
	Branch      Choice
	Kubeconfigs [Spokes]Choice
}

// Mended reports whether no mistake stands, so that the spokes must come to equal Git.
func (s State) Mended() bool {
	var mended State
	for i, app := range s.Apps {
		mended.Apps[i] = App{Git: app.Meant, Meant: app.Meant}
	}
	return s == mended
}

// Renders reports whether every Sync names a branch and a path that exist.
func (s State) Renders() bool {
	for _, app := range s.Apps {
		if app.Path == Typo {
			return false
		}
	}
	return s.Branch != Typo
}
