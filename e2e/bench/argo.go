package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	applicationController, repoServer, redisServer = "argocd-application-controller", "argocd-repo-server", "redis-server"
	// The repo server runs verifyScript for every commit, signed or not.
	verifyScript = "git-verify-wrapper.sh"

	refreshAnnotation      = "argocd.argoproj.io/refresh"
	clientSide, serverSide = "client", "server"
)

var (
	argoPrograms = []string{applicationController, repoServer, redisServer}
	application  = schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Application"}
)

// Like Nave, it watches only the kinds that it delivers.
var argoSettings = []string{`apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: default, labels: {app.kubernetes.io/part-of: argocd}}
data:
  cluster.inClusterEnabled: "false"
  resource.inclusions: '[{apiGroups: ["", apps], kinds: [Namespace, Deployment, Service, ConfigMap], clusters: ["*"]}]'
`, `apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, namespace: default, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: unused}
`, `apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default, namespace: default}
spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], clusterResourceWhitelist: [{group: "*", kind: "*"}]}
`}

const argoCluster = `apiVersion: v1
kind: Secret
metadata: {name: %[1]s, namespace: default, labels: {argocd.argoproj.io/secret-type: cluster}}
stringData: {name: %[1]s, server: %[2]q, config: %[3]q}
`

// Validate=false spares it a schema for each object. The API server checks them all the same.
const argoApplication = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s-%[2]s, namespace: default}
spec:
  project: default
  source: {repoURL: %[3]q, targetRevision: main, path: %[4]s}
  destination: {name: %[2]s, namespace: %[1]s}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [ApplyOutOfSyncOnly=true, Validate=false, ServerSideApply=%[5]t]
`

// argoOptions are the flags for Argo CD.
type argoOptions struct {
	folder  string
	applies []string
}

func (o *argoOptions) addApply(side string) error {
	if o.applies = append(o.applies, side); side != clientSide && side != serverSide {
		return errors.New("must be client or server")
	}
	return nil
}

// peers returns one for each run.
func (o *argoOptions) peers(kustomize string) (all []peer, _ error) {
	switch {
	case o.folder == "" && len(o.applies) > 0:
		return nil, errors.New("-argo-apply needs -argo")
	case o.folder == "":
		return nil, nil
	case kustomize == "":
		return nil, errors.New("-argo needs -kustomize")
	case len(o.applies) == 0:
		o.applies = []string{clientSide, serverSide, serverSide}
	}
	err := settleFolder("-argo", &o.folder, append([]string{verifyScript}, argoPrograms...))
	for _, side := range o.applies {
		all = append(all, &argo{folder: o.folder, kustomize: kustomize, side: side})
	}
	return all, err
}

// argo runs Argo CD without its API server, with an Application for each app and spoke.
type argo struct {
	folder, kustomize, side string

	*installation
	declared bool
}

func (a *argo) name() string { return "argo-" + a.side }

func (a *argo) tool() tool { return argoCD }

func (a *argo) title() string { return fmt.Sprintf("%s, %s-side", argoCD, a.side) }

func (a *argo) install(ctx context.Context, r *rig) (err error) {
	a.declared = false
	if a.installation, err = r.installFrom(ctx, a.folder, argoPrograms); err != nil {
		return err
	}
	manifests := slices.Clone(argoSettings)
	for _, s := range r.spokes {
		config, err := clientcmd.RESTConfigFromKubeConfig(s.Kubeconfig())
		if err != nil {
			return err
		}
		var access struct {
			BearerToken string `json:"bearerToken"`
			TLS         struct {
				CAData []byte `json:"caData"`
			} `json:"tlsClientConfig"`
		}
		access.BearerToken, access.TLS.CAData = config.BearerToken, config.CAData
		text, err := json.Marshal(access)
		if err != nil {
			return err
		}
		manifests = append(manifests, fmt.Sprintf(argoCluster, s.Name(), config.Host, text))
	}
	return errors.Join(os.Mkdir(a.path("tmp"), 0o700), r.apply(ctx, manifests...))
}

func (a *argo) start(ctx context.Context) error {
	const loopback = "127.0.0.1"
	var ports [4]string
	for i := range ports {
		address, err := a.reserve(ctx)
		if err != nil {
			return err
		}
		_, ports[i], _ = net.SplitHostPort(address) // It has just been listened on.
	}
	redis, repo, began := net.JoinHostPort(loopback, ports[0]), net.JoinHostPort(loopback, ports[1]), time.Now()
	// At its default of 50 requests a second, the benchmark would measure that limit.
	env := []string{
		"ARGOCD_K8S_CLIENT_QPS=10000", "ARGOCD_GPG_ENABLED=false", "ARGOCD_ASK_PASS_SOCK=" + a.path("askpass"),
		"TMPDIR=" + a.path("tmp"), "PATH=" + a.folder + ":" + filepath.Dir(a.kustomize) + ":" + os.Getenv("PATH"),
	}
	err := errors.Join(
		a.run(redisServer, nil, "--bind", loopback, "--port", ports[0], "--save", "", "--set-proc-title", "no"),
		a.run(repoServer, env, "--redis="+redis, "--disable-tls", "--client-ca-path=", "--address="+loopback, "--port="+ports[1],
			"--metrics-address="+loopback, "--metrics-port="+ports[2]),
	)
	if err != nil {
		return err
	}
	err = errors.Join(
		a.awaitListener(ctx, redis), a.awaitListener(ctx, repo),
		a.run(applicationController, env, "--redis="+redis, "--repo-server="+repo, "--repo-server-plaintext", "--namespace=default",
			"--metrics-port="+ports[3], fmt.Sprint("--app-resync=", rarely.Seconds()), "--self-heal-backoff-timeout-seconds=0"),
	)
	if err != nil {
		return err
	}
	return a.awaitWatches(ctx, began, "applications")
}

func (a *argo) awaitListener(ctx context.Context, address string) error {
	return await(ctx, "a listener on "+address, func(ctx context.Context) (bool, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		return err == nil && conn.Close() == nil, a.failure()
	})
}

// request does what its webhook would do with manifest-generate-paths.
func (a *argo) request(ctx context.Context) error {
	if !a.declared {
		return nil
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "normal"}}}`, refreshAnnotation))
	var patches errgroup.Group
	for _, one := range a.touched() {
		for _, s := range a.spokes {
			obj := &unstructured.Unstructured{}
			obj.SetGroupVersionKind(application)
			obj.SetNamespace("default")
			obj.SetName(one.name + "-" + s.Name())
			patches.Go(func() error { return a.admin.Patch(ctx, obj, patch) })
		}
	}
	return patches.Wait()
}

// declare needs no interval, since Argo CD watches for drift.
func (a *argo) declare(ctx context.Context, _ time.Duration) error {
	var applications []string
	for _, one := range a.apps {
		for _, s := range a.spokes {
			applications = append(applications, fmt.Sprintf(argoApplication, one.name, s.Name(), a.repo.URL(), one.folder(), a.side == serverSide))
		}
	}
	a.declared = true
	return a.apply(ctx, applications...)
}

func (a *argo) delivered(ctx context.Context) (bool, error) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(application.GroupVersion().WithKind("ApplicationList"))
	if err := errors.Join(a.admin.List(ctx, &list), a.failure()); err != nil {
		return false, err
	}
	touched := a.touched()
	return !slices.ContainsFunc(list.Items, func(obj unstructured.Unstructured) bool {
		state, _, _ := unstructured.NestedString(obj.Object, "status", "sync", "status")
		revision, _, _ := unstructured.NestedString(obj.Object, "status", "sync", "revision")
		folder, _, _ := unstructured.NestedString(obj.Object, "spec", "source", "path")
		behind := revision != a.revision && slices.ContainsFunc(touched, func(one app) bool { return one.folder() == folder })
		return behind || state != "Synced" || obj.Object["operation"] != nil || obj.GetAnnotations()[refreshAnnotation] != ""
	}), nil
}
