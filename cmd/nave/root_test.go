package main

import (
	"runtime"
	"strings"
	"testing"
)

func TestErrorsAreOnePlainLine(t *testing.T) {
	for line, want := range map[string]string{
		"stauts":                           `unknown command "stauts" for "nave"; did you mean "status"?`,
		"status --nope":                    "unknown flag: --nope",
		"status -o yaml":                   "must be text or json",
		"status a b":                       `unexpected argument "b"`,
		"status shop -A":                   "-A does not go with a Sync's name",
		"status shop":                      `Sync "shop" not found in namespace nave-system`,
		"status --cluster nowhere":         `SpokeCluster "nowhere" not found`,
		"status --as nobody":               `permission denied on the hub: syncs.nave.dev is forbidden: User "nobody" cannot list`,
		"status --token wrong":             "the hub does not accept your credentials",
		"status --context nope":            `context "nope" does not exist`,
		"wait --as nobody":                 "permission denied on the hub",
		"wait --revision abc123":           "is not a commit hash",
		"wait --revision main-branch":      "is not a commit hash",
		"wait --revision=":                 "must not be empty",
		"wait --timeout 0":                 "must be a duration above zero",
		"wait --for healthy":               "must be ready or synced",
		"approve":                          "an argument is missing; usage: nave approve SYNC",
		"approve shop --yes --hold=":       "--hold must not be empty",
		"approve shop --cluster=":          "must not be empty",
		"approve shop --hold a --now":      "--hold does not go with",
		"approve shop --release=":          "must not be empty",
		"rollback":                         "an argument is missing; usage: nave rollback SYNC",
		"rollback shop":                    `Sync "shop" not found`,
		"rollback shop --to=":              "must not be empty",
		"rollback shop --retry --to 1":     "--retry does not go with",
		"status shop -w":                   `Sync "shop" not found`,
		"status -w --as nobody":            "permission denied on the hub: syncs",
		"suspend":                          "name a Sync, a cluster with --cluster, or both",
		"suspend  --cluster eu-1":          "an argument is empty",
		"suspend shop --for -1h":           "must be a duration above zero",
		"reconcile deployment/web":         `cannot reconcile kind "deployment"`,
		"reconcile source/":                "is not NAME, KIND/NAME or KIND NAME",
		"reconcile source fleet":           `GitSource "fleet" not found in namespace nave-system`,
		"install -n Ops":                   "cannot name a namespace",
		"install -n kube-system":           "needs a namespace of its own",
		"install --image https://a/b":      "is not an image's name",
		"install --export --wait":          "--wait does not go with --export",
		"install --as nobody":              "permission denied on the hub",
		"join a --local --export --wait":   "--wait does not go with --export",
		"join eu-1":                        "say which cluster joins",
		"join EU --local":                  `"EU" cannot name a cluster`,
		"join a --local --spoke-context b": "--spoke-context does not go with --local",
		"join a --local --label env":       `--label "env" is not KEY=VALUE`,
		"join a --local --label env=a/b":   `--label: Invalid value: "a/b"`,
		"join a --spoke-context b":         `the spoke's kubeconfig: it has no context "b"`,

		"join a --agent": "or print its objects with --export",
		"join a --spoke-context b --gateway https://a":        "--gateway needs --agent",
		"join a --agent --export --spoke-context b":           "does not go with --agent --export",
		"join a --agent --export --gateway-ca root_test.go":   "holds no PEM certificate",
		"install -- --gateway":                                "unknown flag: --gateway",
		"install -- --cluster-qps=many":                       `parsing "many"`,
		"install -- --shard=eu":                               "does not suit the controller",
		"join a --spoke-context b --token-ttl 1m":             "at least 10m",
		"join a --spoke-context b --spoke-server example.com": "must be an https:// URL",
	} {
		t.Run(line, func(t *testing.T) {
			i := nave(t, strings.Split(line, " ")...).fails(1, want)
			if i.stdout.String() != "" || strings.Count(i.stderr.String(), "\n") != 1 {
				t.Errorf("want one line, on standard error\n%s", i)
			}
		})
	}
}

func TestClusterWithoutCRDsIsNamedAsSuch(t *testing.T) {
	nave(t, "status", "--kubeconfig", spokeCluster.KubeconfigPath()).fails(1, spokeCluster.Config().Host, "lacks Nave's CRDs", "nave install")
}

func TestVersionPrefersTheLinkersValue(t *testing.T) {
	nave(t, "version").succeeds("nave (devel) (" + runtime.Version())
	version = "v1.2.3"
	defer func() { version = "" }()
	nave(t, "version", "-o", "json").succeeds(`"version": "v1.2.3"`)
	nave(t, "--version").succeeds("v1.2.3")
}

func TestHelpShowsExamplesAndKeepsRareFlagsApart(t *testing.T) {
	for _, name := range []string{"approve", "install", "join", "reconcile", "render", "resume", "rollback", "status", "suspend", "version", "wait"} {
		nave(t, name, "--help").succeeds("Examples:\n  nave " + name).omits("--tls-server-name")
	}
	nave(t, "help", "connection").succeeds("--tls-server-name")
}

func TestCompletionOffersTheHubsNames(t *testing.T) {
	ns := newNamespace(t)
	newSource(t, ns, "fleet", commitA)
	newSync(t, ns, "search", "fleet")
	newCluster(t, "eu-1")
	newCluster(t, "us-1")
	newTarget(t, newSync(t, ns, "shop", "fleet"), "us-1", noStatus)
	tenant := asTenant(t, ns)

	for line, want := range map[string]string{
		"status ":                           "search shop",
		"status sh":                         "shop",
		"status shop ":                      "",
		"wait shop ":                        "search",
		"suspend --cluster ":                "eu-1 us-1",
		"suspend " + tenant + " --cluster ": "us-1",
		"reconcile s":                       "search shop source",
		"reconcile source/":                 "source/fleet",
		"reconcile cluster e":               "eu-1",
		"wait --for ":                       "ready synced",
	} {
		words := strings.Split(line, " ")
		i := nave(t, append([]string{"__complete", words[0], "-n", ns}, words[1:]...)...).succeeds()
		names, _, _ := strings.Cut(i.stdout.String(), ":")
		if got := strings.Join(strings.Fields(names), " "); got != want {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
	nave(t, "completion", "bash").succeeds("__start_nave")
}
